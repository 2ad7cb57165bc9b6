
// What is known of the run.

const STEPS_KEPT = 200;

/** Where frames come from. `live.js` or `replay.js` fills it in. */
const source = {
  /** Gives the whole text of a long value, or null. */
  wholeValue: null,
  /** The least time between two such questions about one value. */
  valuePause: 0,
  /** Moves a replay to a row of a list. */
  seek() {},
};

const failureKey = ({ uid, path }) => `${uid} ${path}`;
const hasFailed = (status) => status === "FAILURE" || status === "ERROR";

const run = {
  tree: { id: "", nodes: [], files: [] },
  state: "",
  /** The node's time, on the live page. */
  now: null,
  /** By uid, for the nodes that are not IDLE. */
  statuses: new Map(),
  entries: new Map(),

  /** Drops all that a whole frame leaves as it is. */
  forget() {
    const debugging = { breakpoints: [], forced: [], stopped: null };
    Object.assign(this, { goals: [], steps: [], failures: new Map(), causes: [], debugging });
  },

  apply(frame) {
    if (frame.whole) {
      this.statuses.clear();
      this.entries.clear();
    }
    this.tree = frame.tree ?? this.tree;
    this.goals = frame.goals ?? this.goals;
    this.causes = frame.causes ?? this.causes;
    this.debugging = frame.debugger ?? this.debugging;
    this.state = frame.state;
    this.allowsControl = Boolean(frame.control);
    for (const [uid, status, reason] of frame.nodes) this.statuses.set(uid, { status, reason });
    for (const failure of frame.failures ?? []) this.failures.set(failureKey(failure), failure);
    for (const entry of frame.entries) {
      const place = `${entry.scope} ${entry.key}`;
      if ("value" in entry) this.entries.set(place, entry);
      else this.entries.delete(place);
    }
    if (frame.steps.length) this.steps = this.steps.concat(frame.steps).slice(-STEPS_KEPT);
  },

  of(node) {
    return this.statuses.get(node.uid) ?? { status: "IDLE", reason: null };
  },
};
run.forget();

/** An outline's nodes, linked to each other. Those below a node have the next `size` uids. */
function linked(tree) {
  const nodes = tree.nodes.map((node, index) => ({ ...node, uid: index + 1, children: [], size: 0 }));
  for (const node of nodes) {
    node.parent = nodes[node.parent - 1];
    node.parent?.children.push(node);
    node.depth = node.parent ? node.parent.depth + 1 : 0;
  }
  for (const node of nodes.toReversed()) {
    if (node.parent) node.parent.size += node.size + 1;
  }
  return nodes;
}

function* ancestors(node) {
  for (let above = node.parent; above; above = above.parent) yield above;
}

const isRunning = (node) => run.of(node).status === "RUNNING";
const isRunningTip = (node) => isRunning(node) && !node.children.some(isRunning);
/** The newest first, but a fault with a reason before a node that only gave up after it. */
function rankedCauses() {
  const isTelling = ({ kind, reason }) => kind !== "condition" && Boolean(reason);
  return run.causes.toReversed().sort((a, b) => isTelling(b) - isTelling(a));
}

const isCause = (node) => hasFailed(run.state) && run.causes.some((cause) => nodeOf(cause) === node);

/** A row from before a reload may have the uid of another node. */
function nodeOf({ uid, path }) {
  const node = canvas.nodes[uid - 1];
  return node?.path === path ? node : undefined;
}

/** Whether it shows a failure that is more than a condition by which the tree chose its way. */
function isAlarming(node) {
  if (!hasFailed(run.of(node).status)) return false;
  return isCause(node) || (run.failures.get(failureKey(node))?.kind ?? "condition") !== "condition";
}
