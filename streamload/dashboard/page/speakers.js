// The Speakers view: enrolling from the microphone or from recordings, listing and deleting.

import { button, byId, h, problem, view } from "./dom.js";
import { onChoice } from "./drop.js";
import { get, request, upload } from "./server.js";

const RECORDING_S = 25;
// The daemon gets the microphone untreated, so its baseline must too.
const UNTREATED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

export let enrolled; // the version of each speaker's baseline, by name
let take; // the recording under way, from the moment that the microphone is asked for
let unsaved = []; // recordings that wait for a name that can be used
let isSaving = false;

const say = (...notices) => byId("enrol-notices").replaceChildren(...notices);
export const complain = (error) => say(problem(error.message));

const showList = view(byId("enrolled"), (names) => names.map(row));
const showChoices = view(byId("baseline"), (names) => {
  const chosen = byId("baseline").value;
  const options = names.map((name) => new Option(name, name, false, name === chosen));
  return [new Option("none", ""), ...options];
});

/** Baselines also change in a terminal, so this is called again and again. */
export async function refresh() {
  enrolled = await get("speakers");
  for (const show of [showList, showChoices]) show(Object.keys(enrolled));
}

function row(name) {
  const forget = () => {
    if (!confirm(`Delete the baseline of ${name}?`)) return;
    request("speakers", { name }, { method: "DELETE" }).catch(complain).then(refresh);
  };
  return h("li.row", h("b", name), button("Delete", forget, `Delete ${name}`));
}

export function use(recordings) {
  if (take || isSaving) return say(problem("finish or cancel this enrolment first"));
  unsaved = recordings.map(({ file }) => file);
  submit();
}

/** The name is read only now, and the recordings are held until they are saved or discarded. */
async function save() {
  say(h("p", "The recording is not saved yet. Check the name, then press Save."));
  if (!byId("enrol").reportValidity()) return;
  const name = byId("name").value;
  await refresh();
  const replace = Object.hasOwn(enrolled, name);
  if (replace && !confirm(`Replace the baseline of ${name}?`)) return;
  say(h("p", "Making the baseline…"));
  const notices = [];
  for await (const line of upload("speakers", replace ? { name, replace } : { name }, unsaved)) {
    if (line.type === "warning") notices.push(problem(line.text));
    else
      notices.push(h("p.good", `✓ Enrolled ${name} from ${line.speech_s.toFixed()} s of speech`));
  }
  unsaved = [];
  await refresh();
  say(...notices);
}

async function record() {
  const ending = Promise.withResolvers();
  take = { stop: ending.resolve };
  const microphone = await navigator.mediaDevices
    .getUserMedia({ audio: UNTREATED })
    .catch((error) => Promise.reject(new Error(`cannot use the microphone: ${error.message}`)));
  const recorder = new MediaRecorder(microphone, { audioBitsPerSecond: 128_000 });
  const recorded = new Promise((resolve) => (recorder.ondataavailable = resolve));
  recorder.onstop = take.stop; // as when the microphone is unplugged
  recorder.start();
  take.ends = Date.now() + RECORDING_S * 1000;
  const timer = setTimeout(take.stop, RECORDING_S * 1000);
  if (!take.isCancelled) say(h("p", "Recording. Read the text, then press Stop."));
  await ending.promise;
  clearTimeout(timer);
  recorder.stop();
  for (const track of microphone.getTracks()) track.stop();
  const { data } = await recorded;
  if (!take.isCancelled) unsaved = [data];
}

async function submit() {
  if (take) return take.stop();
  if (isSaving) return;
  try {
    if (!unsaved.length && byId("enrol").reportValidity()) {
      await record().finally(() => (take = null));
    }
    isSaving = true;
    if (unsaved.length) await save();
  } catch (error) {
    say(
      problem(error.message),
      ...(unsaved.length ? [h("p", "Press Cancel to start again.")] : []),
    );
  } finally {
    isSaving = false;
  }
}

function cancel() {
  if (take) take.isCancelled = true;
  take?.stop();
  unsaved = [];
  say(h("p", "The recording was discarded, and no baseline was changed."));
}

/** Nobody should be recorded on a screen that does not show it. */
export function leave() {
  if (take) cancel();
}

export function draw() {
  const left_s = Math.max(0, Math.ceil((take?.ends - Date.now()) / 1000));
  const idle = unsaved.length ? "Save" : "Record";
  byId("record").textContent = take?.ends ? `■ Stop (${left_s} s left)` : idle;
  byId("cancel").hidden = isSaving || !(take || unsaved.length);
}

export function start() {
  byId("enrol").onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  byId("cancel").onclick = cancel;
  onChoice(byId("sample"), use);
}
