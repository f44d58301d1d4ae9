"""Print each prediction. Usage: python subscriber.py ENDPOINT (which `streamload start` prints)."""

import json
import sys

import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1])
socket.subscribe("prediction/")
while True:
    if socket.poll(250):  # on Windows, a wait without a limit ignores Ctrl+C
        topic, body = socket.recv_multipart()
        print(topic.decode(), json.loads(body)["label"] or "uncertain", flush=True)
