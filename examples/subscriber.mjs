// Print each prediction.
// Usage: npm install && node subscriber.mjs ENDPOINT (which `streamload start` prints)

import { Subscriber } from "zeromq";

const socket = new Subscriber();
socket.connect(process.argv[2]);
socket.subscribe("prediction/");
for await (const [topic, body] of socket) {
  console.log(topic.toString(), JSON.parse(body).label ?? "uncertain");
}
