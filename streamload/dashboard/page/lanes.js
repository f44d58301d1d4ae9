// The rows of a timeline. Each label has a lane of its own, so position says all that colour does.
//
// A lane has a `name`, draws itself with its top at 0, and may give a `reading` of its `task`'s
// prediction.

import { box, colour, curve, extent, widthOf, write } from "./canvas.js";
import { HOP_S, levelShare, runs } from "./track.js";
import { headline, number, percent, spaced } from "./words.js";

export const ROW = 28;
const [TOP, BOTTOM] = [2, ROW - 2];
const STATUS_S = 1.5; // statuses come at least this often

export function allLanes(track) {
  const tasks = [...track.tasks.values()].flatMap((task) => [
    track.tasks.size > 1 && { name: spaced(task.name), style: "h3", draw() {} },
    ...[...task.people].flatMap(([speaker, person]) => [
      personLane(track, task, speaker),
      person.hasEpisodes && episodeLane(track, task, person),
    ]),
    ...[...task.ranges.keys()].map((name) => valueLane(task, name)),
    ...task.labels.map((label) => labelLane(task, label)),
  ]);
  return [track.markers && markerLane(track), levelLane(track), ...tasks].filter(Boolean);
}

/** Enough to see who spoke when, and how, by the first task. */
export function briefLanes(track) {
  const [task] = track.tasks.values();
  return [...(task?.people.keys() ?? [])].map((speaker) => personLane(track, task, speaker));
}

export function levelLane(track) {
  const reach = ({ db }) => Math.max(0.5, (levelShare(db) * (BOTTOM - TOP)) / 2);
  const draw = ({ pen, x }, { start, end }) => {
    pen.fillStyle = colour("--soft");
    pen.globalAlpha = 0.35;
    for (const run of runs(track.levels.between(start - STATUS_S, end + STATUS_S), STATUS_S)) {
      pen.beginPath();
      for (const level of run) pen.lineTo(x(level.time), ROW / 2 - reach(level));
      for (const level of run.reverse()) pen.lineTo(x(level.time), ROW / 2 + reach(level));
      pen.fill();
    }
  };
  return { name: "level", style: "small", draw };
}

/** Markers too close for a flag each share one, which gives their numbers in the list. */
function markerLane({ markers }) {
  const draw = (sheet, { start, end }) => {
    const flags = [];
    const title = ({ first, last }) => [...new Set([first.number, last.number])].join("–");
    const least = (flag) => widthOf(sheet, title(flag)) + 14;
    for (const marker of markers.between(start, end)) {
      const [flag, left] = [flags.at(-1), sheet.x(marker.time)];
      box(sheet, "--ink", left, 5, 1, sheet.height - ROW);
      if (flag && left < flag.left + least(flag)) flag.last = marker;
      else flags.push({ left, first: marker, last: marker });
    }
    flags.forEach((flag, index) => {
      const room = (flags[index + 1]?.left ?? sheet.width) - flag.left - 14;
      const isNamed = flag.first === flag.last && room > 50;
      const text = isNamed ? `${title(flag)}  ${flag.first.text}` : title(flag);
      const width = Math.min(widthOf(sheet, text), isNamed ? room : Infinity);
      box(sheet, "--ink", flag.left, 5, width + 12, 18, 3);
      write(sheet, "--panel", text, flag.left + 6, 14.5, width);
    });
  };
  return { name: "markers", style: "small", draw };
}

/** Speech whose utterance has not ended yet is a thin line. */
function personLane(track, task, speaker) {
  const { utterances } = task.people.get(speaker);
  const draw = (sheet, span) => {
    const done_s = utterances.at(-1)?.end_s ?? 0;
    const isOpen = (each) => (each.speaker ?? null) === speaker && each.end_s > done_s + HOP_S;
    for (const each of shown(task, span).filter(isOpen)) {
      const [left, width] = extent(sheet, [each.time - HOP_S, each.time]) ?? [0, 0];
      box(sheet, task.hue(each.label) ?? "--line", left, ROW / 2 - 3, width + 0.5, 6);
    }
    for (const each of utterances) {
      pill(sheet, track.clock.times(each), task.hue(each.label), headline(each), 4, ROW - 8);
    }
  };
  const name = speaker ?? (task.people.size > 1 ? "unknown" : "utterances");
  return { name, style: speaker ? "b" : "small", draw };
}

/** An episode of a label and one of a value can overlap, so each kind has half of the lane. */
function episodeLane(track, task, { episodes }) {
  const draw = (sheet) => {
    for (const each of episodes) {
      const hue = task.hue(each.name);
      const times = track.clock.times(each);
      pill(sheet, times, hue ?? "--accent", spaced(each.name), hue ? 0 : ROW / 2, ROW / 2 - 1);
    }
  };
  return { name: "episodes", style: "small", draw };
}

function valueLane(task, name) {
  const [low, high] = task.ranges.get(name);
  const y = (value) => BOTTOM - ((value - low) / (high - low || 1)) * (BOTTOM - TOP);
  return {
    name: spaced(name),
    draw: curves(task, "--accent", (message) => message.values?.[name], y),
    reading(prediction) {
      return { text: number(prediction?.values?.[name]) };
    },
    task,
  };
}

function labelLane(task, label) {
  const [hue, y] = [task.hue(label), (share) => BOTTOM - 0.5 - share * (BOTTOM - TOP - 1)];
  return {
    name: label,
    draw: curves(task, hue, (message) => message.probabilities?.[label], y),
    reading(prediction) {
      const share = prediction?.probabilities?.[label];
      const text = share == null ? "–" : percent(share);
      return { text, hue, share: share ?? 0, isChosen: label === prediction?.label };
    },
    task,
  };
}

const shown = (task, { start, end }) => task.predictions.between(start - HOP_S, end + HOP_S);

function curves(task, hue, valueOf, y) {
  return (sheet, span) => {
    box(sheet, "--well", 0, TOP, sheet.width, BOTTOM - TOP, 4);
    box(sheet, "--line", 0, Math.round(y(0)) - 0.5, sheet.width, 1);
    for (const run of runs(shown(task, span).filter((each) => valueOf(each) != null))) {
      curve(sheet, hue, run, (each) => y(valueOf(each)), y(0));
    }
  };
}

function pill(sheet, times, hue, text, top, height) {
  for (const [left, width] of times.map((each) => extent(sheet, each)).filter(Boolean)) {
    const opacity = !hue ? 0.14 : width < 30 ? 0.8 : 0.32; // too narrow for words, so stronger
    box(sheet, hue ?? "--soft", left, top, Math.max(1, width - 1), height, 4, opacity);
    write(sheet, hue ? "--ink" : "--soft", text, left + 5, top + height / 2 + 0.5, width - 8);
  }
}
