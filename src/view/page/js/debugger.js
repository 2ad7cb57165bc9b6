
// Breakpoints and forced results, and under `allow_control` what changes them.

const exactName = (node) => `${node.path}::${node.uid}`;
const isNameOf = (node) => (name) => [node.id, node.path, exactName(node)].includes(name) || node.path.endsWith(`/${name}`);
const shortestName = (node) => (canvas.nodes.filter((other) => isNameOf(other)(node.path)).length > 1 ? exactName(node) : node.path);
const hasBreakpoint = (node) => run.debugging.breakpoints.some(isNameOf(node));
const forcedOn = (node) => run.debugging.forced.find((forced) => forced.node === exactName(node))?.status;

/** Gives whether the node did it. */
async function ask(control) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(control) };
  const response = await fetch("control", request).catch(() => null);
  setText($("refusal"), response?.ok ? "" : `Refused: ${(await response?.text()) ?? "the node cannot be reached"}`);
  return response?.ok;
}

function markForDebugger(node) {
  const { card } = node;
  card.classList.toggle("stopped", run.debugging.stopped === node.uid);
  card.classList.toggle("forced", Boolean(forcedOn(node)));
  card.dataset.marks = [hasBreakpoint(node) && "●", forcedOn(node) && "forced"].filter(Boolean).join(" ");
}

function chip({ text, removal }) {
  return make("li", "", text, run.allowsControl ? makeButton("×", "Remove", () => ask(removal)) : "");
}

function drawDebugger() {
  const { breakpoints, forced, stopped } = run.debugging;
  const [node, isPaused] = [canvas.selected, run.state === "PAUSED"];
  document.body.classList.toggle("controls", run.allowsControl);
  $("debugger").hidden = !run.allowsControl && !breakpoints.length && !forced.length && !stopped;
  $("pause").disabled = run.state !== "RUNNING";
  $("resume").disabled = $("step").disabled = !isPaused;
  setText($("stopped"), stopped ? `Paused at ${canvas.nodes[stopped - 1].path}` : "");
  const chips = [
    ...breakpoints.map((name) => ({ text: `● ${name}`, removal: { breakpoints: breakpoints.filter((other) => other !== name) } })),
    ...forced.map((result) => ({ text: `${result.node.replace(/::\d+$/, "")} → ${result.status}`, removal: { force: { ...result, status: "IDLE" } } })),
  ];
  fill($("chips"), chips, chip);
  if (!node) return;
  $("breakpoint").ariaPressed = hasBreakpoint(node);
  for (const button of document.querySelectorAll("[data-force]")) button.ariaPressed = forcedOn(node) === button.dataset.force;
}

function offerToSet(scope, key, value) {
  const { elements } = $("set");
  const board = [...run.entries.values()].find((entry) => entry.scope === scope).board;
  Object.assign(elements.key, { value: key, title: board && `In ${board}`, scope });
  elements.value.value = value;
  elements.value.select();
}

for (const name of ["pause", "resume", "step"]) $(name).onclick = () => ask(name);
$("breakpoint").onclick = () => {
  const [node, { breakpoints }] = [canvas.selected, run.debugging];
  ask({ breakpoints: hasBreakpoint(node) ? breakpoints.filter((name) => !isNameOf(node)(name)) : [...breakpoints, shortestName(node)] });
};
for (const button of document.querySelectorAll("[data-force]")) {
  button.onclick = () => {
    ask({ force: { node: exactName(canvas.selected), status: forcedOn(canvas.selected) === button.dataset.force ? "IDLE" : button.dataset.force } });
  };
}
// A key that is typed is one of the root blackboard.
$("set").elements.key.oninput = ({ target }) => Object.assign(target, { title: "", scope: 0 });
$("set").onsubmit = async (event) => {
  event.preventDefault();
  const { key, value } = $("set").elements;
  if (await ask({ set: { scope: key.scope ?? 0, key: key.value.trim(), value: value.value } })) $("set").reset();
};
