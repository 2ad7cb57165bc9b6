
// Values, which come as JSON that may be cut short. Numbers stay text, so that none is rounded.

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\]]|[^{}[\]",:]+/g;
const ESCAPES = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" };
const ONE_LINE = 160;
/** A longer list unfolds into ranges first. */
const PARTS_LISTED = 100;

/** A scalar's token, or `{ brackets, parts }` where each part is `[name or index, value]`. */
function parseValue(json) {
  const tokens = (json.match(TOKENS) ?? []).reverse();
  return (function next() {
    const token = tokens.pop() ?? "";
    const brackets = { "{": "{}", "[": "[]" }[token.at(0)];
    if (!brackets) return token;
    const parts = [];
    while (tokens.length && tokens.at(-1) !== brackets[1]) {
      parts.push([token === "{" ? unescaped(tokens.pop()).replace(/^"|"$/g, "") : parts.length, next()]);
    }
    tokens.pop();
    return { brackets, parts };
  })();
}

/** A text keeps its quotes, which tell it from a number. */
function unescaped(token) {
  return token.replace(/\\(u[0-9a-f]{4}|.)/g, (_, code) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

function onOneLine(value, room = ONE_LINE) {
  if (!value.parts) return unescaped(value.slice(0, room + 1)).replaceAll("\n", "⏎");
  let line = value.brackets[0];
  for (const [step, part] of value.parts) {
    if (line.length > room) return `${line}, …`;
    line += (line.length > 1 ? ", " : "") + (value.brackets === "{}" ? `${step}: ` : "");
    line += onOneLine(part, Math.max(20, room - line.length));
  }
  return line + value.brackets[1];
}

/** The steps to the first part whose name or text holds `wanted`, or null. */
function findPart(value, wanted) {
  if (!value.parts) return unescaped(value).toLowerCase().includes(wanted) ? [] : null;
  for (const [step, part] of value.parts) {
    const rest = step.toLowerCase?.().includes(wanted) ? [] : findPart(part, wanted);
    if (rest) return [step, ...rest];
  }
  return null;
}

/** The rows below a value that is unfolded: its parts, or ranges of them. */
function partsOf({ brackets, parts }, path) {
  if (parts.length <= PARTS_LISTED) {
    return parts.map(([step, value]) => ({ identity: `.${step}`, label: `${step}`, path: [...path, step], value }));
  }
  let length = PARTS_LISTED;
  while (length * PARTS_LISTED < parts.length) length *= PARTS_LISTED;
  return Array.from({ length: Math.ceil(parts.length / length) }, (_, index) => {
    const range = parts.slice(index * length, (index + 1) * length);
    const label = `${range[0][0]} … ${range.at(-1)[0]}`;
    return { identity: `${length} ${index}`, label, path, isRange: true, value: { brackets, parts: range } };
  });
}

/** A name and its value, which unfolds if it has parts. `edit` takes the path and the token of a scalar. */
function partRow(edit) {
  const [key, brief, note, below] = [make("span", "key"), make("span", "value"), make("div", "id"), make("div", "parts")];
  const line = make("div", "brief", key, brief);
  const row = make("div", "part", line, below, note);
  let shown, canUnfold;
  if (edit) line.append(Object.assign(makeButton("✎", "Set this", () => edit(shown.path, shown.value)), { className: "edit" }));

  const show = (item) => {
    const { label, value, isCut, remark } = (shown = item);
    canUnfold = Boolean(isCut || value.parts?.length);
    const isOpen = canUnfold && row.isOpen;
    line.ariaExpanded = canUnfold ? Boolean(isOpen) : null;
    if (canUnfold) Object.assign(line, { role: "button", tabIndex: 0 });
    setText(key, label);
    setText(brief, canUnfold || value.parts ? onOneLine(value) : unescaped(value));
    setText(note, (isOpen && remark) || "");
    const parts = !isOpen ? [] : value.parts ? partsOf(value, item.path) : [{ identity: "", label: "", path: item.path, value }];
    fill(below, parts, () => partRow(edit));
  };
  row.update = show;
  row.unfold = (isOpen) => {
    row.isOpen = isOpen;
    show(shown);
  };
  /** Unfolds down to the part at `path`, and gives its row. */
  row.reveal = (path) => {
    if (path.length === shown.path.length && !shown.isRange) return row;
    row.unfold(true);
    return [...below.children].find((part) => part.holds(path[shown.path.length], shown.path.length))?.reveal(path) ?? row;
  };
  row.holds = (step, depth) => (shown.isRange ? shown.value.parts.some(([own]) => own === step) : shown.path[depth] === step);
  line.onclick = () => canUnfold && getSelection().isCollapsed && row.unfold(!row.isOpen);
  line.onkeydown = ({ key, target }) => key === "Enter" && target === line && line.onclick();
  return row;
}

/** A row for `{ label, value, more }` as a frame has it. Unfolded, it asks for the rest of a long value. */
function valueRow(edit) {
  const row = partRow(edit);
  const { update: show, unfold, reveal } = row;
  let latest, whole, asking;

  function draw() {
    const { label, value, more } = latest;
    // The last whole value stands in while the next is on its way, so that what is unfolded stays so.
    const isWhole = more && row.isOpen && whole?.value;
    const remark = !more || isWhole ? "" : whole?.more === more ? "Only the start of this value is kept for this moment." : "Loading the rest";
    show({ label, path: [], value: isWhole ? whole.value : parseValue(value), isCut: Boolean(more), remark });
  }
  async function ask() {
    const { more } = latest;
    const text = await source.wholeValue(more);
    whole = { more, value: text && parseValue(text) };
    draw();
    setTimeout(() => {
      asking = null;
      if (row.isConnected) follow();
    }, source.valuePause);
  }
  function follow() {
    if (row.isOpen && latest.more && latest.more !== whole?.more) asking ??= ask();
    return asking;
  }

  row.update = (item) => {
    if (item.value === latest?.value && item.more === latest.more) return;
    latest = item;
    draw();
    follow();
  };
  row.unfold = (isOpen) => {
    unfold(isOpen);
    draw();
    follow();
  };
  row.reveal = async (path) => {
    if (path.length || latest.more) row.unfold(true);
    await follow();
    return reveal(path);
  };
  return row;
}

/** `values` are `[name, value]`, as a failure has them. */
function fillValues(list, values) {
  fill(list, values.map(([label, value]) => ({ ...value, label, identity: label })), () => valueRow());
}
