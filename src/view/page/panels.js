
// The header, and the lists beside the tree.

const ROWS_LISTED = 500;

/**
 * Keeps the rows that are as before, so that they can be clicked and their text selected while the
 * tree runs. A row with an `update` is kept for as long as its item has the same `identity`.
 */
function fill(list, items, makeRow) {
  const before = list.rows ?? new Map();
  list.rows = new Map();
  const add = (key, create) => {
    while (list.rows.has(key)) key += "+";
    return list.rows.set(key, before.get(key) ?? create()).get(key);
  };
  for (const item of items.slice(0, ROWS_LISTED)) {
    add(item.identity ?? JSON.stringify(item), () => makeRow(item)).update?.(item);
  }
  const more = items.length - ROWS_LISTED;
  if (more > 0) add(`${more}`, () => make("li", "id", `and ${more} more`));
  for (const [key, row] of before) if (!list.rows.has(key)) row.remove();
  let next = list.firstChild;
  for (const row of list.rows.values()) {
    if (row === next) next = next.nextSibling;
    else list.insertBefore(row, next);
  }
}

/** A row that leads to its node. */
function rowFor(uid, ...children) {
  const row = make("li", "", ...children);
  if (uid) row.dataset.uid = uid;
  return row;
}

const reasonLine = (reason) => (reason ? make("div", "reason", reason) : "");

function goalRow({ uid, path, server, progress, id, message }) {
  const head = make("div", "head", make("b", "", server), make("span", "progress", progress));
  const origin = [path, id].filter(Boolean).join(" · ");
  return rowFor(uid, head, make("div", "id", origin), message ? make("pre", "", indented(parseValue(message))) : "");
}

function stepRow({ uid, time, status, path, reason }) {
  const word = showStatus(make("span", "status"), status);
  return rowFor(uid, make("time", "", time.toFixed(3)), word, make("bdi", "", path), reasonLine(reason));
}

/** A value with parts opens, to show them all. */
function entryRow({ heading, key, hasParts }) {
  if (heading) return make("li", "board", heading);
  const [brief, whole] = [make("span", "value"), make("pre", "")];
  const line = make(hasParts ? "summary" : "div", "brief", make("span", "key", key), brief);
  const row = make("li", "entry", hasParts ? make("details", "", line, whole) : line);
  let shown;
  row.update = ({ value }) => {
    if (shown === value) return;
    const parsed = parseValue((shown = value));
    brief.textContent = onOneLine(parsed);
    if (hasParts) whole.textContent = indented(parsed);
  };
  return row;
}

function selectedRow({ path, kind, id, uid, line, ports, status, reason }) {
  const head = make("div", "head", make("b", "", path), showStatus(make("span", "status"), status));
  const about = make("div", "id", `${kind} ${id} · uid ${uid} · line ${line}`);
  return make("div", "", head, about, reasonLine(reason), ...ports.map(portLine));
}

/** Grouped by subtree. Those round the selected node come right after the root blackboard. */
function blackboardRows() {
  const near = new Set(canvas.selected ? [canvas.selected, ...ancestors(canvas.selected)].map((node) => node.path) : []);
  const rank = ({ board }) => (board === "" ? 0 : near.has(board) ? 1 : 2);
  const entries = [...run.entries].map(([place, entry]) => {
    const hasParts = /^[[{]/.test(entry.value);
    return { ...entry, hasParts, identity: `${hasParts} ${place}` };
  });
  entries.sort((a, b) => rank(a) - rank(b) || a.scope - b.scope || (a.key < b.key ? -1 : 1));
  return entries.flatMap((entry, index) =>
    entry.board && entry.scope !== entries[index - 1]?.scope ? [{ heading: entry.board }, entry] : [entry],
  );
}

function drawPanels() {
  const { nodes, selected } = canvas;
  $("title").textContent = run.tree.id || "tickwood";
  document.title = `${run.tree.id} ${run.state} · tickwood`;
  showStatus($("state"), run.state);

  $("details").hidden = !selected;
  const details = selected && { ...run.tree.nodes[selected.uid - 1], uid: selected.uid, ...run.of(selected) };
  fill($("selected"), details ? [details] : [], selectedRow);

  const trail = (node) => [...ancestors(node)].reverse().map((above) => `${above.name} › `).join("");
  const tips = nodes.filter(isRunningTip).map((node) => [node.uid, trail(node), node.name]);
  fill($("active"), tips, ([uid, above, name]) => rowFor(uid, make("span", "key", above), make("b", "", name)));

  fill($("goals"), run.goals.map((goal) => ({ ...goal, path: nodes[goal.uid - 1]?.path })), goalRow);

  const failures = nodes.filter((node) => run.of(node).reason).map((node) => [node.uid, node.path, run.of(node).reason]);
  fill($("failures"), failures, ([uid, path, reason]) => rowFor(uid, make("b", "", path), reasonLine(reason)));

  fill($("blackboard"), blackboardRows(), entryRow);

  // A step from before a reload may have the uid of another node.
  const steps = run.steps.map((step) => (nodes[step.uid - 1]?.path === step.path ? step : { ...step, uid: 0 }));
  fill($("steps"), steps.reverse(), stepRow);
}

document.querySelector("aside").onclick = ({ target }) => {
  const node = canvas.nodes[target.closest("[data-uid]")?.dataset.uid - 1];
  if (node && getSelection().isCollapsed) reveal(node);
};
