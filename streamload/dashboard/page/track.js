// What is known of one run of a stream, or of one file, in order of time.

import { constants } from "./server.js";

export const HOP_S = 0.5;
const QUIETEST_DB = -70;
const JUMP_S = 0.3; // a stream that falls this far behind the clock was held up
const HUES = 8;
const RANGES = { arousal: [-1, 1], valence: [-1, 1] }; // beside labels; ratings have their own scale

export const levelShare = (db) => Math.min(1, Math.max(0, 1 - (db ?? QUIETEST_DB) / QUIETEST_DB));
export const hueOf = (labels, label) =>
  labels.includes(label) ? `--hue-${labels.indexOf(label) % HUES}` : null;

/** In the model's order, but for levels of load, which go from low to high. */
export function labelsOf(probabilities) {
  const labels = Object.keys(probabilities ?? {});
  const rank = (label) => constants.levels.indexOf(label.toLowerCase().replaceAll("_", " "));
  return labels.some((label) => rank(label) < 0)
    ? labels
    : labels.sort((a, b) => rank(a) - rank(b));
}

/** Things with a `time`, searched by bisection so that a long file draws as fast as a short one. */
export class Series {
  items = [];

  add(item) {
    this.items.length = this.#countUpTo(item.time); // a clock that steps back takes its future along
    this.items.push(item);
  }

  at(time) {
    return this.items[this.#countUpTo(time) - 1];
  }

  between(start, end) {
    return this.items.slice(this.#countUpTo(start), this.#countUpTo(end));
  }

  forgetBefore(time) {
    this.items.splice(0, this.#countUpTo(time));
  }

  #countUpTo(time) {
    let [low, high] = [0, this.items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.items[middle].time <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** When each second of the audio was captured. A pause stops the audio, but not the time. */
class AudioClock {
  #parts = []; // each reaches from the `end_s` of the one before to its own

  observe({ time, end_s }) {
    const [last, offset] = [this.#parts.at(-1), time - end_s];
    if (end_s <= last?.end_s) return;
    if (offset < last?.offset + JUMP_S) Object.assign(last, { end_s, offset });
    else this.#parts.push({ end_s, offset });
  }

  stopAt(time) {
    const last = this.#parts.at(-1);
    if (last && !last.isStopped)
      Object.assign(last, { end_s: time - last.offset, isStopped: true });
  }

  /** The [start, end] times of a span of audio: one pair, or more if pauses fell within it. */
  times({ start_s, end_s }) {
    return this.#parts.flatMap((part, index) => {
      const from_s = Math.max(start_s, this.#parts[index - 1]?.end_s ?? 0);
      const to_s = Math.min(end_s ?? Infinity, part.end_s);
      return from_s < to_s ? [[from_s + part.offset, to_s + part.offset]] : [];
    });
  }
}

/** What one model has said. `people` holds each speaker's utterances and episodes, by name. */
class Task {
  predictions = new Series();
  people = new Map();
  ranges = new Map();

  constructor(name, labels) {
    Object.assign(this, { name, labels });
  }

  hue(label) {
    return hueOf(this.labels, label);
  }

  add(message) {
    const { type, name, speaker = null } = message;
    if (!this.people.has(speaker)) this.people.set(speaker, { utterances: [], episodes: [] });
    const person = this.people.get(speaker);
    if (type === "prediction") this.predictions.add(message);
    else if (type === "utterance") person.utterances.push(message);
    else {
      const others = person.episodes.filter((old) => old.name !== name || old.phase === "end");
      Object.assign(person, { episodes: [...others, message], hasEpisodes: true });
    }
    for (const [key, value] of Object.entries(message.values ?? {})) {
      const [low, high] = this.ranges.get(key) ?? [0, 0];
      const grown = [Math.min(low, value), Math.max(high, value)];
      this.ranges.set(key, (message.probabilities && RANGES[key]) ?? grown);
    }
  }

  forgetBefore(time) {
    this.predictions.forgetBefore(time);
    for (const person of this.people.values()) {
      person.utterances = person.utterances.filter((each) => each.time > time);
      person.episodes = person.episodes.filter((each) => each.time > time || each.phase !== "end");
    }
  }
}

export class Track {
  clock = new AudioClock();
  levels = new Series();
  prosody = new Series();
  tasks = new Map();

  /** Markers belong to no one stream, so live tracks share theirs. A file has none. */
  constructor(markers) {
    this.markers = markers;
  }

  add(message) {
    const { type, time, state } = message;
    if (type === "levels") this.#addLevels(message);
    else if (type === "status") {
      this.levels.add({ time, db: message.level_db, state });
      if (state === "paused") this.clock.stopAt(time);
    } else if (type === "episode") this.#task(message).add(message);
    else if (["prosody", "prediction", "utterance"].includes(type)) {
      this.clock.observe(message);
      (type === "prosody" ? this.prosody : this.#task(message)).add(message);
    }
  }

  forgetBefore(time) {
    for (const each of [this.levels, this.prosody, ...this.tasks.values()]) each.forgetBefore(time);
  }

  /** The names of the episodes that someone is in at `time`. */
  episodesAt(task, speaker, time) {
    const isUnderWay = (episode) => {
      const times = this.clock.times(episode).flat();
      return times[0] <= time && (episode.phase !== "end" || time <= times.at(-1));
    };
    const { episodes = [] } = task.people.get(speaker ?? null) ?? {};
    return episodes.filter(isUnderWay).map((episode) => episode.name);
  }

  #addLevels({ start_s, end_s, levels_db }) {
    const length_s = (end_s - start_s) / levels_db.length;
    levels_db.forEach((db, index) => {
      this.levels.add({ time: start_s + (index + 0.5) * length_s, db });
    });
  }

  /** A model with other labels starts the task afresh. */
  #task({ task: name, probabilities }) {
    const labels = labelsOf(probabilities);
    const known = this.tasks.get(name);
    if (known && !known.labels.length) known.labels = labels;
    if (!known || (labels.length && String(known.labels) !== String(labels))) {
      this.tasks.set(name, new Task(name, labels));
    }
    return this.tasks.get(name);
  }
}

/** Split messages that come every `step_s` wherever one is missing, or the speaker changes. */
export function runs(messages, step_s = HOP_S) {
  const found = [];
  messages.forEach((message, index) => {
    const last = messages[index - 1];
    const follows = message.time - last?.time <= 1.5 * step_s && message.speaker === last.speaker;
    if (!follows) found.push([]);
    found.at(-1).push(message);
  });
  return found;
}
