// The Live view: every stream at a glance, one in full, and the markers. It reconnects by itself.

import { arrange, byId, h, view } from "./dom.js";
import { cardOf, pageTime, Stream, tileOf } from "./stream.js";
import { Series } from "./track.js";

const FORGOTTEN_S = 600;
const RETRY_MS = 1000;

const streams = new Map();
const markers = new Series();
let [tiles, card, chosen] = [[], null, null];
let link = "connecting";
let newest = -Infinity; // when the server received the last message that came here

/** A batch gives the server's time now and at each message, so an old message counts as old. */
function receive({ now, messages }, isHistory) {
  for (const [received, message] of messages) {
    if (isHistory && received <= newest && newest <= now) continue; // seen before reconnecting
    newest = received;
    if (message.type === "marker") addMarker(message);
    else streamOf(message).add(message, pageTime() - (now - received));
  }
}

/** Another run may be another participant, so it inherits nothing. */
function streamOf(message) {
  if (streams.get(message.stream)?.run !== message.run) {
    streams.set(message.stream, new Stream(message, markers));
  }
  return streams.get(message.stream);
}

function addMarker({ time, text }) {
  const number = byId("markers").children.length + 1;
  markers.add({ time, text, number });
  const when = h("time", new Date(time * 1000).toLocaleTimeString());
  byId("markers").prepend(h("li", h("b", `${number}`), when, h("span", text)));
}

export function start() {
  const socket = new WebSocket(new URL("feed", location.href).href.replace(/^http/, "ws"));
  socket.onmessage = ({ data }) => {
    receive(JSON.parse(data), link !== "open");
    link = "open";
  };
  socket.onclose = () => {
    link = "lost";
    setTimeout(start, RETRY_MS);
  };
}

function summary() {
  const states = [...streams.values()].filter((each) => !each.isOver).map((each) => each.state);
  if (link === "lost") return ["bad", "⚠ Dashboard stopped; reconnecting"];
  if (link === "connecting") return ["calm", "○ Connecting"];
  if (!states.length) return ["calm", "○ Waiting for the daemon"];
  if (states.includes("speech") || states.includes("no_speech")) return ["good", "● Live"];
  return states.includes("paused") ? ["calm", "‖ Paused"] : ["bad", "⚠ No sound"];
}

const showLink = view(byId("connection"), (tone, words) => [h(`span.${tone}`, words)]);
export const drawLink = () => showLink(...summary());

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function draw() {
  for (const { name, silent_s } of streams.values()) {
    if (silent_s > FORGOTTEN_S && streams.size > 1) streams.delete(name);
  }
  const listed = [...streams.values()].sort(
    (a, b) => a.isOver - b.isOver || byName(a.name, b.name),
  );
  const shown = streams.get(chosen) ?? listed[0];
  if (card?.stream !== shown) card = shown && cardOf(shown);
  tiles = (listed.length > 1 ? listed : []).map(
    (stream) =>
      tiles.find((old) => old.stream === stream) ?? tileOf(stream, () => (chosen = stream.name)),
  );
  arrange(
    byId("overview"),
    tiles.map((tile) => tile.element),
  );
  arrange(byId("stream"), card ? [card.element] : []);
  for (const tile of tiles) tile.element.ariaPressed = tile.stream === shown;
  for (const tile of tiles.filter(isNearScreen)) tile.draw();
  card?.draw();
}

/** A tile that was never drawn has no name, so it is drawn wherever it is. */
function isNearScreen({ element }) {
  const { top, bottom } = element.getBoundingClientRect();
  return !element.textContent || (bottom > -innerHeight && top < 2 * innerHeight);
}
