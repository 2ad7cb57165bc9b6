
// The list of entries.

function entryRow({ heading, scope, key }) {
  if (heading) return make("li", "heading", pathLabel(heading));
  const value = valueRow((path, token) => offerToSet(scope, [key, ...path].join("."), token));
  return Object.assign(make("li", "entry", value), { update: value.update, reveal: value.reveal });
}

/** Grouped by subtree. Those round the selected node come right after the root blackboard. */
function drawBlackboard() {
  const near = new Set(canvas.selected ? [canvas.selected, ...ancestors(canvas.selected)].map((node) => node.path) : []);
  const rank = ({ board }) => (board === "" ? 0 : near.has(board) ? 1 : 2);
  const all = [...run.entries].map(([place, entry]) => ({ ...entry, label: entry.key, identity: place }));
  const entries = search.entries.size ? all.filter(({ identity }) => search.entries.has(identity)) : all;
  entries.sort((a, b) => rank(a) - rank(b) || a.scope - b.scope || (a.key < b.key ? -1 : 1));
  const rows = entries.flatMap((entry, index) =>
    entry.board && entry.scope !== entries[index - 1]?.scope ? [{ heading: entry.board }, entry] : [entry],
  );
  setText($("entries-shown"), entries.length < all.length ? `${entries.length} of ${all.length} match` : "");
  fill($("blackboard"), rows, entryRow);
}

async function revealEntry(place, path) {
  const row = await $("blackboard").rows.get(place)?.reveal(path);
  $("blackboard").querySelector(".match")?.classList.remove("match");
  row?.classList.add("match");
  row?.scrollIntoView({ block: "nearest" });
}
