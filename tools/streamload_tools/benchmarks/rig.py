"""The real daemon under measurement, in a home of its own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
from numpy.typing import NDArray

from streamload.daemon import control, protocol
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES, Floats
from streamload.messages import Message
from streamload.pipeline.gate import LEAD_FRAMES, TAIL_FRAMES, stretches
from streamload.transport.subscriber import Subscriber

PATIENCE_S = 60


class Rig:
    def __init__(self, folder: Path, subscriber: Subscriber) -> None:
        self.folder, self.subscriber = folder, subscriber

    def start(self, *flags: object, **options: Any) -> float:
        """Run `streamload start`, and return how long it took."""
        command, began = [sys.executable, "-m", "streamload", "start"], time.monotonic()
        subprocess.run([*command, *map(str, flags)], check=True, capture_output=True, **options)
        return time.monotonic() - began

    def processes(self) -> list[psutil.Process]:
        """The supervisor, the workers, then capture."""
        overview = control.ask(protocol.Inspect(), PATIENCE_S)
        return [psutil.Process(pid) for pid in (overview.pid, *(p.pid for p in overview.processes))]

    def receive(self, duration_s: float) -> Iterator[Message]:
        deadline = time.monotonic() + duration_s
        while (left_s := deadline - time.monotonic()) > 0:
            if message := self.subscriber.receive(left_s):
                yield message

    def wait(self, duration_s: float) -> None:
        for _ in self.receive(duration_s):
            pass

    def wav(self, samples: Floats, duration_s: float) -> Path:
        """A file of `samples`, repeated to this length."""
        from scipy.io import wavfile

        path = self.folder / f"speech-{len(list(self.folder.glob('*.wav')))}.wav"
        wavfile.write(path, RATE_HZ, int16(np.resize(samples, round(duration_s * RATE_HZ))))
        return path


@contextmanager
def rig() -> Iterator[Rig]:
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, STREAMLOAD_HOME=home),
        Subscriber() as subscriber,
    ):
        try:
            yield Rig(Path(home), subscriber)
        finally:
            with suppress(control.NotRunning):
                control.stop()


def cpu_s(processes: list[psutil.Process]) -> float:
    """Of all their threads, in the kernel too."""
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def without_pauses(speech: Floats) -> Floats:
    """The stretches of speech alone, so that every hop makes a prediction."""
    spans = [(s.start + LEAD_FRAMES, s.stop - TAIL_FRAMES) for s in stretches(analyse(speech))]
    return np.concatenate([speech[STEP_SAMPLES * a : STEP_SAMPLES * b] for a, b in spans])


def int16(samples: Floats) -> NDArray[np.int16]:
    return np.rint(samples.clip(-1, 1) * 32767).astype("<i2")
