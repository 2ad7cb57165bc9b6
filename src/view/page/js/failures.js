
// The list of failures: what failed the tree, then faults, then conditions that were false.

const inSeconds = (time) => `${time.toFixed(3)} s`;

function ageOf(time) {
  const seconds = Math.max(0, Math.floor(run.now - time));
  return seconds < 120 ? `${seconds} s` : seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

function whenItFailed({ time, count }) {
  const parts = [count > 1 && `${count} times`, `at ${inSeconds(time)}`, run.now !== null && `${ageOf(time)} ago`];
  return parts.filter(Boolean).join(" · ");
}

function whyItFailed(failure) {
  const node = nodeOf(failure);
  if (failure.reason || !node) return failure.reason ?? "";
  if (node.id === "Inverter") return `${node.children[0].name} succeeded.`;
  return node.size ? "It failed although no child did." : node.kind === "Condition" ? "It is false." : "It gave no reason.";
}

function failureRow({ heading, path }) {
  if (heading) return make("li", "heading", heading);
  const [when, reason, values] = [make("time", ""), make("div", "reason"), make("div", "")];
  const row = make("li", "", make("div", "head", make("b", "", pathLabel(path)), when), reason, values);
  row.update = (failure) => {
    leadTo(row, failure);
    row.className = failure.isCause ? "cause" : failure.kind;
    setText(when, whenItFailed(failure));
    setText(reason, (failure.kind === "error" ? "Error: " : "") + whyItFailed(failure));
    fillValues(values, failure.values.filter(([name]) => !failure.reason?.includes(` ${name} = `)));
  };
  return row;
}

function drawFailures() {
  const causes = rankedCauses().map((cause) => ({ ...cause, isCause: true }));
  const isListed = (failure) => causes.some((cause) => failureKey(cause) === failureKey(failure) && cause.time >= failure.time);
  const others = [...run.failures.values()].filter((failure) => !isListed(failure));
  others.sort((a, b) => b.time - a.time || a.uid - b.uid);
  const groups = [
    [hasFailed(run.state) ? "Why the tree failed" : "Why an earlier run failed", causes],
    ["Recent failures", others.filter(({ kind }) => kind !== "condition")],
    ["Conditions that were false", others.filter(({ kind }) => kind === "condition")],
  ];
  const rows = groups.flatMap(([heading, failures]) => {
    const own = failures.map((failure) => ({ ...failure, identity: `${heading} ${failureKey(failure)}` }));
    return own.length ? [{ heading }, ...own] : [];
  });
  fill($("failures"), rows, failureRow);
}
