// Making elements, and keeping lists of them up to date. The page's scripts are joined into one
// module, this one first.

const ROWS_LISTED = 500;
const GUARDS = /^_(failureIf|successIf|skipIf|while|onSuccess|onFailure|post|onHalted)$/;

const $ = (id) => document.getElementById(id);

/** Users' text enters the page only through here and `setText`, so it is never markup. */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** Text that stays the same stays selected. */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function makeButton(label, title, onclick) {
  return Object.assign(make("button", "", label), { type: "button", title, onclick });
}

function showStatus(element, status) {
  setText(element, (element.dataset.status = status));
  return element;
}

/** Each name is set apart, so that those written from right to left keep their order. */
function joinedNames(names, separator) {
  return names.flatMap((name, index) => [index ? separator : "", make("bdi", "", name)]);
}

const pathLabel = (path) => make("span", "path", ...joinedNames(path.split("/"), "/"));
const reasonLine = (reason) => (reason ? make("div", "reason", reason) : "");

function portLine([name, value]) {
  const script = value.trim().replace(/\s*\n\s*/g, "\n");
  return make("div", GUARDS.test(name) ? "port guard" : "port", make("span", "key", `${name}: `), value.includes("\n") ? script : value);
}

/**
 * Keeps the rows that are as before, so that they can be clicked and their text selected while the
 * tree runs. A row with an `update` is kept for as long as its item has the same `identity`.
 */
function fill(list, items, makeRow) {
  const before = list.rows ?? new Map();
  list.rows = new Map();
  const add = (key, create) => {
    while (list.rows.has(key)) key += "+";
    return list.rows.set(key, before.get(key) ?? create()).get(key);
  };
  for (const item of items.slice(0, ROWS_LISTED)) {
    add(item.identity ?? JSON.stringify(item), () => makeRow(item)).update?.(item);
  }
  const more = items.length - ROWS_LISTED;
  if (more > 0) add(`${more}`, () => make("li", "id", `and ${more} more`));
  for (const [key, row] of before) if (!list.rows.has(key)) row.remove();
  let next = list.firstChild;
  for (const row of list.rows.values()) {
    if (row === next) next = next.nextSibling;
    else list.insertBefore(row, next);
  }
}
