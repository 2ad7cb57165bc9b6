
// The header, the selected node, and the lists beside the tree.

/** Makes a click on `row` show its node and, in a replay, its moment. */
function leadTo(row, item) {
  row.leadsTo = item;
  row.toggleAttribute("data-leads", Boolean(nodeOf(item) || item.time !== undefined));
  return row;
}

function runningRow({ uid, path }) {
  const node = canvas.nodes[uid - 1];
  const above = [...ancestors(node)].reverse().map(({ name }) => name);
  const trail = make("span", "key", ...joinedNames([...above, ""], " › "));
  return leadTo(make("li", "", trail, make("b", "", make("bdi", "", node.name))), { uid, path });
}

function goalRow({ uid, path, server, progress, id }) {
  const head = make("div", "head", make("b", "", server), make("span", "progress", progress));
  const values = make("div", "");
  const origin = make("div", "id", path ? pathLabel(path) : "", path && id ? " · " : "", id ?? "");
  const row = leadTo(make("li", "", head, values, origin), { uid, path });
  row.update = ({ message }) => fillValues(values, message ? [["message", message]] : []);
  return row;
}

function stepRow(step) {
  const { time, status, path, reason, count } = step;
  const what = path ? make("span", "", pathLabel(path), count > 1 ? make("span", "id", ` ×${count}`) : "") : make("span", "key", reason ?? "");
  const row = make("li", "", make("time", "", time.toFixed(3)), showStatus(make("span", "status"), status), what, reasonLine(path && reason));
  row.classList.toggle("alarm", hasFailed(status));
  return leadTo(row, step);
}

function selectedRow({ path, kind, id, uid, file, line, ports }) {
  const [word, reason, when, values] = [make("span", "status"), make("div", "reason"), make("div", "id"), make("div", "")];
  const about = make("div", "id", `${kind} ${id} · uid ${uid} · ${run.tree.files[file]}:${line}`);
  const own = make("div", "", make("div", "title", make("b", "", pathLabel(path)), word), about, ...ports.map(portLine));
  const row = make("div", "", own, make("div", "", reason, when, values));
  row.update = (node) => {
    const failure = (isCause(node) && run.causes.findLast((cause) => cause.uid === uid)) || run.failures.get(failureKey(node));
    showStatus(word, run.of(node).status);
    setText(reason, run.of(node).reason ?? (failure ? whyItFailed(failure) : ""));
    setText(when, failure ? `Last failed: ${whenItFailed(failure)}${failure.values.length ? ". It then saw:" : ""}` : "");
    fillValues(values, failure?.values ?? []);
  };
  return row;
}

function drawPanels() {
  const { nodes, selected } = canvas;
  setText($("title"), run.tree.id || "tickwood");
  document.title = `${run.tree.id} ${run.state} · tickwood`;
  showStatus($("state"), run.state);

  $("details").hidden = !selected;
  fill($("selected"), selected ? [Object.assign(selected, { identity: `${selected.uid}` })] : [], selectedRow);
  fill($("active"), nodes.filter(isRunningTip).map(({ uid, path }) => ({ uid, path })), runningRow);
  const goals = run.goals.map((goal) => ({ ...goal, path: nodes[goal.uid - 1]?.path, identity: JSON.stringify({ ...goal, message: null }) }));
  fill($("goals"), goals, goalRow);
  fill($("steps"), run.steps.toReversed(), stepRow);
  drawFailures();
  drawBlackboard();
  drawDebugger();
}

function draw() {
  drawTree();
  drawPanels();
}

document.querySelector("aside").onclick = ({ target }) => {
  const item = target.closest("[data-leads]")?.leadsTo;
  if (!item || target.closest("[aria-expanded]") || !getSelection().isCollapsed) return;
  stopFollowing();
  source.seek(item);
  if (nodeOf(item)) reveal(nodeOf(item));
};
// The lists have fixed heights, so that no row moves when another list grows. One can be enlarged.
for (const button of document.querySelectorAll("aside h2 button")) {
  button.onclick = () => {
    const wasLarge = button.ariaPressed === "true";
    for (const other of document.querySelectorAll("aside h2 button")) other.ariaPressed = other === button && !wasLarge;
  };
}
$("deselect").onclick = () => select(null);
