// Keeps a feed open to the process, and hands each message to the view that it is for.

import { byId, element, fillList } from "./format.js";
import { showOverview } from "./overview.js";
import { bindControls, showSource } from "./source.js";

const RETRY_MS = 1000;
const SILENT_MS = 4000;

let socket;
let timer;

function connect() {
  if (socket) {
    socket.onmessage = socket.onclose = null;
    socket.close();
  }
  const address = new URL("feed", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  address.search = location.hash.slice(1);
  socket = new WebSocket(address);
  socket.onmessage = (message) => {
    expectWithin(SILENT_MS);
    setLost(false);
    show(JSON.parse(message.data));
  };
  socket.onclose = () => {
    setLost(true);
    expectWithin(RETRY_MS);
  };
  expectWithin(SILENT_MS);
}

// A frozen process or a dead Wi-Fi link closes nothing, so silence also counts as loss.
function expectWithin(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    setLost(true);
    connect();
  }, milliseconds);
}

function setLost(lost) {
  byId("lost").hidden = !lost;
  document.body.classList.toggle("lost", lost);
}

function show(view) {
  const heading = view.source ? view.source.name : `${view.count} sources`;
  byId("heading").textContent = heading;
  document.title = `${view.faults ? `(${view.faults}) ` : ""}${heading} · stream-seg`;
  byId("node").textContent = `on ${view.node}`;
  byId("back").hidden = !view.source || view.count < 2;
  byId("faults").hidden = !view.faults || view.count < 2;
  byId("faults").textContent = `${view.faults} with a fault`;
  const outputs = view.outputs.map(({ name, healthy, detail }) => [detail.startsWith(name) ? detail : `${name} ${detail}`, healthy]);
  fillList(byId("outputs"), outputs, ([text, healthy]) => element("li", text, healthy ? "chip" : "chip fault"));
  byId("source").hidden = !view.source;
  byId("overview").hidden = Boolean(view.source);
  if (view.source) showSource(view);
  else showOverview(view.sources);
}

bindControls((command) => {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
});
addEventListener("hashchange", connect);
connect();
