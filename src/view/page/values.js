
// Values, which come as JSON that may be cut short. Numbers stay text, so that none is rounded.

const TOKENS = /"(?:[^"\\]|\\.)*"?|[{}[\]]|[^{}[\]",:]+/g;
const ONE_LINE = 44;

/** A scalar's text, or `{ brackets, parts }` where each part is `[key, value]`. */
function parseValue(json) {
  const tokens = (json.match(TOKENS) ?? []).reverse();
  return (function next() {
    const token = tokens.pop() ?? "";
    const brackets = { "{": "{}", "[": "[]" }[token.at(0)];
    if (!brackets) return token;
    const parts = [];
    while (tokens.length && tokens.at(-1) !== brackets[1]) {
      parts.push([token === "{" ? tokens.pop().replace(/^"(\w+)"$/, "$1") : null, next()]);
    }
    tokens.pop();
    return { brackets, parts };
  })();
}

function onOneLine(value) {
  if (!value.parts) return value;
  const parts = value.parts.map(([key, part]) => (key ? `${key}: ` : "") + onOneLine(part));
  return value.brackets[0] + parts.join(", ") + value.brackets[1];
}

/** As YAML would have it. What is short, or a list of scalars, stays on one line. */
function indented(value, indent = "") {
  const isBrief = (part, key) =>
    !part.parts?.some(([name, inner]) => name || inner.parts) || `${indent}${key ?? ""}: ${onOneLine(part)}`.length <= ONE_LINE;
  if (!indent && isBrief(value)) return onOneLine(value);
  const lines = value.parts.map(([key, part]) => {
    const rest = isBrief(part, key) ? ` ${onOneLine(part)}` : `\n${indented(part, `${indent}  `)}`;
    return key ? `${indent}${key}:${rest}` : `${indent}- ${rest.trimStart()}`;
  });
  return lines.join("\n");
}
