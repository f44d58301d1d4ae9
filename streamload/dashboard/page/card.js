// One stream or file: each task's verdict, timeline and members, then the prosody.

import { bar, h, percent, styled, view } from "./dom.js";
import { drawSparkline, drawTimeline, hue } from "./timeline.js";
import { leader } from "./track.js";

const CURRENT_S = 2; // an older prediction is shown as the last one heard
const MEASURES = [
  { key: "pitch_hz", title: "Pitch", unit: "Hz", digits: 0 },
  { key: "pitch_range_st", title: "Pitch range", unit: "semitones", digits: 1 },
  { key: "loudness_db", title: "Loudness", unit: "dB", digits: 0 },
  { key: "syllables_per_s", title: "Pace", unit: "syllables/s", digits: 1 },
  { key: "pause_ratio", title: "Pauses", unit: "% of the time", digits: 0, scale: 100 },
];

export class Card {
  header = h("header.row");
  #tasks = h("div.tasks");
  #prosody = h("div.prosody");
  #panels = new Map();
  #tiles = MEASURES.map(tile);

  /** `onSeek` is given the share of a timeline's width at which it was clicked. */
  constructor(track, { player, onSeek } = {}) {
    Object.assign(this, { track, onSeek });
    this.element = h("article.card", this.header, player, this.#tasks, this.#prosody);
  }

  draw(span) {
    const moment = span.playhead ?? span.end;
    for (const task of this.track.tasks.values()) this.#panelOf(task).draw(span, moment);
    const { prosody } = this.track;
    if (!prosody.items.length) return;
    if (!this.#prosody.firstChild) this.#prosody.append(...this.#tiles.map((each) => each.element));
    const shown = prosody.between(span.start, span.end);
    for (const each of this.#tiles) each.draw(prosody.at(moment), shown, span);
  }

  #panelOf(task) {
    const old = this.#panels.get(task.name);
    if (old?.task === task) return old;
    const fresh = panel(this.track, task, this.onSeek);
    if (old) old.element.replaceWith(fresh.element);
    else this.#tasks.append(fresh.element);
    this.#panels.set(task.name, fresh);
    return fresh;
  }
}

function panel(track, task, onSeek) {
  const [now, shares, members] = [h("div.now"), h("div.shares"), h("div.members")];
  const canvas = h(onSeek ? "canvas.seekable" : "canvas");
  canvas.role = "img";
  canvas.ariaLabel = `The probability of each ${task.name} label over time`;
  canvas.onclick = (event) => onSeek?.(event.offsetX / canvas.clientWidth);
  const lanes = task.labels.map((label) => Object.assign(h("div", label), { title: label }));
  const names = h("div.names", h("small", "level"), h("small", "utterances"), lanes);
  const chart = styled(h("div.chart", names, canvas, shares), { labels: task.labels.length });
  const views = [
    view(now, (prediction, isCurrent) => verdict(task, prediction, isCurrent)),
    view(shares, (prediction) => task.labels.map((label) => share(task, prediction, label))),
    view(members, (prediction) => opinions(task, prediction)),
  ];
  return {
    task,
    element: h("section.task", now, chart, members),
    draw(span, moment) {
      const prediction = task.prediction.at(moment);
      for (const show of views) show(prediction, moment - prediction?.time < CURRENT_S);
      drawTimeline(canvas, track, task, span);
    },
  };
}

const tinted = (element, task, label) =>
  styled(element, { hue: `var(${hue(task.labels, label)})` });

function verdict(task, prediction, isCurrent) {
  const title = h("h3", task.name.replaceAll("_", " "));
  if (!prediction) return [h("div", title, h("p.verdict", "–"), h("p", "No speech up to here"))];
  const { label, state, probabilities, cluster, selected_features, model } = prediction;
  const [top, probability] = leader(probabilities);
  const word = h("p.verdict", label ?? state);
  const detail = label ? percent(probabilities[label]) : `leans ${top}, ${percent(probability)}`;
  return [
    h(
      "div",
      title,
      label && isCurrent ? tinted(word, task, label) : word,
      h("p", isCurrent ? detail : `${detail}, when last heard`),
    ),
    cluster != null &&
      h(
        "div",
        h("h3", "k-means state"),
        h("p.cluster", `State ${cluster}`),
        h("small", "and its selected features"),
        h(
          "div.features",
          selected_features.map((name) => h("code", name)),
        ),
      ),
    h("small", model),
  ];
}

function share(task, prediction, label) {
  const probability = prediction?.probabilities[label];
  const text = prediction ? percent(probability) : "–";
  const row = h(label === prediction?.label ? "div.chosen" : "div", bar(probability ?? 0), text);
  return tinted(row, task, label);
}

function opinions(task, prediction) {
  if (!prediction?.members) return [];
  const items = Object.entries(prediction.members).map(([name, probabilities]) => {
    const [label, probability] = leader(probabilities);
    const sureness = h("small.sureness", bar(probability), percent(probability));
    const item = h("li", h("small", name), h("b", label), sureness);
    const all = Object.entries(probabilities).map(([each, own]) => `${each} ${percent(own)}`);
    item.title = [name, ...all].join("\n");
    return tinted(item, task, label);
  });
  return [h("h3", "What each member says"), h("ul", items)];
}

function tile({ key, title, unit, digits, scale = 1 }) {
  const [reading, canvas] = [h("div"), h("canvas")];
  const show = view(reading, (value) => [
    h("b", value == null ? "–" : (value * scale).toFixed(digits).replace("-", "−")),
    h("small", ` ${unit}`),
  ]);
  return {
    element: h("div", h("h3", title), reading, canvas),
    draw(current, shown, span) {
      show(current?.[key]);
      drawSparkline(canvas, shown, key, span);
    },
  };
}
