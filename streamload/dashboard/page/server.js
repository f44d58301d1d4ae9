// Talking to the dashboard's server. Paths are relative, so they carry the token.

import { h, having } from "./dom.js";

export async function request(path, query = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch((error) => {
    throw error instanceof TypeError ? new Error("the dashboard's server does not answer") : error;
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path) => (await request(path)).json();
export const constants = await get("constants");

/** Upload recordings, and yield each line of the answer as it comes. */
export async function* upload(path, query, files, signal) {
  const body = new FormData();
  for (const file of files) {
    // A file that has moved or changed would fail as if the server were away.
    const unreadable = () => Promise.reject(new Error("the file cannot be read: choose it again"));
    await file.slice(0, 1).arrayBuffer().catch(unreadable);
    body.append("recording", file, encodeURIComponent(file.name ?? "recording"));
  }
  yield* lines(await request(path, query, { method: "POST", body, signal }));
}

export async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const texts = (unfinished + read.value).split("\n");
    unfinished = texts.pop();
    for (const line of texts.map((text) => JSON.parse(text))) {
      if (line.type === "done") return;
      if (line.type === "error") throw new Error(line.text);
      yield line;
    }
  }
  throw new Error("the dashboard's server stopped before the end");
}

/** Fetched first, so that a refusal is shown on the page and never saved as the file. */
export async function download(path, query, body) {
  const response = await request(path, query, { method: "POST", body });
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  having(h("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
