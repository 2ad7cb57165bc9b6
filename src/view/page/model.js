// What is known of the run. The page's scripts are joined into one module, this one first.

const STEPS_KEPT = 200;
const GUARDS = /^_(failureIf|successIf|skipIf|while|onSuccess|onFailure|post|onHalted)$/;

const $ = (id) => document.getElementById(id);

/** Users' text enters the page only through here and `textContent`, so it is never markup. */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function showStatus(element, status) {
  element.textContent = element.dataset.status = status;
  return element;
}

function portLine([name, value]) {
  return make("div", GUARDS.test(name) ? "port guard" : "port", make("span", "key", `${name}: `), value);
}

const run = {
  tree: { id: "", nodes: [] },
  state: "",
  /** By uid, for the nodes that are not IDLE. */
  statuses: new Map(),
  entries: new Map(),
  goals: [],
  steps: [],

  apply(frame) {
    if (frame.whole) {
      this.statuses.clear();
      this.entries.clear();
    }
    this.tree = frame.tree ?? this.tree;
    this.goals = frame.goals ?? this.goals;
    this.state = frame.state;
    for (const [uid, status, reason] of frame.nodes) this.statuses.set(uid, { status, reason });
    for (const entry of frame.entries) {
      const place = `${entry.scope} ${entry.key}`;
      if (entry.value === null) this.entries.delete(place);
      else this.entries.set(place, entry);
    }
    if (frame.steps.length) this.steps = this.steps.concat(frame.steps).slice(-STEPS_KEPT);
  },

  of(node) {
    return this.statuses.get(node.uid) ?? { status: "IDLE", reason: null };
  },
};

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
