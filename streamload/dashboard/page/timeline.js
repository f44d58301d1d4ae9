// Lanes on one axis of time, with their names and readings, and a cursor for mouse and keys.
//
// A span has the `start` and `end` on show, the `moment` to read, and an `axis`. That gives the
// `origin` of its ticks, their `text`, and the `first` and `last` times that the cursor can reach.

import { blank, box, extent, widthOf, write } from "./canvas.js";
import { bar, h, having, styled, tinted, view } from "./dom.js";
import { ROW } from "./lanes.js";
import { momentOf } from "./verdict.js";

const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600];
const STEPS_S = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -Infinity,
  End: Infinity,
};

export class Timeline {
  canvas = having(h("canvas"), { role: "slider", tabIndex: 0 });
  #names = h("div.names");
  #readings = h("div.readings");
  #showNames = view(this.#names, (lanes) => lanes.map(name));
  #showReadings = view(this.#readings, (readings) => readings.map(reading));
  #span;
  element = h("div.chart", this.#names, h("div.lanes", this.canvas), this.#readings);

  /** `seek` is given the time that the user moves to. */
  constructor(track, label, seek) {
    this.track = track;
    this.canvas.ariaLabel = label;
    // A key can repeat before the next drawing, so the span learns of the move at once.
    const move = (time) => seek((this.#span.moment = within(this.#span.axis, time)));
    this.canvas.onclick = ({ offsetX }) => {
      const { start, end } = this.#span;
      move(start + (offsetX / this.canvas.clientWidth) * (end - start));
    };
    this.canvas.onkeydown = (event) => {
      if (!(event.key in STEPS_S) || event.altKey) return;
      event.preventDefault();
      move(within(this.#span.axis, this.#span.moment) + STEPS_S[event.key]);
    };
  }

  draw(lanes, span) {
    styled(this.element, { lanes: lanes.length });
    this.#showNames(lanes.map(({ name, style }) => ({ name, style })));
    this.#showReadings(
      lanes.map(({ task, reading }) => {
        const { message, age } = task ? momentOf(task.predictions, span) : {};
        return { ...reading?.(message), isOld: Boolean(age) };
      }),
    );
    const sheet = drawLanes(this.canvas, this.track, lanes, span);
    drawAxis(sheet, span, lanes.length * ROW);
    if (span.hasCursor) box(sheet, "--ink", sheet.x(span.moment) - 1, 0, 2, lanes.length * ROW, 1);
    this.describe(span);
  }

  /** Keep the keys and a screen reader up to date, which is all that a still picture needs. */
  describe(span) {
    const { origin, first, last, text } = (this.#span = span).axis;
    const [min, max, now] = [first, last, within(span.axis, span.moment)].map((time) =>
      Math.round(time - origin),
    );
    const values = { ariaValueMin: min, ariaValueMax: max, ariaValueNow: now };
    having(this.canvas, values, { ariaValueText: text(now) });
  }
}

export function drawLanes(canvas, track, lanes, span) {
  const sheet = blank(canvas, span);
  // From the bottom up, since the markers' lines cross the lanes below them.
  [...lanes.entries()].reverse().forEach(([index, lane]) => {
    sheet.pen.save();
    sheet.pen.translate(0, index * ROW);
    lane.draw(sheet, span);
    sheet.pen.restore();
  });
  drawPauses(sheet, track.levels, span, lanes.length * ROW);
  return sheet;
}

const within = ({ first, last }, time) => Math.max(first, Math.min(time, last));
const name = ({ name, style = "div" }) => having(h(style, name), { title: name });

function reading({ text, hue, share, isChosen, isOld }) {
  const row = h(isChosen && !isOld ? "div.chosen" : "div", hue && bar(share), h("span", text));
  return tinted(row, isOld ? "--soft" : hue);
}

function drawPauses(sheet, statuses, span, bottom) {
  const shown = statuses.between(span.start - 2, span.end);
  shown.forEach(({ time, state }, index) => {
    if (state !== "paused" || shown[index - 1]?.state === "paused") return;
    const resumed = shown.slice(index).find((later) => later.state !== "paused");
    const [left, width] = extent(sheet, [time, resumed?.time ?? span.end]) ?? [0, 0];
    box(sheet, "--soft", left, 0, width, bottom, 0, 0.12);
    write(sheet, "--soft", "paused", left + 6, Math.min(1.5 * ROW, bottom / 2), width - 8);
  });
}

function drawAxis(sheet, { start, end, axis }, bottom) {
  const step_s = TICKS_S.find((each) => (each / (end - start)) * sheet.width > 60) ?? 7200;
  const first = Math.ceil((start - axis.origin) / step_s - 1e-6) * step_s;
  for (let at = first; at <= end - axis.origin; at += step_s) {
    const [x, text] = [sheet.x(axis.origin + at), axis.text(at)];
    const width = widthOf(sheet, text);
    box(sheet, "--soft", Math.round(x), 0, 1, bottom, 0, 0.14);
    const left = Math.max(0, Math.min(x - width / 2, sheet.width - width));
    write(sheet, "--soft", text, left, bottom + 12);
  }
}
