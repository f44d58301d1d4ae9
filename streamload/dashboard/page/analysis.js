// One analysed recording: its result, the whole of it at a glance, and a card that follows playback.

import { colour } from "./canvas.js";
import { Card } from "./card.js";
import { bar, fact, h, having, styled, tinted, view } from "./dom.js";
import { briefLanes, levelLane } from "./lanes.js";
import { lines, request, upload } from "./server.js";
import { Timeline } from "./timeline.js";
import { hueOf, labelsOf, Track } from "./track.js";
import { verdict } from "./verdict.js";
import { headline, minutes, number, percent, spaced } from "./words.js";

const WIDEST_S = 60;

/** The streams of a file's channels, `file-1` and so on, are shown as its people. */
function asPerson(message) {
  const [, channel] = message.stream?.split("-") ?? [];
  return channel ? { ...message, speaker: `channel ${channel}` } : message;
}

/** `summary` is the server's, and has an `id` once the server keeps the result. */
export class Analysis {
  track = null; // only the one on show needs its timeline
  abort = new AbortController();

  constructor(summary, file) {
    Object.assign(this, { file, state: summary.id ? "" : "Waiting" });
    this.summary = { results: [], warnings: [], ...summary };
  }

  async run() {
    const { name, speaker, voices } = this.summary;
    this.track ??= new Track();
    this.state = "Reading";
    const query = { name, speaker, voices };
    for await (const line of upload("analyses", query, [this.file], this.abort.signal)) {
      this.track?.add(asPerson(line));
      if (line.type === "summary") this.summary = line;
      if (line.type === "levels") this.state = `Reading ${minutes(line.end_s)}`;
      else if (line.end_s) this.state = `Analysing ${percent(line.end_s / this.summary.length_s)}`;
    }
    this.state = "";
  }

  async load() {
    const track = (this.track = new Track());
    if (!this.summary.id) return;
    const response = await request(`analyses/${this.summary.id}`);
    for await (const line of lines(response)) track.add(asPerson(line));
  }
}

export function resultInBrief(result) {
  const { speaker, label, probabilities } = asPerson(result);
  const parts = [
    speaker && `${speaker}:`,
    headline(result),
    label && percent(probabilities[label]),
  ];
  return parts.filter(Boolean).join(" ");
}

export const baselinesOf = (results) =>
  [...new Set(results.map((each) => each.baseline).filter(Boolean))].join(", ") || "none";

export function cardOf(analysis) {
  const { track, file } = analysis;
  const audio = having(h("audio"), { controls: true, ariaLabel: "Playback" });
  const canPlay = () => file && !audio.error;
  let position_s; // set once the user moves or plays, and used if there is no player
  const seek = (time) => (audio.currentTime = position_s = time);
  audio.onplay = audio.onseeking = () => (position_s = audio.currentTime);
  const card = new Card(track, seek);
  const whole = new Timeline(track, "The whole recording", seek);
  const [results, player, shares] = [h("div.results"), h("div", audio), h("ul.legend")];
  const overview = h("section.whole", h("h3", "The whole recording"), whole.element, shares);
  const element = h("div.parts", results, overview, player, card.element);
  whole.canvas.after(h("div.window"));

  const silent = (why) => player.replaceChildren(h("p", `${why} The timeline still moves.`));
  audio.onerror = () => silent("This browser cannot play the file.");
  if (file) audio.src = URL.createObjectURL(file);
  else silent("The sound was not kept, so it cannot be played.");
  element.onkeydown = (event) => {
    if (event.key !== " " || event.target.role !== "slider" || !canPlay()) return;
    event.preventDefault();
    if (audio.paused) audio.play();
    else audio.pause();
  };

  const showResults = view(results, summed);
  // Hours of levels are too many to draw in every frame, so this waits for a change.
  const showWhole = view(shares, (length_s) => {
    whole.draw([levelLane(track), ...briefLanes(track)], spanOf(length_s, 0, length_s, false));
    return legend(track);
  });
  return {
    analysis,
    element,
    pause: () => audio.pause(),
    close() {
      audio.pause();
      URL.revokeObjectURL(audio.src);
    },
    draw() {
      const length_s = analysis.summary.length_s || track.levels.items.at(-1)?.time || 1;
      const [task] = track.tasks.values();
      const first_s = task?.predictions.items[0]?.time ?? 0; // a file opens on its first speech
      const moment =
        position_s === undefined ? first_s : canPlay() ? audio.currentTime : position_s;
      const span = spanOf(length_s, moment, WIDEST_S, true);
      showResults(analysis.summary);
      card.draw(span);
      overview.hidden = length_s <= WIDEST_S;
      if (overview.hidden) return;
      const counts = [track.levels, track.prosody].map(({ items }) => items.length);
      showWhole(length_s, counts, analysis.state, whole.canvas.clientWidth, colour("--ink"));
      whole.describe(spanOf(length_s, span.moment, length_s));
      styled(overview, { start: span.start / length_s, end: span.end / length_s });
    },
  };
}

function spanOf(length_s, moment, widest_s, hasCursor) {
  const width_s = Math.min(length_s, widest_s);
  const start = Math.max(0, Math.min(moment - width_s / 2, length_s - width_s));
  const axis = { origin: 0, first: 0, last: length_s, text: minutes };
  return { start, end: start + width_s, moment, hasCursor, axis };
}

function summed({ results, length_s, speech_s }) {
  if (!results.length) return [];
  const speech = `${minutes(speech_s)} (${percent(speech_s / length_s)})`;
  const facts = [fact("Length", minutes(length_s)), fact("Speech", speech)];
  return [...results.map(resultInFull), h("dl", facts, fact("Baseline", baselinesOf(results)))];
}

function resultInFull(result) {
  const { task, speaker, label, probabilities, values, speech_s } = asPerson(result);
  const labels = labelsOf(probabilities);
  const row = (name, ...cells) => h("li", h("span", name), cells);
  const shares = labels.map((name) =>
    tinted(
      row(name, bar(probabilities[name]), h("span", percent(probabilities[name]))),
      hueOf(labels, name),
    ),
  );
  const numbers = Object.entries(values ?? {}).map(([name, value]) =>
    fact(spaced(name), number(value)),
  );
  const whose = speaker ? `${speaker}, in ${minutes(speech_s)} of speech` : "whole file";
  const title = h("h3", `${spaced(task)} · ${whose}`);
  const words = h("div.words", title, verdict(result, hueOf(labels, label)), h("dl", numbers));
  return h("section.result", words, h("ul", shares));
}

/** How much of the speech each label was given, which is also the key to the colours. */
function legend(track) {
  const [task] = track.tasks.values();
  const totals_s = new Map();
  for (const { utterances } of task?.labels.length ? task.people.values() : []) {
    for (const { label, state, start_s, end_s } of utterances) {
      totals_s.set(label ?? state, (totals_s.get(label ?? state) ?? 0) + end_s - start_s);
    }
  }
  return [...totals_s]
    .sort((a, b) => b[1] - a[1])
    .map(([label, total_s]) => tinted(h("li", `${label} ${minutes(total_s)}`), task.hue(label)));
}
