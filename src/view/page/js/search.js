
// Searching the nodes and the blackboard.

const search = {
  wanted: "",
  nodes: [],
  /** By place, the path of the part that matches. */
  entries: new Map(),
  position: -1,
};

const matchCount = () => search.nodes.length + search.entries.size;

function showCount() {
  const { wanted, position } = search;
  $("matches").value = !wanted ? "" : position < 0 ? `${matchCount()} found` : `${position + 1} of ${matchCount()}`;
}

function findMatches() {
  const wanted = $("search").value.trim().toLowerCase();
  for (const node of canvas.nodes) {
    // A word alone would match every path below a subtree of that name.
    const path = wanted.includes("/") ? node.path : "";
    const texts = [node.name, node.id, path, run.failures.get(failureKey(node))?.reason ?? "", ...node.ports.flat()];
    node.isMatch = wanted && texts.some((text) => text.toLowerCase().includes(wanted));
  }
  Object.assign(search, { wanted, nodes: canvas.nodes.filter((node) => node.isMatch), entries: new Map(), position: -1 });
  for (const [place, { key, value }] of wanted ? run.entries : []) {
    const path = key.toLowerCase().includes(wanted) ? [] : findPart(parseValue(value), wanted);
    if (path) search.entries.set(place, path);
  }
  showCount();
}

/** One at a time, and only until the search changes, since each may be a whole map. */
async function searchLongValues() {
  const { wanted, entries } = search;
  for (const [place, { more }] of wanted ? [...run.entries] : []) {
    if (!more || entries.has(place)) continue;
    const text = await source.wholeValue(more);
    if (entries !== search.entries) return;
    const path = text && findPart(parseValue(text), wanted);
    if (!path) continue;
    entries.set(place, path);
    drawPanels();
    if (search.position < 0) showMatch(0);
    showCount();
  }
}

function showMatch(position) {
  if (!matchCount()) return;
  search.position = (position + matchCount()) % matchCount();
  showCount();
  const node = search.nodes[search.position];
  if (!node) return revealEntry(...[...search.entries][search.position - search.nodes.length]);
  stopFollowing();
  reveal(node);
}

$("search").oninput = () => {
  findMatches();
  draw();
  showMatch(0);
  searchLongValues();
};
$("search").onkeydown = ({ key, shiftKey }) => {
  if (key === "Enter") showMatch(search.position + (shiftKey ? -1 : 1));
};
keys["/"] = () => $("search").select();
keys.Escape = () => {
  $("search").value = "";
  findMatches();
  select(null);
};
