
// Pan and zoom.

const MARGIN = 24;
const LEAST_READABLE_SCALE = 0.8;
/** The wheel stops here, unless the whole tree needs less. */
const LEAST_SCALE = 0.2;

const camera = { x: 0, y: 0, scale: 1 };
let drag = null;

function moveCamera(change) {
  const { x, y, scale } = Object.assign(camera, change);
  // A reason wraps at the right edge of the canvas.
  $("world").style.cssText = `transform: translate(${x}px, ${y}px) scale(${scale}); --right: ${($("canvas").clientWidth - x) / scale}px`;
  markWhatIsInView();
}

function scaleForWhole() {
  const { clientWidth: width, clientHeight: height } = $("canvas");
  return Math.min((width - 2 * MARGIN) / canvas.width, (height - 2 * MARGIN) / canvas.height);
}

function fit(leastScale) {
  const { clientWidth: width, clientHeight: height } = $("canvas");
  const scale = Math.max(leastScale, Math.min(1.15, scaleForWhole()));
  const x = Math.max(MARGIN, (width - canvas.width * scale) / 2);
  const middle = canvas.height * scale > height ? canvas.nodes[0].middle : canvas.height / 2;
  moveCamera({ scale, x, y: height / 2 - middle * scale });
}

function showWhole() {
  fit(0);
  // Following would zoom in again at once.
  if (camera.scale < LEAST_READABLE_SCALE) stopFollowing();
}

/** Its reason too. */
function isInView(node) {
  const { x, y, scale } = camera;
  const { clientWidth: width, clientHeight: height } = $("canvas");
  const fitsAcross = x + node.x * scale >= 0 && x + rightEdge(node, run.of(node).reason) * scale <= width;
  return fitsAcross && Math.abs(y + node.middle * scale - height / 2) <= (height - (node.height + GAP_Y) * scale) / 2;
}

/** With as much of the path to it as there is room for. */
function bringIntoView(node) {
  const { clientWidth: width, clientHeight: height } = $("canvas");
  const scale = Math.max(camera.scale, LEAST_READABLE_SCALE);
  const x = Math.max(-node.x * scale, Math.min(MARGIN, width - MARGIN - rightEdge(node, true) * scale));
  moveCamera({ scale, x, y: height / 2 - node.middle * scale });
}

function zoom(factor, atX, atY) {
  stopFollowing();
  const { x, y, scale: before } = camera;
  const scale = Math.max(Math.min(LEAST_SCALE, scaleForWhole()), Math.min(3, before * factor));
  moveCamera({ scale, x: atX - ((atX - x) * scale) / before, y: atY - ((atY - y) * scale) / before });
}

const zoomAtMiddle = (factor) => zoom(factor, $("canvas").clientWidth / 2, $("canvas").clientHeight / 2);

keys.f = $("fit").onclick = showWhole;
keys["+"] = $("nearer").onclick = () => zoomAtMiddle(1.25);
keys["-"] = $("farther").onclick = () => zoomAtMiddle(0.8);

$("canvas").onwheel = (event) => {
  event.preventDefault();
  const { left, top } = $("canvas").getBoundingClientRect();
  zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event.x - left, event.y - top);
};
$("canvas").onpointerdown = ({ x, y }) => {
  drag = { x, y, from: { ...camera }, hasMoved: false };
};
$("canvas").onpointermove = ({ x, y, buttons, pointerId }) => {
  if (!drag || !buttons || !(drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > 4)) return;
  $("canvas").setPointerCapture(pointerId);
  stopFollowing();
  moveCamera({ x: drag.from.x + x - drag.x, y: drag.from.y + y - drag.y });
};
new ResizeObserver(() => moveCamera({})).observe($("canvas"));
