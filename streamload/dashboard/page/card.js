// One stream or file in full: each task's verdict beside the timeline, the members, the prosody.

import { blank, box, curve } from "./canvas.js";
import { arrange, h, view } from "./dom.js";
import { allLanes } from "./lanes.js";
import { Timeline } from "./timeline.js";
import { runs } from "./track.js";
import { momentOf, taskPanel } from "./verdict.js";
import { fixed } from "./words.js";

const MEASURES = [
  { key: "pitch_hz", title: "Pitch", unit: "Hz", digits: 0 },
  { key: "pitch_range_st", title: "Pitch range", unit: "semitones", digits: 1 },
  { key: "loudness_db", title: "Loudness", unit: "dB", digits: 0 },
  { key: "syllables_per_s", title: "Pace", unit: "syllables/s", digits: 1 },
  { key: "pause_ratio", title: "Pauses", unit: "% of the time", digits: 0, scale: 100 },
];

export class Card {
  notices = h("div.notices"); // under the timeline, which must not move as they come and go
  #verdicts = h("div.verdicts");
  #members = h("div.parts");
  #tiles = MEASURES.map(tile);
  #prosody = h("div.prosody", ...this.#tiles.map((each) => each.element));
  #silence = h("section.now", h("p", "No speech yet"));
  #panels = [];

  constructor(track, seek) {
    this.track = track;
    this.timeline = new Timeline(track, "Timeline", seek);
    const main = h("div.main", this.#verdicts, this.timeline.element);
    this.element = h("div.parts", main, this.notices, this.#prosody, this.#members);
  }

  draw(span) {
    const { track } = this;
    const panels = (this.#panels = [...track.tasks.values()].map(
      (task) => this.#panels.find((old) => old.task === task) ?? taskPanel(track, task),
    ));
    arrange(this.#verdicts, panels.length ? panels.map((each) => each.now) : [this.#silence]);
    arrange(
      this.#members,
      panels.map((each) => each.members),
    );
    for (const panel of panels) panel.draw(span);
    this.timeline.draw(allLanes(track), span);
    const shown = track.prosody.between(span.start, span.end);
    for (const each of this.#tiles) each.draw(momentOf(track.prosody, span), shown, span);
  }
}

function tile({ key, title, unit, digits, scale = 1 }) {
  const [reading, canvas] = [h("div"), h("canvas")];
  const show = view(reading, (value, speaker, age) => [
    h("h3", [title, age || speaker].filter(Boolean).join(" · ")),
    h(
      age ? "p.old" : "p",
      h("b", fixed(value == null ? null : value * scale, digits)),
      h("small", ` ${unit}`),
    ),
  ]);
  return {
    element: h("div", reading, canvas),
    draw({ message, age }, shown, span) {
      show(message?.[key], message?.speaker, age);
      drawSparkline(blank(canvas, span), shown, key, age ? "--soft" : "--accent");
    },
  };
}

function drawSparkline(sheet, messages, key, hue) {
  const measured = messages.filter((message) => message[key] != null);
  const values = measured.map((message) => message[key]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const middle = (low + high) / 2;
  const range = Math.max(high - low, Math.abs(middle) / 5) || 1; // a steady value should look steady
  const share = (message) => 0.5 + (message[key] - middle) / range;
  const y = (message) => sheet.height - 5 - share(message) * (sheet.height - 7);
  box(sheet, "--line", 0, sheet.height - 1, sheet.width, 1);
  for (const run of runs(measured)) curve(sheet, hue, run, y, sheet.height, 0.12);
}
