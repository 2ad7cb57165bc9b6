
// Where the unfolded nodes and their edges go.

const GAP_X = 40;
const GAP_Y = 16;
/** A leaf's reason is beside its card, and a parent's is one line below. */
const REASON_WIDTH = 300;
const REASON_HEIGHT = 10;

/**
 * Stacks siblings from `top`, each in a band of its own with all below it. Gives the bottom.
 * Pictures are drawn with no browser, so `svg/layout.rs` has its own.
 */
function stack(siblings, x, top) {
  const widest = (nodes) => nodes.reduce((most, node) => Math.max(most, node.ownWidth), 0);
  const leafWidth = widest(siblings.filter((node) => !node.size));
  const parentWidth = widest(siblings.filter((node) => node.size));
  let bottom = top - GAP_Y;
  for (const node of siblings) {
    const start = bottom + GAP_Y;
    const width = node.size ? parentWidth : leafWidth;
    const children = shownChildren(node);
    const below = stack(children, x + width + GAP_X, start);
    const middle = children.length ? (children[0].middle + children.at(-1).middle) / 2 : start;
    const overhang = Math.max(0, start + node.height / 2 - middle);
    if (overhang) lower(children, overhang);
    Object.assign(node, { x, width, middle: middle + overhang });
    bottom = Math.max(below + overhang, node.middle + node.height / 2 + (node.size ? REASON_HEIGHT : 0));
  }
  return bottom;
}

function lower(nodes, by) {
  for (const node of nodes) {
    node.middle += by;
    lower(shownChildren(node), by);
  }
}

function edgeTo({ parent, x, middle }) {
  if (!parent) return "";
  const trunk = x - GAP_X / 2;
  const bend = Math.max(-8, Math.min(8, middle - parent.middle));
  return `M${x - GAP_X} ${parent.middle}H${trunk}V${middle - bend}q0 ${bend} ${Math.abs(bend)} ${bend}H${x}`;
}

/** With room for a reason, if it `mayHaveOne`. */
function rightEdge(node, mayHaveOne) {
  const ownEdge = node.x + node.width + (isOpen(node) ? 0 : 2 * GAP_X);
  return mayHaveOne ? Math.max(ownEdge, node.x + (node.size ? 0 : node.width + 12) + REASON_WIDTH) : ownEdge;
}
