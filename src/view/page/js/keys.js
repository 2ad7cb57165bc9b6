
// The keyboard.

/** What each key does, outside a text field. Other scripts add to it. */
const keys = {};

document.onkeydown = (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("[type=search], [type=text]")) {
    if (key !== "Escape") return;
    target.blur();
  } else if (Object.hasOwn(keys, key) && !(key === " " && target.matches("button, summary, [type=checkbox]"))) {
    keys[key]();
  } else {
    return;
  }
  event.preventDefault();
};

// A control that the mouse has used does not keep the focus, or it would take Space for itself.
document.addEventListener("click", ({ detail }) => {
  if (detail && document.activeElement.matches("button, summary, [type=checkbox]")) document.activeElement.blur();
});
