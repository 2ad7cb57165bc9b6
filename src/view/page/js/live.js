
// Frames from the node.

function watchLive() {
  let outline, tree;
  let [isUp, isDrawPending] = [false, false];

  function drawSoon() {
    if (isDrawPending) return;
    isDrawPending = true;
    requestAnimationFrame(() => {
      isDrawPending = false;
      setText($("connection"), isUp ? "Live" : "Not connected, trying again");
      document.body.classList.toggle("offline", !isUp);
      if (run.state) draw();
    });
  }
  const takers = {
    // The same tree again keeps its folds and its place.
    tree(data) {
      if (data !== outline) [outline, tree] = [data, JSON.parse(data)];
    },
    frame(data) {
      run.forget();
      run.apply({ ...JSON.parse(data), tree });
      isUp = true;
      drawSoon();
    },
    time(data) {
      run.now = Number(data);
      if (isUp) drawSoon();
    },
    lost() {
      isUp = false;
      drawSoon();
    },
  };
  source.valuePause = 500;
  source.wholeValue = (more) => fetch(`value/${more}`).then((response) => (response.ok ? response.text() : null)).catch(() => null);
  setText($("connection"), "Connecting");
  new SharedWorker("worker.js").port.onmessage = ({ data: [name, data] }) => takers[name](data);
}
