"""A day of sound through the real daemon, as fast as it will go, with streams coming and going.

python -m streamload_tools.benchmarks.soak [--hours 24]

One stream is piped in throughout: the same few seconds of speech each minute, then near silence.
At each of its utterances a stream with a new name joins over TCP, speaks and leaves. The command
fails if memory grows by over 10 % after the first hour, or if the utterances drift.
"""

import os
import socket
import threading
import time
from typing import NamedTuple

import numpy as np
import typer
import zmq
from msgspec.structs import replace

from streamload.audio.files import read
from streamload.cli.daemon import DEMO_CLIP
from streamload.features.window import HOP_FRAMES
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, Frames
from streamload.messages import Status, Utterance
from streamload.transport import endpoints, wire
from streamload_tools.benchmarks.rig import PATIENCE_S, cpu_s, int16, rig, without_pauses

SPEECH_S = 3
MOST_GROWTH = 0.1
MOST_DRIFT_S = 0.04  # the speech detector decides every 32 ms


class Outcome(NamedTuple):
    utterances: int
    visitors: int  # that ended
    resident_mb: list[float]  # of all processes, 24 times over the run
    drift_s: float  # the spread of where in its minute each utterance ended
    restarts: int
    cpu_s: float

    @property
    def growth(self) -> float:
        return max(self.resident_mb) / self.resident_mb[0] - 1


def soak(minutes: int) -> Outcome:
    speech = without_pauses(read(DEMO_CLIP))[-SPEECH_S * RATE_HZ :]
    minute = np.random.default_rng(0).integers(-1, 2, 60 * RATE_HZ, "<i2")
    minute[RATE_HZ : RATE_HZ + len(speech)] = int16(speech)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    outlet, inlet = os.pipe()
    with rig() as daemon, endpoints.new_socket(zmq.PUSH) as door:
        daemon.start("--source", "steady=-", "--listen", port, stdin=outlet)
        os.close(outlet)
        door.connect(port)
        processes, frames = daemon.processes(), analyse(speech)
        threading.Thread(target=_pour, args=(inlet, minute.tobytes(), minutes), daemon=True).start()
        ends_s, resident_mb, ended = list[float](), list[float](), set[str]()
        while "steady" not in ended or len(ended) <= len(ends_s):
            match message := daemon.subscriber.receive(PATIENCE_S):
                case Utterance(stream="steady"):
                    ends_s.append(message.end_s - 60 * len(ends_s))
                    _visit(door, f"visitor-{len(ends_s)}", frames)
                    if len(ends_s) % max(1, minutes // 24) == 0:
                        resident_mb.append(sum(p.memory_info().rss for p in processes) / 1e6)
                case Status(state="ended"):
                    ended.add(message.stream)
                case None:
                    raise RuntimeError("the daemon went silent")
        restarts = len(set(daemon.processes()) - set(processes))
        drift_s = max(ends_s) - min(ends_s)
        return Outcome(
            len(ends_s), len(ended) - 1, resident_mb, drift_s, restarts, cpu_s(processes)
        )


def _pour(descriptor: int, minute: bytes, minutes: int) -> None:
    with os.fdopen(descriptor, "wb") as pipe:
        for _ in range(minutes):
            pipe.write(minute)


def _visit(door: endpoints.Socket, name: str, frames: Frames) -> None:
    now = time.time()
    packet = wire.Packet(
        stream=name, capture_id=name, live=False, first_frame=0, time=now, sent=now
    )
    for first in range(0, len(frames), HOP_FRAMES):
        data, last = frames[first : first + HOP_FRAMES].tobytes(), first + HOP_FRAMES >= len(frames)
        door.send(wire.encode(replace(packet, first_frame=first, data=data, last=last)))


def main(hours: float = 24) -> None:
    outcome = soak(minutes := round(60 * hours))
    print(f"{outcome.utterances} of {minutes} utterances, {outcome.visitors} streams came and went")
    print(f"resident memory {outcome.resident_mb[0]:.0f} MB, then at most {outcome.growth:+.1%}")
    print(
        f"drift {outcome.drift_s:.3f} s, {outcome.restarts} restarts, {outcome.cpu_s:.0f} s of CPU"
    )
    is_whole = outcome.utterances == minutes and not outcome.restarts
    if not is_whole or outcome.growth > MOST_GROWTH or outcome.drift_s > MOST_DRIFT_S:
        raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
