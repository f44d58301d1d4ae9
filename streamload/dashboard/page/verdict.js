// What a task says at one moment: its label, its place in arousal and valence, and its members.

import { blank, box, widthOf, write } from "./canvas.js";
import { bar, h, having, styled, tinted, view } from "./dom.js";
import { because, headline, lapse, leader, number, percent, spaced } from "./words.js";

const CURRENT_S = 2;
const TRAIL_S = 4;

/** The newest message at the span's moment and, unless it is current, its `age` in words. */
export function momentOf(series, { moment, hasCursor, isOver }) {
  const message = series.at(moment);
  const isOld = message && (moment - message.time >= CURRENT_S || (isOver && !hasCursor));
  const age = isOld ? `${lapse(moment - message.time)} ${hasCursor ? "earlier" : "ago"}` : "";
  return { message, age };
}

/** The word in large type, as large as fits on one line, and how sure or why unsure it is. */
export function verdict(scored, hue) {
  const { label, probabilities, reason } = scored;
  const word = headline(scored);
  const [top, share] = probabilities ? leader(probabilities) : [];
  const leaning = label ? percent(probabilities[label]) : top && `leans ${top}, ${percent(share)}`;
  return [
    tinted(styled(having(h("p.verdict", word), { title: word }), { letters: word.length }), hue),
    h("p.detail", [leaning, reason && because(reason)].filter(Boolean).join(": ")),
  ];
}

export function taskPanel(track, task) {
  const [words, plane, members] = [h("div.words"), h("canvas.plane"), h("div")];
  const table = having(h("div.scrolls"), { tabIndex: 0, role: "group" });
  table.ariaLabel = `Each ${task.name} member's probabilities`;
  const showWords = view(words, (prediction, age, episodes, at) => {
    const title = [spaced(task.name), prediction?.speaker, age || at].filter(Boolean).join(" · ");
    if (!prediction) return [h("h3", title), h("p.verdict", "–"), h("p.detail", "No speech")];
    const { label, baseline } = prediction;
    const notes = episodes.map((name) => h("b", `▸ ${spaced(name)} episode `));
    return [
      h("h3", title),
      ...verdict(prediction, !age && task.hue(label)),
      h("p.notes", notes, baseline && h("span", `against the baseline of ${baseline}`)),
    ];
  });
  const showMembers = view(members, (prediction, age) => opinions(task, prediction, age));
  const showTable = view(table, (prediction) => [prediction?.members && everyOpinion(prediction)]);
  const details = h("details", h("summary", "Every member's probabilities"), table);
  return {
    task,
    now: h("section.now", words, plane),
    members: h("section.members", members, details),
    draw(span) {
      const { message, age } = momentOf(task.predictions, span);
      const isOver = span.isOver && !span.hasCursor;
      const episodes = isOver ? [] : track.episodesAt(task, message?.speaker, span.moment);
      const at =
        span.hasCursor && `at ${span.axis.text(Math.round(span.moment - span.axis.origin))}`;
      showWords(message, age, episodes, at);
      words.classList.toggle("old", Boolean(age));
      showMembers(message, age);
      if (details.open) showTable(message);
      members.hidden = !message;
      details.hidden = !message?.members && !details.open;
      plane.hidden = !(
        task.labels.length && ["arousal", "valence"].every((key) => task.ranges.has(key))
      );
      if (!plane.hidden) drawPlane(plane, task, span, message, age);
    },
  };
}

/** A point for each person. The one who is speaking has a colour and a trail. */
function drawPlane(canvas, task, span, newest, age) {
  const sheet = blank(canvas, span);
  const { width, height } = sheet;
  const dot = ({ values }, fill, radius, opacity) => {
    const x = width / 2 + values.valence * (width / 2 - 8);
    const y = height / 2 - values.arousal * (height / 2 - 8);
    box(sheet, fill, x - radius, y - radius, 2 * radius, 2 * radius, radius, opacity);
    return [x, y];
  };
  box(sheet, "--well", 0, 0, width, height, 8);
  box(sheet, "--line", width / 2, 18, 1, height - 36);
  box(sheet, "--line", 0, height / 2, width, 1);
  for (const [text, across, y] of [
    ["aroused", 0.5, 10],
    ["calm", 0.5, height - 9],
    ["−", 0, height / 2 + 9],
    ["valence +", 1, height / 2 + 9],
  ]) {
    write(sheet, "--soft", text, 5 + across * (width - 10 - widthOf(sheet, text)), y);
  }
  const past = task.predictions.between(span.start, span.moment).filter((each) => each.values);
  const hue = task.hue(newest?.label) ?? "--accent";
  for (const each of age ? [] : past.filter(({ speaker }) => speaker === newest.speaker)) {
    const fading = 1 - (span.moment - each.time) / TRAIL_S;
    if (fading > 0) dot(each, hue, 3, fading / 2);
  }
  for (const [speaker, last] of new Map(past.map((each) => [each.speaker, each]))) {
    const [x, y] = last === newest && !age ? dot(last, hue, 6, 1) : dot(last, "--soft", 4, 0.6);
    const left = x > 0.7 * width ? x - 9 - widthOf(sheet, speaker) : x + 9;
    if (speaker) write(sheet, last === newest ? "--ink" : "--soft", speaker, left, y - 5);
  }
  const { arousal, valence } = newest?.values ?? {};
  const ariaLabel = `Arousal ${number(arousal)}, valence ${number(valence)}`;
  having(canvas, { role: "img", ariaLabel });
}

function opinions(task, prediction, age) {
  const { members, probabilities, cluster, selected_features, model } = prediction ?? {};
  const items = Object.entries((probabilities && members) ?? {}).map(([name, own]) => {
    const [label, share] = leader(own);
    const sureness = h("small.sureness", bar(share), percent(share));
    const item = h(age ? "li.old" : "li", h("small", name), h("b", label), sureness);
    return tinted(item, age ? "--soft" : task.hue(label));
  });
  const features = (selected_features ?? []).map((name) => h("code", name));
  return [
    h(
      "div.row",
      h("h3", [`What each ${spaced(task.name)} member says`, age].filter(Boolean).join(" · ")),
      cluster != null && h("small.features", `k-means state ${cluster}, which selects`, features),
      h("small", model),
    ),
    h("ul", items),
  ];
}

function everyOpinion({ members, probabilities }) {
  const columns = Object.keys(Object.values(members)[0] ?? {});
  const cell = (own, key) => h("td", (key in (probabilities ?? {}) ? percent : number)(own[key]));
  const rows = Object.entries(members).map(([name, own]) =>
    h("tr", h("th", name), ...columns.map((key) => cell(own, key))),
  );
  return h("table", h("tr", ...["member", ...columns].map((key) => h("th", key))), rows);
}
