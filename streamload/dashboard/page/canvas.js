// Drawing in the theme's colours. A sheet is a cleared canvas, with `x` from time to pixels.

import { HOP_S } from "./track.js";

const theme = getComputedStyle(document.documentElement);
export const colour = (name) => theme.getPropertyValue(name);

export function blank(canvas, { start, end }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio; // which also clears it
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height, x: (time) => ((time - start) / (end - start)) * width };
}

export function box({ pen }, fill, left, top, width, height, radius = 0, opacity = 1) {
  pen.fillStyle = colour(fill);
  pen.globalAlpha = opacity;
  pen.beginPath();
  pen.roundRect(left, top, width, height, radius);
  pen.fill();
  pen.globalAlpha = 1;
}

export const widthOf = ({ pen }, text) => pen.measureText(text).width;

/** Text that does not fit in `room` ends in an ellipsis, or is left out if little would remain. */
export function write(sheet, fill, text, left, middle, room = Infinity) {
  if (room < 30 && widthOf(sheet, text) > room) return;
  const letters = [...text].slice(0, room / 3);
  while (widthOf(sheet, text) > room && letters.pop()) text = `${letters.join("")}…`;
  sheet.pen.fillStyle = colour(fill);
  sheet.pen.fillText(text, left, middle);
}

/** The part of [start, end] that is on the sheet, as its left and its width, or null. */
export function extent(sheet, [start, end]) {
  const left = Math.max(0, sheet.x(start));
  const width = Math.min(sheet.width, sheet.x(end)) - left;
  return width > 0 ? [left, width] : null;
}

/** Each value belongs to the hop before its time. The area down to `base` is tinted. */
export function curve({ pen, x }, stroke, run, y, base, opacity = 0.4) {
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
