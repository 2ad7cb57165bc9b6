
// The tree: its cards, folding and selection. Only unfolded nodes are in the document.

/** A tree with more nodes opens folded, down to about a screenful. */
const LARGE_TREE = 80;
const SCREENFUL = 12;

const canvas = {
  tree: null,
  nodes: [],
  shown: [],
  selected: null,
  /** Folded nodes that are open for now, because what is followed is below them. */
  followed: new Set(),
  width: 0,
  height: 0,
};

const isOpen = (node) => !node.folded || canvas.followed.has(node);
const shownChildren = (node) => (isOpen(node) ? node.children : []);

function makeCard(node) {
  Object.assign(node, { word: make("span", "status", "IDLE"), why: make("div", "reason") });
  const card = make("div", `card ${node.kind}`, make("div", "name", make("bdi", "", node.name)), node.word);
  if (node.name !== node.id) card.append(make("div", "id", node.id));
  card.append(...node.ports.map(portLine), node.why);
  if (node.size) card.append((node.toggle = make("button", "toggle")));
  card.classList.toggle("parent", node.size > 0);
  Object.assign(card.dataset, { uid: node.uid, status: "IDLE" });
  return card;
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
  canvas.width = shown.reduce((right, node) => Math.max(right, rightEdge(node, !node.size)), 0);
  for (const { card, x, width, middle, height, size } of shown) {
    card.style.cssText = `left: ${x}px; top: ${middle - height / 2}px; width: ${width}px; max-width: none; --reason-left: ${size ? x : x + width + 12}px`;
  }
  $("idle-edges").setAttribute("d", shown.map(edgeTo).join(""));
  paint();
}

function paint() {
  for (const node of canvas.shown) {
    const { status, reason } = run.of(node);
    const { card, why } = node;
    if (card.dataset.status !== status) card.dataset.status = node.word.textContent = status;
    setText(why, (why.title = reason ?? ""));
    card.classList.toggle("selected", node === canvas.selected);
    card.classList.toggle("match", Boolean(node.isMatch));
    card.classList.toggle("alarm", isAlarming(node));
    markForDebugger(node);
    if (node.toggle) paintToggle(node);
  }
  $("active-edges").setAttribute("d", canvas.shown.filter(isRunning).map(edgeTo).join(""));
  paintOverview();
}

function paintToggle(node) {
  const failed = isOpen(node) ? 0 : canvas.nodes.slice(node.uid, node.uid + node.size).filter(isAlarming).length;
  setText(node.toggle, isOpen(node) ? "−" : `+${node.size}${failed ? `, ${failed} failed` : ""}`);
  node.toggle.ariaExpanded = isOpen(node);
  node.toggle.classList.toggle("alarm", failed > 0);
}

/** What Follow keeps in view: where the tree is paused, what runs, or else why it has failed. */
function nodesToFollow() {
  if (run.debugging.stopped) return [canvas.nodes[run.debugging.stopped - 1]];
  if (hasFailed(run.state)) return rankedCauses().map(nodeOf).filter(Boolean);
  return canvas.nodes.filter(isRunningTip);
}

/** Brings the canvas up to date with the run. */
function drawTree() {
  const isNew = canvas.tree !== run.tree;
  if (isNew) {
    Object.assign(canvas, { tree: run.tree, nodes: linked(run.tree), selected: null, followed: new Set() });
    if (canvas.nodes.length > LARGE_TREE) foldToScreenful();
    layOutOverview();
    findMatches();
  }
  const targets = $("follow").checked ? nodesToFollow() : [];
  // With nothing to follow, as after a halt, what was open stays so.
  const opened = targets.length ? new Set(targets.flatMap((node) => [...ancestors(node)].filter((above) => above.folded))) : canvas.followed;
  const isSame = opened.size === canvas.followed.size && [...opened].every((node) => canvas.followed.has(node));
  canvas.followed = opened;
  if (isNew || !isSame) layOut();
  else paint();
  if (isNew) fit(LEAST_READABLE_SCALE);
  const wanted = hasFailed(run.state) ? targets.slice(0, 1) : targets;
  if (wanted.length && !wanted.some(isInView)) bringIntoView(targets[0]);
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

/** Whoever looks at something does not want the view taken elsewhere. */
function stopFollowing() {
  $("follow").checked = false;
}

function select(node) {
  canvas.selected = node;
  paint();
  drawPanels();
  // Its details have taken some of the canvas.
  if (node && !isInView(node) && camera.scale >= LEAST_READABLE_SCALE) bringIntoView(node);
}

function reveal(node) {
  for (const above of ancestors(node)) above.folded = false;
  layOut();
  if (camera.scale < LEAST_READABLE_SCALE) bringIntoView(node);
  select(node);
}

/** The node stays under the pointer. */
function toggle(node) {
  const before = node.middle;
  node.folded = isOpen(node);
  if (node.folded && nodesToFollow().some((target) => [...ancestors(target)].includes(node))) stopFollowing();
  canvas.followed.delete(node);
  layOut();
  moveCamera({ y: camera.y + (before - node.middle) * camera.scale });
}

function refold(change) {
  change();
  canvas.followed.clear();
  layOut();
  fit(LEAST_READABLE_SCALE);
  drawTree();
}

$("follow").onchange = drawTree;
$("fold").onclick = () => refold(foldToScreenful);
$("unfold").onclick = () => refold(() => canvas.nodes.forEach((node) => (node.folded = false)));
$("canvas").onclick = ({ target }) => {
  const node = canvas.nodes[target.closest(".card")?.dataset.uid - 1];
  if (target.matches(".toggle")) toggle(node);
  else if (!drag?.hasMoved) select(node);
  drag = null;
};
