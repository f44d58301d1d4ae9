// Print each prediction.
// Usage: npm install && node subscriber.mjs ENDPOINT (which `streamload start` prints)

import { Subscriber } from "zeromq";

const socket = new Subscriber();
socket.connect(process.argv[2]);
socket.subscribe("prediction/");
for await (const [, body] of socket) {
  const { stream, label, state } = JSON.parse(body);
  console.log(stream, label ?? state);
}
