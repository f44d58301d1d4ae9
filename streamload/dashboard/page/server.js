// Talking to the dashboard's server. Paths are relative, so they carry the token.

import { h, sentence } from "./dom.js";

export async function request(path, query = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch((error) => {
    throw error instanceof TypeError ? new Error("the dashboard's server does not answer") : error;
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Upload a recording, and yield each line of the answer as it comes. */
export async function* upload(path, query, body, signal) {
  const response = await request(path, query, { method: "POST", body, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines.map((text) => JSON.parse(text))) {
      if (line.type === "done") return;
      if (line.type === "error") throw new Error(line.text);
      yield line;
    }
  }
  throw new Error("the dashboard's server stopped before the end");
}

export const problem = (text) => h("p.bad", `⚠ ${sentence(text)}`);
