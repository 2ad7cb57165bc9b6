
// Where frames come from: the node, or this file.

const RETRY_MS = 1000;
/** The node says something every two seconds. */
const SILENCE_MS = 7000;

function draw() {
  drawTree();
  drawPanels();
}

function watchLive() {
  let source, timer, outline, tree;
  let isDrawPending = false;
  const showConnection = (isUp) => {
    $("connection").textContent = isUp ? "Live" : "Not connected, trying again";
    document.body.classList.toggle("offline", !isUp);
  };
  const after = (delay, action) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  const retry = () => {
    source.close();
    showConnection(false);
    after(RETRY_MS, connect);
  };
  const restartTimeout = () => after(SILENCE_MS, retry);

  function connect() {
    source = new EventSource("events");
    source.onerror = retry;
    restartTimeout();
    source.addEventListener("alive", restartTimeout);
    source.addEventListener("tree", ({ data }) => {
      // The same tree again keeps its folds and its place.
      if (data !== outline) [outline, tree] = [data, JSON.parse(data)];
    });
    source.addEventListener("frame", ({ data }) => {
      restartTimeout();
      run.steps = [];
      run.apply({ ...JSON.parse(data), tree });
      if (isDrawPending) return;
      isDrawPending = true;
      requestAnimationFrame(() => {
        isDrawPending = false;
        showConnection(source.readyState === EventSource.OPEN);
        draw();
      });
    });
  }
  $("connection").textContent = "Connecting";
  connect();
}

function replay(frames) {
  const timeOf = (frame) => frame.at[0];
  const end = timeOf(frames.at(-1));
  /** Where a node or the tree changes status. Other frames only bring new values. */
  const isStop = (index) => frames[index].steps.length || frames[index].state !== frames[index - 1]?.state;
  const stops = [...frames.keys()].filter((index) => isStop(index) || index === frames.length - 1);
  let position = -1;
  let playing = null;

  function show(index, time = timeOf(frames[index])) {
    if (index !== position) {
      if (index < position) [position, run.steps, run.goals] = [-1, [], []];
      while (position < index) run.apply(frames[++position]);
      draw();
    }
    $("scrubber").value = time;
    $("clock").value = `${time.toFixed(3)} of ${end.toFixed(3)} s · tick ${frames[index].at[1]}`;
  }
  const seek = (time) => show(Math.max(0, frames.findLastIndex((frame) => timeOf(frame) <= time)), time);

  function pause() {
    cancelAnimationFrame(playing);
    playing = null;
    $("play").textContent = "Play";
  }
  function play() {
    const from = position === frames.length - 1 ? 0 : $("scrubber").valueAsNumber;
    const began = performance.now();
    $("play").textContent = "Pause";
    (function advance() {
      const time = Math.min(end, from + (performance.now() - began) / 1000);
      seek(time);
      if (time < end) playing = requestAnimationFrame(advance);
      else pause();
    })();
  }
  const jump = (index) => {
    pause();
    show(index ?? position);
  };

  keys[" "] = $("play").onclick = () => (playing ? pause() : play());
  keys.ArrowLeft = $("back").onclick = () => jump(stops.findLast((index) => index < position));
  keys.ArrowRight = $("forward").onclick = () => jump(stops.find((index) => index > position));
  keys.Home = () => jump(0);
  keys.End = () => jump(frames.length - 1);
  $("scrubber").max = end;
  $("scrubber").oninput = ({ target }) => {
    pause();
    // The browser rounds the slider's end.
    seek(end - target.valueAsNumber < 1e-6 ? end : target.valueAsNumber);
  };

  const marks = (isMarked) => {
    const places = frames.filter(({ steps }) => steps.some(isMarked)).map((frame) => timeOf(frame) / (end || 1));
    return [...new Set(places.map((place) => `M${Math.round(1000 * place)} 0v1`))].join("");
  };
  $("marks").firstChild.setAttribute("d", marks(() => true));
  $("marks").lastChild.setAttribute("d", marks((step) => step.status === "FAILURE"));
  $("timeline").hidden = false;
  $("connection").textContent = "Replay";
  show(frames.length - 1);
}

const recorded = JSON.parse($("frames").textContent);
if (recorded.length) replay(recorded);
else watchLive();
