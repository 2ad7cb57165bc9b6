
// Beside a large tree, all of it at a glance: a column for each level, and a row for each leaf.

const overview = { rows: 0, columns: 0 };

function layOutOverview() {
  const { nodes } = canvas;
  $("overview").hidden = nodes.length <= LARGE_TREE;
  overview.rows = overview.columns = 0;
  for (const node of nodes) {
    node.firstRow = overview.rows;
    if (!node.size) overview.rows += 1;
    overview.columns = Math.max(overview.columns, node.depth + 1);
  }
  for (const node of nodes) {
    const rows = nodes[node.uid + node.size - 1].firstRow + 1 - node.firstRow;
    // Single rows may be thinner than a pixel, and would fade with a gap between them.
    const gap = rows > 1 ? Math.min(rows / 5, overview.rows / 400) : 0;
    Object.assign(node, { rows, bar: `M${node.depth} ${node.firstRow}h.85v${rows - gap}h-.85z` });
  }
  $("bars").setAttribute("viewBox", `0 0 ${overview.columns} ${overview.rows}`);
}

function paintOverview() {
  if ($("overview").hidden) return;
  // What runs or has failed comes last, so that its neighbours do not cover it.
  const bars = new Map(["IDLE", "SKIPPED", "SUCCESS", "HALTED", "false"].map((status) => [status, ""]));
  for (const node of canvas.nodes) {
    const isFalse = run.of(node).status === "FAILURE" && run.failures.has(failureKey(node)) && !isAlarming(node);
    const status = isFalse ? "false" : run.of(node).status;
    bars.set(status, (bars.get(status) ?? "") + node.bar);
  }
  const paths = [...bars].filter(([, outline]) => outline).map(([status, outline]) => {
    const path = document.createElementNS($("bars").namespaceURI, "path");
    path.dataset.status = status;
    path.setAttribute("d", outline);
    return path;
  });
  $("bars").firstChild.replaceChildren(...paths);
}

function markWhatIsInView() {
  const { y, scale } = camera;
  const height = $("canvas").clientHeight;
  const isLevel = (node) => Math.abs(y + node.middle * scale - height / 2) <= height / 2;
  const ends = canvas.shown.filter((node) => !shownChildren(node).length && isLevel(node));
  const [first, last] = [ends[0], ends.at(-1)];
  $("in-view").setAttribute("y", first?.firstRow ?? 0);
  $("in-view").setAttribute("height", first ? last.firstRow + last.rows - first.firstRow : 0);
}

function nodeInOverviewAt({ x, y }) {
  const { left, top, width, height } = $("bars").getBoundingClientRect();
  const column = Math.max(0, ((x - left) / width) * overview.columns);
  const row = Math.max(0, ((y - top) / height) * overview.rows);
  return canvas.nodes.findLast((node) => node.firstRow <= row && node.depth <= column);
}

$("overview").onclick = (event) => {
  stopFollowing();
  reveal(nodeInOverviewAt(event));
};
$("overview").onpointermove = (event) => {
  $("overview").title = nodeInOverviewAt(event).path;
};
