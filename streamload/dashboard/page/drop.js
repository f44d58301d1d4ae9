// The recordings in whatever is dropped on the page or chosen in a dialogue.

import { constants } from "./server.js";

/** `handlers` gives `use`, for the recordings as { name, file }, and `complain`, for an error. */
export function onDrop(handlers) {
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    document.body.classList.remove("dragging");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    const { use, complain } = handlers();
    Promise.all(items.map(recordingsOf))
      .then((found) => use(found.flat()))
      .catch(complain);
  };
}

export function onChoice(input, use) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) use(files.map((file) => ({ name: file.name, file })));
  };
}

async function recordingsOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()]; // gone after the first await
  if (!entry?.isDirectory) return [{ name: file.name, file }];
  const { suffixes } = constants;
  const isRecording = ({ name }) => suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
  const found = (await filesIn(entry)).filter(isRecording);
  if (!found.length) throw new Error(`the folder ${entry.name} holds no audio or video files`);
  found.sort((a, b) => a.fullPath.localeCompare(b.fullPath));
  const opened = (each) => new Promise((...ends) => each.file(...ends));
  return Promise.all(
    found.map(async (each) => ({ name: each.fullPath.slice(1), file: await opened(each) })),
  );
}

async function filesIn(folder) {
  const [reader, found] = [folder.createReader(), []];
  const next = () => new Promise((...ends) => reader.readEntries(...ends));
  for (let entries = await next(); entries.length; entries = await next()) {
    for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
      found.push(...(entry.isDirectory ? await filesIn(entry) : [entry]));
    }
  }
  return found;
}
