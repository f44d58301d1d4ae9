"""What the real daemon costs, and how fast it answers. It needs Linux and PulseAudio."""

import os
import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from streamload.audio.microphone import held_back_s
from streamload.daemon import control
from streamload.daemon.protocol import MAX_AGE_S, TOGETHER, Inspect
from streamload.frontend.frames import RATE_HZ, Floats
from streamload.messages import Message, Prediction, Status
from streamload_tools.benchmarks.rig import PATIENCE_S, Rig, cpu_s, rig, without_pauses
from streamload_tools.maintenance.virtual_microphone import VirtualMicrophone

CLIPS = 40
WARM_UP_S = 4  # by then every window has its full length
PREDICTIONS_PER_S = 2
CONSTANT = 0.95  # the share of hops that must have a prediction


class Cost(NamedTuple):
    """The steady CPU time of all the daemon's processes, and the predictions made in it."""

    cpu_s: float
    predictions: int

    @property
    def each_s(self) -> float:
        return self.cpu_s / self.predictions


class MicrophoneRun(NamedTuple):
    core_share: float
    pss_mb: float
    delays_s: list[float]  # from each window's last sample, the message's `time`, to its receipt
    held_back_s: float  # the callback that brings that sample comes this long after it, or later


def live_cost(speech: Floats, *flags: object, streams: int = 10, duration_s: float = 12) -> Cost:
    with rig() as daemon:
        _start_streams(daemon, speech, streams, duration_s, *flags)
        processes = daemon.processes()
        daemon.wait(WARM_UP_S)
        before_s = cpu_s(processes)
        count = sum(isinstance(message, Prediction) for message in daemon.receive(duration_s))
        return Cost(cpu_s(processes) - before_s, count)


def keeps_up(speech: Floats, streams: int, cores: int, duration_s: float = 20) -> bool:
    """Whether all its processes, held to `cores`, serve these streams of constant speech.

    A file is never dropped, so it counts as dropped if it falls behind as far as a microphone may.
    """
    with rig() as daemon:
        with held_to(cores):
            _start_streams(daemon, speech, streams, duration_s, "--workers", cores)
        daemon.wait(WARM_UP_S)
        count = 0
        for message in daemon.receive(duration_s):
            count += isinstance(message, Prediction)
            if isinstance(message, Status) and (message.delay_s or 0) > MAX_AGE_S:
                return False
        is_unbroken = not any(p.restarts for p in control.ask(Inspect()).processes)
        return is_unbroken and count >= CONSTANT * PREDICTIONS_PER_S * streams * duration_s


def most_streams(speech: Floats, cores: int, cpu_per_prediction_s: float) -> int:
    """The most that were seen to keep up, to within 5 %. The cost only steers the search."""
    good, bad = 0, 0
    streams = round(cores / (PREDICTIONS_PER_S * cpu_per_prediction_s))
    while not bad or bad - good > max(1, 0.05 * good):
        if keeps_up(speech, streams, cores):
            good = streams
        else:
            bad = streams
        streams = (good + bad) // 2 if good and bad else int(streams * (0.85 if bad else 1.15))
        streams = max(streams, good + 1)
    return good


def one_microphone(sound: Floats, duration_s: float) -> MicrophoneRun:
    """The whole daemon on a 48 kHz PulseAudio microphone, which PortAudio opens at 44.1 kHz."""
    with _on_microphone(sound, duration_s) as daemon:
        processes = daemon.processes()
        before_s = cpu_s(processes)
        received = (each for each in daemon.receive(duration_s) if isinstance(each, Prediction))
        delays_s = [time.time() - prediction.time for prediction in received]
        share = (cpu_s(processes) - before_s) / duration_s
        pss_mb = sum(process.memory_full_info().pss for process in processes) / 1e6
        (stream,) = control.ask(Inspect()).streams
    return MicrophoneRun(share, pss_mb, delays_s, held_back_s(stream.rate_hz or RATE_HZ))


def room_noise(level_db: float = -60) -> Floats:
    """A real microphone is never exactly silent, and its hiss keeps the speech detector awake."""
    return np.random.default_rng(0).standard_normal(RATE_HZ, np.float32) * 10 ** (level_db / 20)


def start_to_ready_s(repeats: int = 5) -> float:
    """The whole of `streamload start` on a microphone: the median."""
    with rig() as daemon, _microphone(daemon):
        times_s = []
        for _ in range(repeats):
            times_s.append(daemon.start())
            control.stop()
        return statistics.median(times_s)


def recovery_s(speech: Floats) -> dict[str, float]:
    """From each fault to the next prediction, and from SIGTERM to the daemon's exit."""
    found = {}
    with _on_microphone(without_pauses(speech), 2 * PATIENCE_S) as daemon:
        for index, name in ((2, "capture"), (1, "inference")):
            for harm in (signal.SIGKILL, signal.SIGSTOP):
                run, victim = _prediction(daemon).run, daemon.processes()[index]
                began = time.monotonic()
                victim.send_signal(harm)
                _prediction(daemon, but_not=run)
                found[f"{name} {harm.name}"] = time.monotonic() - began
        supervisor, began = daemon.processes()[0], time.monotonic()
        supervisor.terminate()
        control.wait_for_exit(supervisor.pid, PATIENCE_S)
        return found | {"supervisor SIGTERM": time.monotonic() - began}


def _prediction(daemon: Rig, but_not: str | None = None) -> Message:
    return next(
        m for m in daemon.receive(PATIENCE_S) if isinstance(m, Prediction) and m.run != but_not
    )


def _start_streams(
    daemon: Rig, speech: Floats, streams: int, duration_s: float, *flags: object
) -> None:
    """Streams that are scored side by side never hear the same sound, which could favour them."""
    speech, count = without_pauses(speech), min(streams, TOGETHER)
    shifted = (np.roll(speech, -n * len(speech) // count) for n in range(count))
    paths = [daemon.wav(own, 2 * (WARM_UP_S + duration_s)) for own in shifted]
    daemon.start(*(f"--source={path}" for path in islice(cycle(paths), streams)), *flags)


@contextmanager
def held_to(cores: int) -> Iterator[None]:
    """Processes started meanwhile inherit these cores."""
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, every)


@contextmanager
def _microphone(daemon: Rig) -> Iterator[VirtualMicrophone]:
    with VirtualMicrophone(daemon.folder) as microphone, patch.dict(os.environ, microphone.env):
        yield microphone


@contextmanager
def _on_microphone(sound: Floats, duration_s: float) -> Iterator[Rig]:
    with rig() as daemon, _microphone(daemon) as microphone:
        microphone.start_playing(daemon.wav(sound, duration_s + PATIENCE_S))
        daemon.start()
        daemon.wait(WARM_UP_S)
        yield daemon


def report(speech: Floats, cost_s: float) -> None:
    """Print each figure as it is measured. `cost_s` is from `live_cost`."""
    for cores in (1, 2):
        print(f"streams on {cores} core(s)   {most_streams(speech, cores, cost_s)}")
    quiet, busy = one_microphone(room_noise(), 30), one_microphone(without_pauses(speech), 120)
    delay_s = np.percentile(busy.delays_s, 99)
    print(
        f"99th percentile        {1000 * (delay_s - busy.held_back_s):.0f} ms from the callback, "
        f"{1000 * delay_s:.0f} ms from the last sample, of {len(busy.delays_s)} predictions"
    )
    for name, run in (("a quiet room", quiet), ("speech", busy)):
        print(f"in {name:<19} {run.core_share:.1%} of a core, {run.pss_mb:.0f} MB")
    print(f"start to ready         {start_to_ready_s():.2f} s")
    for fault, taken_s in recovery_s(speech).items():
        print(f"{fault:<22} {taken_s:.1f} s")
