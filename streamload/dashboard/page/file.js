// The File view: the recordings analysed since the dashboard started, and one of them in full.

import { Analysis, baselinesOf, cardOf, resultInBrief } from "./analysis.js";
import { arrange, button, byId, h, having, problem, view } from "./dom.js";
import { onChoice } from "./drop.js";
import { download, get, request } from "./server.js";
import { enrolled } from "./speakers.js";
import { minutes, percent } from "./words.js";

const analyses = [];
const rows = new WeakMap();
let queue = Promise.resolve();
let shown, card;

export const complain = (error) => byId("file-notices").append(problem(error.message));

/** One baseline is for one voice. Of several voices, those enrolled each bring their own. */
function choices() {
  const { value } = byId("voices");
  const names = Object.keys(enrolled ?? {}).map((name) => `${name},`); // so none reads as a count
  const voices = value === "enrolled" ? names.join("") : value;
  return { speaker: value ? "" : byId("baseline").value, voices };
}

export function use(recordings) {
  location.hash = "file";
  byId("file-notices").replaceChildren();
  show(recordings.map(({ name, file }) => enqueue(name, file))[0]);
}

/** One at a time, in order. An `earlier` result stays until its successor is complete. */
function enqueue(name, file, earlier) {
  const analysis = new Analysis({ name, ...choices() }, file);
  analyses.push(analysis);
  queue = queue.then(async () => {
    try {
      await analysis.run();
      if (analysis !== shown) analysis.track = null;
      if (earlier) remove(earlier);
    } catch (error) {
      if (analysis.abort.signal.aborted) return;
      complain(new Error(`cannot analyse ${name}: ${error.message}`));
      remove(analysis);
    }
  });
  return analysis;
}

function show(analysis) {
  if (analysis === shown) return;
  card?.close();
  if (shown?.summary.id) shown.track = null;
  if (analysis && !analysis.track) analysis.load().catch(complain);
  [shown, card] = [analysis, analysis && cardOf(analysis)];
}

function remove(analysis) {
  const index = analyses.indexOf(analysis);
  if (index < 0) return;
  analyses.splice(index, 1);
  analysis.abort.abort();
  const { id } = analysis.summary;
  if (id) request(`analyses/${id}`, {}, { method: "DELETE" }).catch(complain);
  if (analysis === shown) show(analyses[index] ?? analyses.at(-1));
}

/** What has become of the baselines that a result was made with, if they are no longer those. */
function baselineChange({ baseline_versions = {} }) {
  return Object.entries(baseline_versions)
    .filter(([name, version]) => enrolled && enrolled[name] !== version)
    .map(([name]) => `${name} has been ${Object.hasOwn(enrolled, name) ? "replaced" : "deleted"}`)
    .join(", and that of ");
}

/** A function that gives the row, brought up to date. */
function rowOf(analysis) {
  const choose = having(h("button.link", analysis.summary.name), { onclick: () => show(analysis) });
  const cells = [h("td"), h("td"), h("td"), h("td")];
  const fills = cells.map((cell) => view(cell, (text) => [text]));
  const element = h("tr", h("th", choose), cells);
  return () => {
    const { length_s, speech_s, results } = analysis.summary;
    const texts = [
      analysis.state || results.map(resultInBrief).join(", "),
      length_s && minutes(length_s),
      length_s && percent(speech_s / length_s),
      baselineChange(analysis.summary) ? "⚠ out of date" : baselinesOf(results),
    ];
    texts.forEach((text, index) => fills[index](text));
    return having(element, { ariaCurrent: analysis === shown });
  };
}

const showTitle = view(byId("file-title"), (name, state) => [
  h("h2", name),
  state && h("span.chip.calm", state),
]);

const showDoubts = view(byId("doubts"), (warnings, change, canRedo) => {
  const again = () => show(enqueue(shown.summary.name, shown.file, shown));
  const outdated = `this result is out of date: the baseline of ${change}`;
  return [
    ...warnings.map(problem),
    change && problem(outdated),
    canRedo && h("div", button("Analyse again, with the baseline and voices chosen above", again)),
  ];
});

export function draw() {
  byId("baseline").disabled = Boolean(byId("voices").value);
  byId("enrolled-voices").disabled = !Object.keys(enrolled ?? {}).length;
  for (const each of analyses) if (!rows.has(each)) rows.set(each, rowOf(each));
  byId("files").hidden = analyses.length < 2;
  arrange(
    byId("file-rows"),
    analyses.map((each) => rows.get(each)()),
  );
  byId("analysis").hidden = !shown;
  if (!shown) return;
  const { summary, state, file } = shown;
  const change = baselineChange(summary);
  const differs = Object.entries(choices()).some(([key, value]) => summary[key] !== value);
  showTitle(summary.name, state);
  showDoubts(summary.warnings, change, !state && !!file && (differs || !!change));
  byId("download").disabled = Boolean(state);
  byId("download-all").disabled = analyses.some((each) => each.state);
  byId("analysis").classList.toggle("outdated", Boolean(change));
  arrange(byId("file-card"), [card.element]);
  card.draw();
}

export const leave = () => card?.pause();

export function start() {
  const save = (select, chosen) => {
    const [of, suffix] = select.value.split(" ");
    const ids = chosen.map((each) => each.summary.id).join(" ");
    download("export", { of, suffix }, ids).catch(complain);
  };
  byId("format-all").append(...[...byId("format").options].map((each) => each.cloneNode(true)));
  byId("download").onclick = () => save(byId("format"), [shown]);
  byId("download-all").onclick = () => save(byId("format-all"), analyses);
  byId("remove").onclick = () => remove(shown);
  onChoice(byId("recording"), use);
  addEventListener(
    "beforeunload",
    (event) => analyses.some((each) => each.state) && event.preventDefault(),
  );
  queue = get("analyses").then((kept) => {
    analyses.unshift(...kept.map((summary) => new Analysis(summary)));
    show(shown ?? analyses.at(-1));
  }, complain);
}
