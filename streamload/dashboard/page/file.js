// The File view: a recording's timeline, following its playback.

import { Card } from "./card.js";
import { byId, h, minutes, percent, view } from "./dom.js";
import { problem, upload } from "./server.js";
import { Track } from "./track.js";

const WIDEST_S = 60;
let shown;

class Analysis {
  #track = new Track();
  #audio = h("audio");
  #abort = new AbortController();
  #results = [];
  #length_s = 0;
  #scored_s = 0;
  #playhead_s = 0;
  #state = "Reading";

  constructor(file) {
    this.file = file;
    const player = h("div", this.#audio);
    this.card = new Card(this.#track, { player, onSeek: (share) => this.#seek(share) });
    this.showHeader = view(this.card.header, (state) => this.#header(state));
    Object.assign(this.#audio, { controls: true, src: URL.createObjectURL(file) });
    this.#audio.onerror = () => {
      player.replaceChildren(
        h("p", "This browser cannot play the file. Click the timeline to move."),
      );
    };
  }

  async run(speaker) {
    try {
      for await (const line of upload("analyse", { speaker }, this.file, this.#abort.signal)) {
        this.#take(line);
      }
      this.#state = null;
    } catch (error) {
      if (this.#abort.signal.aborted) return;
      this.#state = "Stopped";
      this.#notice(`cannot analyse ${this.file.name}: ${error.message}`);
      if (!this.#length_s) this.card.element.remove();
    }
  }

  close() {
    this.#abort.abort();
    URL.revokeObjectURL(this.#audio.src);
  }

  draw() {
    this.showHeader(this.#state, this.#results.length);
    this.card.draw(this.#span());
  }

  #take(line) {
    this.#track.add(line);
    if (line.type === "warning") this.#notice(line.text);
    else if (line.type === "levels") this.#length_s = line.end_s;
    else if (line.type === "result") this.#results.push(line);
    else this.#scored_s = Math.max(this.#scored_s, line.end_s);
    this.#state = this.#results.length
      ? `Analysing ${percent(this.#scored_s / this.#length_s)}`
      : `Reading ${minutes(this.#length_s)}`;
  }

  #notice(text) {
    byId("file-notices").append(problem(text));
  }

  #header(state) {
    const results = this.#results.map(({ task, label, state, probabilities }) => {
      const text = label ? `${label} ${percent(probabilities[label])}` : state.replace("_", " ");
      return h("div", h("dt", `${task}, whole file`), h("dd", text));
    });
    const chip = h("span.chip.calm", state ?? minutes(this.#length_s));
    return [h("h2", this.file.name), chip, h("dl.health", results)];
  }

  #span() {
    const playhead = this.#audio.error ? this.#playhead_s : this.#audio.currentTime;
    const width_s = Math.min(this.#length_s, WIDEST_S) || 1;
    const start = Math.max(0, Math.min(playhead - width_s / 2, this.#length_s - width_s));
    return { start, end: start + width_s, playhead };
  }

  #seek(share) {
    const { start, end } = this.#span();
    this.#audio.currentTime = this.#playhead_s = start + share * (end - start);
  }
}

export function analyse(file) {
  if (!file) return;
  location.hash = "file";
  shown?.close();
  shown = new Analysis(file);
  byId("file-notices").replaceChildren();
  byId("analysis").replaceChildren(shown.card.element);
  shown.run(byId("baseline").value);
}

export const draw = () => shown?.draw();

export function start() {
  byId("baseline").onchange = () => analyse(shown?.file);
  byId("recording").onchange = ({ target }) => {
    analyse(target.files[0]);
    target.value = ""; // so that the same file can be chosen again
  };
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    analyse(event.dataTransfer.files[0]);
  };
}
