"""Checks of what the daemon needs, each with what to do if it fails."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from streamload import baselines
from streamload.api.speakers import choose_voices
from streamload.audio import EACH
from streamload.audio.microphone import Microphone, devices
from streamload.audio.sources import SourceSpec
from streamload.daemon import control, protocol, settings
from streamload.daemon.capture.packetiser import clips
from streamload.daemon.inference.monitored_stream import CLIPPING_HINT, ZEROS_HINT
from streamload.errors import InputError, StreamloadError
from streamload.frontend.frames import RATE_HZ, Floats
from streamload.models.folder import load_all
from streamload.waiting import short_waits

Returned = TypeVar("Returned")

SAMPLE_S = 2
HUNG_S = 15
QUIET_DB = -50


class Finding(NamedTuple):
    subject: str
    is_fine: bool
    text: str


def examine(config: Path | None, **flags: Any) -> Iterator[Finding]:
    try:
        chosen = settings.load(config, **flags)
        sources, speakers = chosen.sources(), chosen.speakers()
    except InputError as error:
        yield Finding("settings", False, str(error))
        return
    file = config or settings.default_file()
    yield Finding("settings", True, str(file) if file.exists() else f"defaults; no {file}")
    yield (portaudio := _check("PortAudio", lambda: f"{len(apart(devices))} input devices"))
    for spec in sources:
        if spec.kind == "mic" and portaudio.is_fine:
            yield _check(spec.name, apart, _level, spec)
    yield _check("models", _models, chosen)
    for name in speakers.values():
        yield _check(name, _baseline, name)
    for text in chosen.scoring().voices.values():
        yield _check("voices", _voices, text)
    yield _check("daemon", _daemon)


def apart(function: Callable[..., Returned], *arguments: Any) -> Returned:
    """Call `function` in a process that can be killed: a frozen sound server hangs its clients."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # the child would print a traceback
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        signal.signal(signal.SIGINT, on_interrupt)
        call = pool.apply_async(function, arguments)
        for wait_s in short_waits(HUNG_S):
            with suppress(multiprocessing.TimeoutError):
                return call.get(wait_s)
    raise StreamloadError("the sound server does not answer: restart it")


def _check(subject: str, check: Callable[..., str], *arguments: Any) -> Finding:
    try:
        return Finding(subject, True, check(*arguments))
    except (StreamloadError, OSError) as error:
        return Finding(subject, False, str(error))


def _level(spec: SourceSpec) -> str:
    samples = np.empty((0, spec.channels), np.float32)
    with closing(Microphone(spec.target, spec.channel, spec.channels)) as microphone:
        while (wanted := SAMPLE_S * RATE_HZ - len(samples)) > 0:
            more = microphone.read(wanted).samples.reshape(-1, spec.channels)
            samples = np.concatenate((samples, more))
    device = f"{microphone.device.name!r} at {microphone.device.rate_hz} Hz"
    if spec.channel != EACH:
        return _describe_level(device, samples[:, 0])
    return "; ".join(
        _describe_level(f"{device}, channel {n}", own) for n, own in enumerate(samples.T, 1)
    )


def _describe_level(device: str, samples: Floats) -> str:
    if not samples.any() or clips(samples):
        raise InputError(f"{device}: {CLIPPING_HINT if samples.any() else ZEROS_HINT}")
    peak_db = 20 * np.log10(np.abs(samples).max())
    advice = "; if you were speaking, raise its gain" if peak_db < QUIET_DB else ""
    return f"{device}, peak {peak_db:.0f} dB{advice}"


def _models(chosen: settings.Settings) -> str:
    return " ".join(
        model.id for model in load_all(chosen.model, speaking_task=chosen.speaking_task)
    )


def _baseline(name: str) -> str:
    return f"a baseline of {baselines.speech_s(baselines.load(name).frames):.0f} s of speech"


def _voices(text: str) -> str:
    choose_voices(text)
    return text


def _daemon() -> str:
    try:
        return f"running as process {control.ask(protocol.Inspect()).pid}"
    except control.NotRunning:
        return "not running"
