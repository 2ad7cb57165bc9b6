
// Frames from this file, and the timeline that moves through them.

/** How near a click must be to a mark, in pixels. */
const MARK_REACH = 6;

function replay(frames, { kind, warnings }) {
  const timeOf = (index) => frames[index].at[0];
  const last = frames.length - 1;
  const end = timeOf(last);
  /** Where a node or the tree changes status. Other frames only bring new values. */
  const isStop = (index) => frames[index].steps.some(({ status }) => status !== "SET") || frames[index].state !== frames[index - 1]?.state;
  const stops = [...frames.keys()].filter((index) => isStop(index) || index === last);
  const failures = stops.filter((index) => frames[index].steps.some(({ status }) => hasFailed(status)));
  /** Where more has failed than a condition by which the tree chose its way. */
  const alarms = failures.filter((index) => {
    const isFault = (uid) => frames[index].failures?.some((failure) => failure.uid === uid && failure.kind !== "condition");
    return frames[index].steps.some(({ uid, status }) => hasFailed(status) && (uid === 1 || isFault(uid)));
  });
  const visited = alarms.length ? alarms : failures;
  const wholes = new Map(frames.flatMap((frame) => frame.wholes ?? []));
  frames.forEach(({ steps }, index) => steps.forEach((step) => (step.frame = index)));
  let [position, now, playing] = [-1, 0, null];

  function show(index, time = timeOf(index)) {
    if (index !== position) {
      if (index < position) {
        position = -1;
        run.forget();
      }
      while (position < index) run.apply(frames[++position]);
      draw();
    }
    $("scrubber").value = now = time;
    $("clock").value = `${time.toFixed(3)} of ${end.toFixed(3)} s · tick ${frames[index].at[1]}`;
  }
  const frameAt = (time) => Math.max(0, frames.findLastIndex((frame) => frame.at[0] <= time));
  const seek = (time) => show(frameAt(time), time);

  function pause() {
    cancelAnimationFrame(playing);
    playing = null;
    $("play").textContent = "Play";
  }
  function play() {
    const from = position === last ? 0 : now;
    const began = performance.now();
    $("play").textContent = "Pause";
    (function advance() {
      const time = Math.min(end, from + (performance.now() - began) / 1000);
      seek(time);
      if (time < end) playing = requestAnimationFrame(advance);
      else pause();
    })();
  }
  function jump(index) {
    pause();
    if (index !== undefined) show(index);
  }
  /** It shows the node where the failure began. */
  function jumpToFailure(index) {
    jump(index);
    const steps = index === undefined ? [] : frames[index].steps.filter(({ status }) => hasFailed(status));
    const origins = steps.filter((step) => run.failures.has(failureKey(step))).map(nodeOf).filter(Boolean);
    const origin = origins.findLast(isAlarming) ?? origins.at(-1);
    if (origin) reveal(origin);
    $("steps").querySelector(".alarm")?.scrollIntoView({ block: "nearest" });
  }
  // After a drag, the frame that is shown began before now.
  const before = (indexes) => indexes.findLast((index) => index < position || timeOf(index) < now);
  const after = (indexes) => indexes.find((index) => index > position);

  source.wholeValue = async (more) => wholes.get(more) ?? null;
  source.seek = ({ frame, time, uid }) => {
    if (time === undefined) return;
    const hasIt = (index) => timeOf(index) === time && frames[index].steps.some((step) => step.uid === uid && hasFailed(step.status));
    jump(frame ?? failures.findLast(hasIt) ?? frameAt(time));
  };
  keys[" "] = $("play").onclick = () => (playing ? pause() : play());
  keys.ArrowLeft = $("back").onclick = () => jump(before(stops));
  keys.ArrowRight = $("forward").onclick = () => jump(after(stops));
  keys.p = $("last-failure").onclick = () => jumpToFailure(before(visited));
  keys.n = $("next-failure").onclick = () => jumpToFailure(after(visited));
  keys.Home = () => jump(0);
  keys.End = () => jump(last);
  $("scrubber").max = end;
  $("scrubber").oninput = ({ target }) => {
    pause();
    // The browser rounds the slider's end.
    seek(end - target.valueAsNumber < 1e-6 ? end : target.valueAsNumber);
  };
  $("marks").onclick = ({ x }) => {
    const { left, width } = $("marks").getBoundingClientRect();
    const distance = (index) => Math.abs(left + (timeOf(index) / (end || 1)) * width - x);
    const nearest = (indexes) => indexes.filter((index) => distance(index) <= MARK_REACH).sort((a, b) => distance(a) - distance(b))[0];
    const failure = nearest(alarms) ?? nearest(failures);
    if (failure !== undefined) jumpToFailure(failure);
    else jump(nearest(stops) ?? frameAt(((x - left) / width) * end));
  };

  const mark = (name, times) => {
    const places = new Set(times.map((time) => `M${Math.round((1000 * time) / (end || 1))} 0v1`));
    $("marks").querySelector(name).setAttribute("d", [...places].join(""));
  };
  const hasStep = (test) => stops.filter((index) => frames[index].steps.some(test)).map(timeOf);
  mark(".step", hasStep(() => true));
  mark(".false", failures.map(timeOf));
  mark(".failed", visited.map(timeOf));
  mark(".notice", hasStep(({ status }) => status === "RELOAD" || status === "PAUSED"));
  const warningRow = ([time, text]) => make("li", "", makeButton(inSeconds(time), "Go there", () => jump(frameAt(time))), make("span", "", text));
  $("warnings").replaceChildren(...warnings.map(warningRow));
  $("timeline").hidden = false;
  $("connection").textContent = kind;
  show(last);
}

// A replay's frames are followed by its summary.
const recorded = JSON.parse($("frames").textContent);
if (recorded.length) replay(recorded.slice(0, -1), recorded.at(-1));
else watchLive();
