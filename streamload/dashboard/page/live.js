// The Live view: a card for each stream, fed over a WebSocket that reconnects by itself.

import { Card } from "./card.js";
import { bar, byId, h, view } from "./dom.js";
import { problem } from "./server.js";
import { levelShare, Series, Track } from "./track.js";

const SHOWN_S = 30;
const STALE_S = 4; // a status is due every second
const FORGOTTEN_S = 600;
const RETRY_MS = 1000;
const STATES = {
  speech: ["good", "● Speech"],
  no_speech: ["calm", "○ No speech"],
  paused: ["calm", "‖ Paused"],
  ended: ["calm", "■ Ended"],
  dead_input: ["bad", "⚠ Dead input"],
  device_lost: ["bad", "⚠ Device lost"],
  stale: ["bad", "⚠ No news"],
};

const streams = new Map();
const markers = new Series();
const onScreen = new Set();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries)
    onScreen[isIntersecting ? "add" : "delete"](target);
});
const clock = () => performance.now() / 1000;
let link = "connecting";

class Stream {
  track = new Track(markers);
  card = new Card(this.track);
  #status;
  #heard; // by the page's clock
  #ahead_s; // how far the stream's clock is ahead of the page's: they may be different machines'

  constructor(name) {
    this.showHeader = view(this.card.header, (status, state) => header(name, status, state));
    byId("streams").append(this.card.element);
    watcher.observe(this.card.element);
  }

  get silent_s() {
    return clock() - this.#heard;
  }

  get state() {
    const state = this.#status?.state ?? "speech";
    return state !== "ended" && this.silent_s > STALE_S ? "stale" : state;
  }

  add(message) {
    this.#heard = clock();
    // The least delayed message sets the clock, so that the timeline never jerks back.
    const ahead_s = message.time - this.#heard;
    const keep = ahead_s < this.#ahead_s && ahead_s > this.#ahead_s - STALE_S;
    if (!keep) this.#ahead_s = ahead_s;
    if (message.type === "status") this.#status = message;
    this.track.add(message);
    this.track.forgetBefore(message.time - SHOWN_S - STALE_S);
  }

  draw() {
    this.showHeader(this.#status, this.state);
    if (!onScreen.has(this.card.element)) return;
    const coasting_s = this.state === "ended" ? 0 : Math.min(this.silent_s, STALE_S);
    const end = this.#heard + this.#ahead_s + coasting_s;
    this.card.draw({ start: end - SHOWN_S, end });
  }

  remove() {
    watcher.unobserve(this.card.element);
    onScreen.delete(this.card.element);
    this.card.element.remove();
  }
}

function header(name, status, state) {
  const [tone, words] = STATES[state] ?? ["calm", state];
  const title = [h("h2", name), h(`span.chip.${tone}`, words)];
  if (!status) return title;
  const { level_db, rate_hz, delay_s, dropped_frames, clipping, hint } = status;
  const decibels = level_db == null ? "–" : `${Math.round(level_db)} dB`.replace("-", "−");
  const fact = (term, text) => h("div", h("dt", term), h("dd", text));
  return [
    ...title,
    h("div.level", "Level", bar(levelShare(level_db)), decibels),
    clipping && h("span.chip.bad", "⚠ Clipping"),
    h(
      "dl.health",
      rate_hz != null && fact("Rate", `${rate_hz / 1000} kHz`),
      delay_s != null && fact("Delay", `${Math.round(delay_s * 1000)} ms`),
      fact("Dropped", `${dropped_frames} frames`),
    ),
    hint && h("div.hint", problem(hint)),
  ];
}

function take(message) {
  if (message.type === "marker") return markers.add(message);
  if (!streams.has(message.stream)) streams.set(message.stream, new Stream(message.stream));
  streams.get(message.stream).add(message);
}

export function start() {
  const socket = new WebSocket(new URL("feed", location.href).href.replace(/^http/, "ws"));
  socket.onopen = () => (link = "open");
  socket.onmessage = ({ data }) => JSON.parse(data).forEach(take);
  socket.onclose = () => {
    link = "lost";
    setTimeout(start, RETRY_MS);
  };
}

const showLink = view(byId("connection"), (tone, words) => [h(`span.${tone}`, words)]);

export function drawLink() {
  if (link === "lost") showLink("bad", "⚠ Dashboard stopped; reconnecting");
  else if ([...streams.values()].some((each) => each.silent_s < STALE_S))
    showLink("good", "● Live");
  else showLink("calm", link === "open" ? "○ Waiting for the daemon" : "○ Connecting");
}

export function draw() {
  for (const [name, stream] of streams) {
    if (stream.silent_s < FORGOTTEN_S || streams.size === 1) stream.draw();
    else if (streams.delete(name)) stream.remove();
  }
}
