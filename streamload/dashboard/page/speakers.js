// The Speakers view: enrolling from the microphone or a recording, listing and deleting.

import { byId, h } from "./dom.js";
import { problem, request, upload } from "./server.js";

const RECORDING_S = 25;
// The daemon hears the microphone untreated, so its baseline must too.
const UNTREATED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
let enrolled = [];
let recorder;

const say = (...notices) => byId("enrol-notices").replaceChildren(...notices);
const complain = (error) => say(problem(error.message));

export async function refresh() {
  enrolled = await (await request("speakers")).json();
  byId("enrolled").replaceChildren(...enrolled.map(row));
  const chosen = byId("baseline").value;
  const options = enrolled.map((name) => new Option(name, name, false, name === chosen));
  byId("baseline").replaceChildren(new Option("none", ""), ...options);
}

function row(name) {
  const button = h("button.button", "Delete");
  button.ariaLabel = `Delete ${name}`;
  button.onclick = () => {
    if (!confirm(`Delete the baseline of ${name}?`)) return;
    request("speakers", { name }, { method: "DELETE" }).then(refresh).catch(complain);
  };
  return h("li.row", h("b", name), button);
}

async function enrol(recording) {
  const name = byId("name").value;
  const replace = enrolled.includes(name);
  if (replace && !confirm(`Replace the baseline of ${name}?`)) return;
  const sound = await recording();
  say(h("p", "Listening through it…"));
  const notices = [];
  for await (const line of upload("speakers", replace ? { name, replace } : { name }, sound)) {
    if (line.type === "warning") notices.push(problem(line.text));
    else
      notices.push(h("p.good", `✓ Enrolled ${name} from ${Math.round(line.speech_s)} s of speech`));
  }
  await refresh();
  say(...notices);
}

async function record() {
  byId("record").disabled = true; // while the browser asks for permission
  const microphone = await navigator.mediaDevices
    .getUserMedia({ audio: UNTREATED })
    .catch((error) => Promise.reject(new Error(`cannot use the microphone: ${error.message}`)))
    .finally(() => (byId("record").disabled = false));
  recorder = new MediaRecorder(microphone, { audioBitsPerSecond: 128_000 });
  let left_s = RECORDING_S;
  const tick = () => {
    byId("record").textContent = `■ Stop (${left_s} s left)`;
    if (left_s-- === 0) recorder.stop();
  };
  const timer = setInterval(tick, 1000);
  recorder.start();
  tick();
  say(h("p", "Recording. Read the text, then press Stop."));
  const { data } = await new Promise((resolve) => (recorder.ondataavailable = resolve));
  clearInterval(timer);
  for (const track of microphone.getTracks()) track.stop();
  byId("record").textContent = "Record";
  return data;
}

export function start() {
  byId("enrol").onsubmit = (event) => {
    event.preventDefault();
    if (recorder?.state === "recording") recorder.stop();
    else enrol(record).catch(complain);
  };
  byId("sample").onclick = () => byId("enrol").reportValidity();
  byId("sample").onchange = ({ target }) => {
    const [file] = target.files;
    target.value = "";
    if (file) enrol(() => file).catch(complain);
  };
}
