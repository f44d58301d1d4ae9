// Choosing the view, and redrawing it.

import { onDrop } from "./drop.js";
import * as file from "./file.js";
import * as live from "./live.js";
import * as speakers from "./speakers.js";

const VIEWS = { live, file, speakers };
const FRAME_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 500 : 80;
const REFRESH_MS = 1500;
let current;

function navigate() {
  VIEWS[current]?.leave?.();
  current = Object.keys(VIEWS).find((name) => location.hash === `#${name}`) ?? "live";
  for (const section of document.querySelectorAll("[data-view]")) {
    section.hidden = section.dataset.view !== current;
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${current}`;
  }
  refresh();
}

function refresh() {
  if (current === "live" || document.hidden) return;
  speakers.refresh().catch(console.warn); // the header already says when the server is away
}

function frame() {
  setTimeout(() => requestAnimationFrame(frame), FRAME_MS); // rests while the tab is hidden
  live.drawLink();
  VIEWS[current].draw();
}

for (const each of Object.values(VIEWS)) each.start();
addEventListener("hashchange", navigate);
onDrop(() => (current === "speakers" ? speakers : file));
setInterval(refresh, REFRESH_MS);
navigate();
frame();
