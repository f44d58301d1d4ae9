// The canvases. Each label has a lane of its own, so position says all that colour does.

import { minutes } from "./dom.js";
import { HOP_S, levelShare, runs } from "./track.js";

const ROW = 36;
const GAP = 4;
const STATUS_S = 1.5; // statuses come at least this often
const HUES = 8;
const LONGEST_UTTERANCE_S = 30;
const theme = getComputedStyle(document.documentElement);
const colour = (name) => theme.getPropertyValue(name);

export const hue = (labels, label) => `--hue-${labels.indexOf(label) % HUES}`;

/** `span` is { start, end } in seconds, with a `playhead` for a file. */
export function drawTimeline(canvas, track, task, span) {
  const sheet = blank(canvas, span);
  const bottom = (task.labels.length + 2) * ROW;
  const speech = runs(task.prediction.between(span.start - HOP_S, span.end + HOP_S));
  task.labels.forEach((_, index) => {
    box(sheet, "--well", 0, (index + 2) * ROW + GAP / 2, sheet.width, ROW - GAP, 4);
  });
  drawAxis(sheet, span, bottom);
  drawLevels(sheet, track.levels.between(span.start - STATUS_S, span.end + STATUS_S));
  for (const utterance of task.utterance.between(span.start, span.end + LONGEST_UTTERANCE_S)) {
    drawUtterance(sheet, utterance, task.labels);
  }
  task.labels.forEach((label, index) => {
    const base = (index + 3) * ROW - GAP / 2;
    const y = (message) => base - 0.5 - message.probabilities[label] * (ROW - GAP - 1);
    for (const run of speech) drawCurve(sheet, hue(task.labels, label), run, y, base);
  });
  for (const marker of track.markers.between(span.start, span.end)) {
    drawMarker(sheet, marker, bottom);
  }
  if ("playhead" in span) box(sheet, "--ink", sheet.x(span.playhead) - 1, 0, 2, bottom, 1);
}

export function drawSparkline(canvas, messages, key, span) {
  const sheet = blank(canvas, span);
  const measured = messages.filter((message) => message[key] != null);
  const values = measured.map((message) => message[key]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const middle = (low + high) / 2;
  const range = Math.max(high - low, Math.abs(middle) / 5) || 1; // a steady value should look steady
  const share = (message) => 0.5 + (message[key] - middle) / range;
  const y = (message) => sheet.height - 5 - share(message) * (sheet.height - 7);
  box(sheet, "--line", 0, sheet.height - 1, sheet.width, 1, 0);
  for (const run of runs(measured)) drawCurve(sheet, "--accent", run, y, sheet.height, 0.12);
}

function blank(canvas, { start, end }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio; // which also clears it
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height, x: (time) => ((time - start) / (end - start)) * width };
}

function box({ pen }, fill, left, top, width, height, radius, opacity = 1) {
  pen.fillStyle = colour(fill);
  pen.globalAlpha = opacity;
  pen.beginPath();
  pen.roundRect(left, top, width, height, radius);
  pen.fill();
  pen.globalAlpha = 1;
}

function write({ pen }, fill, text, left, middle) {
  pen.fillStyle = colour(fill);
  pen.fillText(text, left, middle);
}

function drawAxis(sheet, span, bottom) {
  const length_s = span.end - span.start;
  const step_s = [1, 2, 5, 10, 20].find((each) => (each / length_s) * sheet.width > 70) ?? 30;
  const origin = "playhead" in span ? 0 : span.end;
  const first = Math.ceil((span.start - origin) / step_s) * step_s;
  for (let at = first; at <= span.end - origin; at += step_s) {
    const text = "playhead" in span ? minutes(at) : at ? `−${-at} s` : "now";
    const [x, { width }] = [sheet.x(origin + at), sheet.pen.measureText(text)];
    box(sheet, "--line", Math.round(x), 2 * ROW + GAP / 2, 1, bottom - 2 * ROW, 0);
    write(
      sheet,
      "--soft",
      text,
      Math.max(0, Math.min(x - width / 2, sheet.width - width)),
      bottom + 13,
    );
  }
}

function drawLevels({ pen, x }, levels) {
  const reach = ({ db }) => Math.max(0.5, (levelShare(db) * (ROW - GAP)) / 2);
  pen.fillStyle = colour("--soft");
  pen.globalAlpha = 0.35;
  for (const run of runs(levels, STATUS_S)) {
    pen.beginPath();
    for (const level of run) pen.lineTo(x(level.time), ROW / 2 - reach(level));
    for (const level of run.reverse()) pen.lineTo(x(level.time), ROW / 2 + reach(level));
    pen.fill();
  }
  pen.globalAlpha = 1;
}

function drawUtterance(sheet, { time, start_s, end_s, label, state }, labels) {
  const left = Math.max(0, sheet.x(time - (end_s - start_s)));
  const width = Math.min(sheet.width, sheet.x(time)) - left;
  if (width <= 0) return;
  const fill = label ? hue(labels, label) : "--soft";
  box(sheet, fill, left, ROW + 7, width, ROW - 14, 5, label ? 0.28 : 0.12);
  let text = label ?? state;
  while (text.length > 1 && sheet.pen.measureText(text).width > width - 8) {
    text = text.slice(0, -1);
  }
  write(sheet, label ? "--ink" : "--soft", text, left + 5, 1.5 * ROW + 0.5);
}

/** Each value belongs to the hop before its time. */
function drawCurve({ pen, x }, stroke, run, y, base, opacity = 0.4) {
  const left = x(run[0].time - HOP_S);
  const right = x(run.at(-1).time);
  pen.beginPath();
  pen.moveTo(left, y(run[0]));
  run.forEach((message, index) => {
    const end = (y(message) + y(run[index + 1] ?? message)) / 2;
    pen.quadraticCurveTo(x(message.time - HOP_S / 2), y(message), x(message.time), end);
  });
  pen.strokeStyle = pen.fillStyle = colour(stroke);
  pen.lineWidth = 1.5;
  pen.stroke();
  pen.lineTo(right, base);
  pen.lineTo(left, base);
  pen.globalAlpha = opacity;
  pen.fill();
  pen.globalAlpha = 1;
}

function drawMarker(sheet, { time, text }, bottom) {
  const [x, flag] = [sheet.x(time), text.slice(0, 40)];
  const width = sheet.pen.measureText(flag).width + 12;
  const left = Math.min(x, sheet.width - width);
  box(sheet, "--ink", x, 0, 1, bottom, 0);
  box(sheet, "--ink", left, 0, width, 18, 3);
  write(sheet, "--panel", flag, left + 6, 9.5);
}
