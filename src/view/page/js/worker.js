// One stream from the node for all the tabs of a browser, which allows only six connections to it.

const RETRY_MS = 1000;
/** The node says something every second. */
const SILENCE_MS = 7000;

const tabs = [];
/** What a new tab is told first. */
const latest = new Map();
let events, timer;

function tell(name, data) {
  if (name === "tree") latest.delete("frame");
  latest.set(name, data);
  for (const tab of tabs) tab.postMessage([name, data]);
}

function after(delay, action) {
  clearTimeout(timer);
  timer = setTimeout(action, delay);
}

function retry() {
  events.close();
  latest.clear();
  tell("lost");
  after(RETRY_MS, connect);
}

function connect() {
  events = new EventSource("events");
  events.onerror = retry;
  after(SILENCE_MS, retry);
  for (const name of ["time", "tree", "frame"]) {
    events.addEventListener(name, ({ data }) => {
      after(SILENCE_MS, retry);
      latest.delete("lost");
      tell(name, data);
    });
  }
}

onconnect = ({ ports: [tab] }) => {
  tabs.push(tab);
  for (const message of latest) tab.postMessage(message);
};
connect();
