
// The tree: folding, layout, pan, zoom and search. Only unfolded nodes are in the document.

const GAP_X = 40;
const GAP_Y = 13;
const MARGIN = 28;
/** A tree with more nodes opens folded, down to about a screenful. */
const LARGE_TREE = 80;
const SCREENFUL = 16;
const LEAST_READABLE_SCALE = 0.7;
/** Any smaller, and the overview says more. */
const LEAST_SCALE = 0.2;

const canvas = {
  tree: null,
  nodes: [],
  shown: [],
  selected: null,
  matches: [],
  /** Folded nodes that are open for now, because they run. */
  followed: new Set(),
  camera: { x: 0, y: 0, scale: 1 },
  width: 0,
  height: 0,
};

const isOpen = (node) => !node.folded || canvas.followed.has(node);
const shownChildren = (node) => (isOpen(node) ? node.children : []);

function makeCard(node) {
  node.word = make("span", "status", "IDLE");
  const card = make("div", `card ${node.kind}`, make("div", "name", make("bdi", "", node.name)), node.word);
  card.dataset.status = "IDLE";
  if (node.name !== node.id) card.append(make("div", "id", node.id));
  card.append(...node.ports.map(portLine));
  card.append(node.note = node.size ? make("button", "toggle") : make("div", "reason"));
  card.dataset.uid = node.uid;
  return card;
}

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
    bottom = Math.max(below + overhang, node.middle + node.height / 2);
  }
  return bottom;
}

function lower(nodes, by) {
  for (const node of nodes) {
    node.middle += by;
    lower(shownChildren(node), by);
  }
}

function layOut() {
  const { nodes } = canvas;
  const shown = (canvas.shown = []);
  for (let index = 0; index < nodes.length; index += isOpen(nodes[index]) ? 1 : nodes[index].size + 1) {
    shown.push(nodes[index]);
  }
  const cards = new DocumentFragment();
  for (const node of shown) cards.append((node.card ??= makeCard(node)));
  $("cards").replaceChildren(cards);
  // All reads come before all writes, so the browser lays the text out once.
  for (const node of shown) {
    node.ownWidth ??= node.card.offsetWidth + 1;
    node.height ??= node.card.offsetHeight;
  }
  canvas.height = stack(nodes.slice(0, 1), 0, 0);
  canvas.width = shown.reduce((right, node) => Math.max(right, node.x + node.width + (isOpen(node) ? 0 : GAP_X)), 0);
  for (const { card, x, width, middle, height } of shown) {
    card.style.cssText = `left: ${x}px; top: ${middle - height / 2}px; width: ${width}px; max-width: none`;
  }
  $("idle-edges").setAttribute("d", shown.map(edgeTo).join(""));
  paint();
}

function edgeTo({ parent, x, middle }) {
  if (!parent) return "";
  const trunk = x - GAP_X / 2;
  const bend = Math.max(-8, Math.min(8, middle - parent.middle));
  return `M${x - GAP_X} ${parent.middle}H${trunk}V${middle - bend}q0 ${bend} ${Math.abs(bend)} ${bend}H${x}`;
}

function paint() {
  for (const node of canvas.shown) {
    const { status, reason } = run.of(node);
    if (node.card.dataset.status !== status) node.card.dataset.status = node.word.textContent = status;
    node.card.classList.toggle("selected", node === canvas.selected);
    node.card.classList.toggle("match", Boolean(node.isMatch));
    let note = reason ?? "";
    if (node.size) {
      const hidden = isOpen(node) ? [] : canvas.nodes.slice(node.uid, node.uid + node.size);
      const failed = hidden.filter((below) => run.of(below).reason).length;
      note = isOpen(node) ? "−" : `+${node.size}${failed ? `, ${failed} failed` : ""}`;
      node.note.ariaExpanded = isOpen(node);
      node.note.classList.toggle("alarm", failed > 0);
    }
    if (node.note.textContent !== note) node.note.textContent = note;
  }
  $("active-edges").setAttribute("d", canvas.shown.filter(isRunning).map(edgeTo).join(""));
  paintOverview();
}

/** Brings the canvas up to date with the run. */
function drawTree() {
  const isNew = canvas.tree !== run.tree;
  if (isNew) {
    Object.assign(canvas, { tree: run.tree, nodes: linked(run.tree), selected: null });
    if (canvas.nodes.length > LARGE_TREE) foldToScreenful();
    layOutOverview();
    findMatches();
  }
  const follows = $("follow").checked;
  const opened = follows ? canvas.nodes.filter((node) => node.folded && isRunning(node)) : [...canvas.followed];
  const isSame = opened.length === canvas.followed.size && opened.every((node) => canvas.followed.has(node));
  canvas.followed = new Set(opened);
  if (isNew || !isSame) layOut();
  else paint();
  if (isNew) fit(LEAST_READABLE_SCALE);
  const tips = follows ? canvas.shown.filter(isRunningTip) : [];
  if (tips.length && !tips.some(isInView)) bringIntoView(tips[0]);
}

/** Leaves as many whole levels open as fit a screen, and always the root's children. */
function foldToScreenful() {
  for (const node of canvas.nodes) node.folded = node.size > 0;
  let level = canvas.nodes.slice(0, 1);
  let rows = 1;
  while (level.length) {
    const next = level.flatMap((node) => node.children);
    const grown = rows + next.length - level.filter((node) => node.size).length;
    if (rows > 1 && grown > SCREENFUL) break;
    for (const node of level) node.folded = false;
    [level, rows] = [next, grown];
  }
}

function moveCamera(change) {
  const { x, y, scale } = Object.assign(canvas.camera, change);
  $("world").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  markWhatIsInView();
}

function fit(leastScale = LEAST_SCALE) {
  const { clientWidth: width, clientHeight: height } = $("canvas");
  const whole = Math.min((width - 2 * MARGIN) / canvas.width, (height - 2 * MARGIN) / canvas.height);
  const scale = Math.max(leastScale, Math.min(1.15, whole));
  const x = Math.max(MARGIN, (width - canvas.width * scale) / 2);
  const middle = scale > whole ? canvas.nodes[0].middle : canvas.height / 2;
  moveCamera({ scale, x, y: height / 2 - middle * scale });
}

function showWhole() {
  fit();
  // Following would zoom in again at once.
  if (canvas.camera.scale < LEAST_READABLE_SCALE) stopFollowing();
}

function isInView(node) {
  const { x, y, scale } = canvas.camera;
  const { clientWidth: width, clientHeight: height } = $("canvas");
  const fitsAcross = x + node.x * scale >= 0 && x + (node.x + node.width) * scale <= width;
  return fitsAcross && Math.abs(y + node.middle * scale - height / 2) <= (height - node.height * scale) / 2;
}

/** With as much of the path to it as there is room for. */
function bringIntoView(node) {
  const { clientWidth: width, clientHeight: height } = $("canvas");
  const scale = Math.max(canvas.camera.scale, LEAST_READABLE_SCALE);
  const x = Math.min(MARGIN, width - 2 * MARGIN - (node.x + node.width) * scale);
  moveCamera({ scale, x, y: height / 2 - node.middle * scale });
}

function zoom(factor, atX, atY) {
  const { x, y, scale: before } = canvas.camera;
  const scale = Math.max(LEAST_SCALE, Math.min(3, before * factor));
  moveCamera({ scale, x: atX - ((atX - x) * scale) / before, y: atY - ((atY - y) * scale) / before });
}

function zoomAtMiddle(factor) {
  stopFollowing();
  zoom(factor, $("canvas").clientWidth / 2, $("canvas").clientHeight / 2);
}

/** Whoever looks at something does not want the view taken elsewhere. */
function stopFollowing() {
  $("follow").checked = false;
}

function select(node) {
  canvas.selected = node;
  paint();
  drawPanels();
}

function reveal(node) {
  stopFollowing();
  for (const above of ancestors(node)) above.folded = false;
  layOut();
  if (!isInView(node) || canvas.camera.scale < LEAST_READABLE_SCALE) bringIntoView(node);
  select(node);
}

/** The node stays under the pointer. */
function toggle(node) {
  const { camera } = canvas;
  const before = node.middle;
  node.folded = isOpen(node);
  if (node.folded && isRunning(node)) stopFollowing();
  canvas.followed.delete(node);
  layOut();
  moveCamera({ y: camera.y + (before - node.middle) * camera.scale });
}

function findMatches() {
  const wanted = $("search").value.trim().toLowerCase();
  for (const node of canvas.nodes) {
    const texts = [node.name, node.id, ...node.ports.flat()];
    node.isMatch = wanted && texts.some((text) => text.toLowerCase().includes(wanted));
  }
  canvas.matches = canvas.nodes.filter((node) => node.isMatch);
  $("matches").value = wanted && `${canvas.matches.length} found`;
}

function showMatch(index) {
  const { matches } = canvas;
  if (!matches.length) return paint();
  const wrapped = (index + matches.length) % matches.length;
  $("matches").value = `${wrapped + 1} of ${matches.length}`;
  reveal(matches[wrapped]);
}

$("search").oninput = () => {
  findMatches();
  showMatch(0);
};
$("search").onkeydown = ({ key, shiftKey }) => {
  if (key === "Enter") showMatch(canvas.matches.indexOf(canvas.selected) + (shiftKey ? -1 : 1));
};
$("follow").onchange = drawTree;
$("fold").onclick = () => {
  foldToScreenful();
  canvas.followed.clear();
  layOut();
  fit(LEAST_READABLE_SCALE);
  drawTree();
};
$("unfold").onclick = () => {
  for (const node of canvas.nodes) node.folded = false;
  layOut();
  fit(LEAST_READABLE_SCALE);
  drawTree();
};

$("canvas").onwheel = (event) => {
  event.preventDefault();
  stopFollowing();
  const { left, top } = $("canvas").getBoundingClientRect();
  zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event.x - left, event.y - top);
};

let drag = null;
$("canvas").onpointerdown = ({ x, y }) => {
  drag = { x, y, from: { ...canvas.camera }, hasMoved: false };
};
$("canvas").onpointermove = ({ x, y, buttons, pointerId }) => {
  if (!drag || !buttons || !(drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > 4)) return;
  $("canvas").setPointerCapture(pointerId);
  stopFollowing();
  moveCamera({ x: drag.from.x + x - drag.x, y: drag.from.y + y - drag.y });
};
$("canvas").onclick = ({ target }) => {
  const node = canvas.nodes[target.closest(".card")?.dataset.uid - 1];
  if (target.matches(".toggle")) toggle(node);
  else if (!drag?.hasMoved) select(node);
  drag = null;
};

/** What each key does, outside the search box. */
const keys = {
  "/": () => $("search").focus(),
  f: ($("fit").onclick = showWhole),
  "+": ($("nearer").onclick = () => zoomAtMiddle(1.25)),
  "-": ($("farther").onclick = () => zoomAtMiddle(0.8)),
};
document.onkeydown = (event) => {
  if (event.target === $("search") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!Object.hasOwn(keys, event.key) || (event.key === " " && event.target.matches("button, #follow"))) return;
  event.preventDefault();
  keys[event.key]();
};
