// One run of a live stream: its state and clock, its tile in the overview, and its card.

import { Card } from "./card.js";
import { bar, fact, h, having, problem, tinted, view } from "./dom.js";
import { briefLanes, levelLane } from "./lanes.js";
import { drawLanes } from "./timeline.js";
import { levelShare, Track } from "./track.js";
import { momentOf } from "./verdict.js";
import { fixed, headline, lapse, number, spaced } from "./words.js";

const SHOWN_S = 30;
const STALE_S = 4; // a status is due every second
const STATES = {
  speech: ["good", "● Speech"],
  no_speech: ["calm", "○ No speech"],
  paused: ["calm", "‖ Paused"],
  ended: ["calm", "■ Ended"],
  dead_input: ["bad", "⚠ Dead input"],
  device_lost: ["bad", "⚠ Device lost"],
  stale: ["bad", "⚠ No news"],
};

export const pageTime = () => performance.now() / 1000;

export class Stream {
  status;
  #received; // by the page's clock
  #ahead_s; // how far the stream's clock is ahead of the page's: they may be different machines'

  constructor({ stream, run }, markers) {
    Object.assign(this, { name: stream, run, track: new Track(markers) });
  }

  get silent_s() {
    return pageTime() - this.#received;
  }

  get state() {
    const state = this.status?.state ?? "speech";
    return state !== "ended" && this.silent_s > STALE_S ? "stale" : state;
  }

  get isOver() {
    return ["ended", "stale"].includes(this.state);
  }

  add(message, received) {
    this.#received = received;
    // The least delayed message sets the clock, so that the timeline never jerks back.
    const ahead_s = message.time - received;
    const slack_s = ["utterance", "episode"].includes(message.type) ? Infinity : STALE_S;
    if (!(ahead_s < this.#ahead_s && ahead_s > this.#ahead_s - slack_s)) this.#ahead_s = ahead_s;
    if (message.type === "status") this.status = message;
    this.track.add(message);
    this.track.forgetBefore(message.time - SHOWN_S - STALE_S);
  }

  /** The timeline of a stream that is over stands still, while its readings go on ageing. */
  span(cursor) {
    const { isOver } = this;
    const now = pageTime() + this.#ahead_s;
    const end = isOver ? this.#received + this.#ahead_s : now;
    const start = end - SHOWN_S;
    const text = (at) => (at ? `−${-at} s` : isOver ? "end" : "now");
    const hasCursor = cursor >= start - 1;
    const axis = { origin: end, first: start, last: end, text };
    return { start, end, moment: hasCursor ? cursor : now, hasCursor, isOver, axis };
  }

  /** What its headings say. The level and the faults of a stream that is over are history. */
  get heading() {
    const { name, state, isOver, status } = this;
    const { level_db, clipping, hint } = (!isOver && status) || {};
    const since = isOver ? `${lapse(this.silent_s)} ago` : "";
    const [task] = this.track.tasks.values();
    const isOwn = task?.people.size > 1 && task.predictions.items.some((each) => each.baseline);
    const baseline = status?.baseline ?? (isOwn ? "each person's own" : "none");
    return { name, state, since, level_db, clipping, hint, baseline };
  }
}

export function tileOf(stream, onclick) {
  const [words, canvas] = [h("span.lines"), h("canvas")];
  const show = view(words, (heading, tasks) => [
    h("span.row", h("b", heading.name), chip(heading)),
    ...(tasks.length ? tasks.map(brief) : [h("span.brief", h("small", "No speech yet"))]),
  ]);
  return {
    stream,
    element: having(h("button.tile", words, canvas), { onclick }),
    draw() {
      const { track } = stream;
      const span = stream.span();
      const tasks = [...track.tasks.values()].map((task) => {
        const { message, age } = momentOf(task.predictions, span);
        const [episode] = span.isOver ? [] : track.episodesAt(task, message?.speaker, span.moment);
        return { task: task.name, message, age, episode, hue: !age && task.hue(message?.label) };
      });
      show(stream.heading, tasks);
      const people = { draw: (...on) => briefLanes(track).forEach((lane) => lane.draw(...on)) };
      drawLanes(canvas, track, [levelLane(track), people], span);
    },
  };
}

export function cardOf(stream) {
  let cursor;
  const card = new Card(stream.track, (time) => {
    cursor = time < stream.span().end - 0.5 ? time : undefined;
  });
  card.timeline.canvas.onblur = () => (cursor = undefined);
  const [top, bottom] = [h("header.row"), h("dl.health")];
  const showHeader = view(top, header);
  const showHint = view(card.notices, (hint) => [hint && problem(hint)]);
  const showHealth = view(bottom, ({ rate_hz, delay_s, dropped_frames } = {}, isOver) => [
    rate_hz != null && fact("Rate", `${rate_hz / 1000} kHz`),
    delay_s != null && !isOver && fact("Delay", `${Math.round(delay_s * 1000)} ms`),
    dropped_frames != null && fact("Dropped", `${dropped_frames} frames`),
  ]);
  return {
    stream,
    element: h("article.card.parts", top, card.element, bottom),
    draw() {
      showHeader(stream.heading);
      showHint(stream.heading.hint);
      showHealth(stream.status, stream.isOver);
      card.draw(stream.span(cursor));
    },
  };
}

function chip({ state, since, clipping }) {
  const [tone, words] = clipping ? ["bad", "⚠ Clipping"] : (STATES[state] ?? ["calm", state]);
  return h(`span.chip.${tone}`, [words, since].filter(Boolean).join(" · "));
}

function header(heading) {
  const { name, level_db, baseline } = heading;
  const decibels = h("span", level_db == null ? "–" : `${fixed(level_db, 0)} dB`);
  return [
    h("div.title", h("h2", name), chip(heading)),
    h("div.level", "Level", bar(levelShare(level_db)), decibels),
    h("dl.baseline", fact("Baseline", baseline)),
  ];
}

function brief({ task, message, age, episode, hue }) {
  if (!message) return h("span.brief", h("small", `${spaced(task)}: no speech`));
  const arousal = message.values?.arousal != null && `arousal ${number(message.values.arousal)}`;
  const notes = [message.speaker, age || (episode ? `▸ ${spaced(episode)}` : arousal)];
  const word = tinted(h("b", headline(message)), hue);
  return h(
    age ? "span.brief.old" : "span.brief",
    word,
    h("small", notes.filter(Boolean).join(" · ")),
  );
}
