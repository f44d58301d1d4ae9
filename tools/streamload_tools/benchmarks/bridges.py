"""The CPU time of each output command, on a small load and on ten times that.

python -m streamload_tools.benchmarks.bridges

Each command runs as its own process with a real peer on loopback, and is fed the demo clip's
messages for many streams at once. A ratio above 10 would mean that cost grows faster than load.
"""

import io
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from itertools import groupby
from threading import Thread
from urllib.parse import urlsplit

import msgspec
import psutil
import zmq
from websockets import ConnectionClosed
from websockets.sync.client import connect

import streamload
from streamload.audio.files import read
from streamload.cli.daemon import DEMO_CLIP
from streamload.frontend.frames import RATE_HZ
from streamload.messages import Message
from streamload.transport import endpoints

STREAMS = 10
LSL_STREAMS = 2  # ten times this stays within the bridge's limit on outlets
FORM_HEADERS = {"Content-Type": "multipart/form-data; boundary=end-of-file"}
FORM_START = b'--end-of-file\r\nContent-Disposition: form-data; filename="a.wav"\r\n\r\n'
FORM_END = b"\r\n--end-of-file--\r\n"
FILE_CLIPS = 4
PASSES = 4
HOP_WAIT_S = 0.05  # ten times real speed, but still a wake-up for each hop


class Command:
    """A running command, and the socket that feeds it."""

    def __init__(self, stack: ExitStack, *arguments: str) -> None:
        endpoint = f"ipc://{stack.enter_context(tempfile.TemporaryDirectory())}/publish"
        self.socket = stack.enter_context(endpoints.new_socket(zmq.XPUB, sndhwm=0, rcvtimeo=60_000))
        self.socket.bind(endpoint)
        line = [sys.executable, "-m", "streamload", *arguments, "--endpoint", endpoint]
        self.process = stack.enter_context(_running(line))
        self.socket.recv()

    def address(self) -> str:
        assert self.process.stdout
        return next(line for line in self.process.stdout if "://127" in line).split()[-1]

    def cpu_s(self) -> float:
        """Once it has finished with what it was sent."""
        process, before = psutil.Process(self.process.pid), -1.0
        while (now := sum(process.cpu_times()[:2])) > before:
            before = now
            time.sleep(0.5)
        return now

    def feed(self, messages: list[Message], streams: int) -> None:
        for _, hop in groupby(messages, lambda message: message.time):
            for message in hop:
                for number in range(streams):
                    copy = msgspec.structs.replace(message, stream=f"mic{number}")
                    self.socket.send_multipart([copy.topic.encode(), msgspec.json.encode(copy)])
            time.sleep(HOP_WAIT_S)


@contextmanager
def _running(line: list[str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        try:
            yield run
        finally:
            run.kill()


def _drain(source: Iterator[object]) -> None:
    def read_all() -> None:
        with suppress(ConnectionClosed, ValueError):
            for _ in source:
                pass

    Thread(target=read_all, daemon=True).start()


def _subscribe(stack: ExitStack) -> Command:
    command = Command(stack, "subscribe")
    _drain(iter(command.process.stdout or []))
    return command


def _websocket(stack: ExitStack) -> Command:
    command = Command(stack, "bridge", "websocket", "--port", "0")
    _drain(iter(stack.enter_context(connect(command.address(), proxy=None))))
    return command


def _osc(stack: ExitStack) -> Command:
    receiver = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    receiver.bind(("127.0.0.1", 0))
    return Command(stack, "bridge", "osc", "--port", str(receiver.getsockname()[1]))


def _lsl(stack: ExitStack) -> Command:
    """Without inlets, whose data liblsl sends from its own threads."""
    return Command(stack, "bridge", "lsl")


def _mqtt(stack: ExitStack) -> Command:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    mosquitto = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
    broker = stack.enter_context(_running([mosquitto, "-p", port]))  # on loopback alone
    next(line for line in broker.stdout or [] if line.rstrip().endswith("running"))
    return Command(stack, "bridge", "mqtt", "--port", port)


def _dashboard(stack: ExitStack) -> Command:
    command = Command(stack, "dashboard", "--port", "0")
    feed = command.address().replace("http", "ws", 1) + "feed"
    _drain(iter(stack.enter_context(connect(feed, proxy=None, max_size=None))))
    return command


def live_cpu_s(
    start: Callable[[ExitStack], Command], messages: list[Message], streams: int
) -> float:
    with ExitStack() as stack:
        command = start(stack)
        command.feed(messages, streams)  # opens the outlets
        before_s = command.cpu_s()
        command.feed(messages * PASSES, streams)
        return command.cpu_s() - before_s


def file_cpu_s(pcm: bytes) -> float:
    with wave.open(body := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(pcm)
    with ExitStack() as stack:
        command = Command(stack, "dashboard", "--port", "0")
        link, before_s = urlsplit(command.address()), command.cpu_s()
        connection = HTTPConnection(link.netloc)
        form = FORM_START + body.getvalue() + FORM_END
        connection.request("POST", link.path + "analyses", form, FORM_HEADERS)
        assert connection.getresponse().read().endswith(b'{"type":"done"}\n')
        return command.cpu_s() - before_s


def main() -> None:
    messages = list(streamload.timeline(DEMO_CLIP))
    print(f"{'':<16}{'load':>12}{'CPU':>9}{'tenfold':>9}{'ratio':>7}  at tenfold")
    for start in (_subscribe, _websocket, _osc, _lsl, _mqtt, _dashboard):
        streams = LSL_STREAMS if start is _lsl else STREAMS
        small_s, large_s = (live_cpu_s(start, messages, count) for count in (streams, 10 * streams))
        each_us = 1e6 * large_s / (10 * streams * PASSES * len(messages))
        _row(
            start.__name__[1:],
            f"{streams} streams",
            small_s,
            large_s,
            f"{each_us:.0f} µs a message",
        )
    pcm = (read(DEMO_CLIP) * 30_000).astype("<i2").tobytes() * FILE_CLIPS
    length_s, small_s, large_s = len(pcm) / 2 / RATE_HZ, file_cpu_s(pcm), file_cpu_s(pcm * 10)
    speed = f"{10 * length_s / large_s:.0f} times real speed"
    _row("dropped file", f"{length_s:.0f} s", small_s, large_s, speed)


def _row(name: str, load: str, small_s: float, large_s: float, note: str) -> None:
    ratio = large_s / max(small_s, 0.01)  # one tick of the kernel's accounting
    print(f"{name:<16}{load:>12}{small_s:>8.2f}s{large_s:>8.2f}s{ratio:>7.1f}  {note}", flush=True)


if __name__ == "__main__":
    main()
