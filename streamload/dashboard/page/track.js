// What is known of one stream or file, in order of time.

export const HOP_S = 0.5;
const QUIETEST_DB = -70;

export const levelShare = (db) => Math.min(1, Math.max(0, 1 - (db ?? QUIETEST_DB) / QUIETEST_DB));

/** The most probable label and its probability. */
export function leader(probabilities) {
  return Object.entries(probabilities).reduce((best, each) => (each[1] > best[1] ? each : best));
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

  /** The newest item stays, however old. */
  forgetBefore(time) {
    this.items.splice(0, this.#countUpTo(time) - 1);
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

export class Track {
  levels = new Series();
  prosody = new Series();
  tasks = new Map();

  /** Markers belong to no one stream, so live tracks share theirs. */
  constructor(markers = new Series()) {
    this.markers = markers;
  }

  add(message) {
    const { type, time } = message;
    if (type === "prosody") this.prosody.add(message);
    else if (type === "status") this.levels.add({ time, db: message.level_db });
    else if (type === "levels") this.#addLevels(message);
    else if (message.probabilities) this.#task(message)[type]?.add(message);
  }

  forgetBefore(time) {
    const scored = [...this.tasks.values()].flatMap((task) => [task.prediction, task.utterance]);
    for (const series of [this.levels, this.prosody, ...scored]) {
      series.forgetBefore(time);
    }
  }

  #addLevels({ start_s, end_s, levels_db }) {
    const length_s = (end_s - start_s) / levels_db.length;
    levels_db.forEach((db, index) => {
      this.levels.add({ time: start_s + (index + 0.5) * length_s, db });
    });
  }

  /** A model with other labels starts the task afresh. */
  #task({ task: name, probabilities }) {
    const labels = Object.keys(probabilities);
    if (String(this.tasks.get(name)?.labels) !== String(labels)) {
      this.tasks.set(name, { name, labels, prediction: new Series(), utterance: new Series() });
    }
    return this.tasks.get(name);
  }
}

/** Split messages that come every `step_s` wherever one is missing. */
export function runs(messages, step_s = HOP_S) {
  const found = [];
  messages.forEach((message, index) => {
    if (!index || message.time - messages[index - 1].time > 1.5 * step_s) found.push([]);
    found.at(-1).push(message);
  });
  return found;
}
