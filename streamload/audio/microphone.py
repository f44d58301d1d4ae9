"""Microphones, through PortAudio, each opened at its own rate, and again when it comes back."""

import math
import threading
import time
import warnings
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from streamload.audio import EACH, Channel
from streamload.audio.chunk import WAIT_S, AudioChunk
from streamload.audio.clock import Offset
from streamload.audio.resample import Conditioner
from streamload.errors import InputError, StreamloadWarning
from streamload.frontend.frames import FRAME_SAMPLES, RATE_HZ, STEP_SAMPLES, Floats

CALLBACKS_PER_S = 10  # each one wakes the process, which is most of what silence costs
CALLBACK_SAMPLES = RATE_HZ // CALLBACKS_PER_S
BACKLOG_S = 60  # how much waits for a reader that has stalled
LOST_AFTER_S = 1.5
RETRY_S = 2.0  # looking for devices probes every sound card
CLOCK_MEMORY_S = 2.0
MME_NAME_LENGTH = 31  # Windows's oldest sound system cuts names here
KERNEL_STREAMING = "Windows WDM-KS"  # lists a device's pins, under names of its own


class DeviceLost(InputError):
    """The microphone is absent, busy or gone. It may come back."""


class UnknownDevice(DeviceLost):
    """No device has the name that was asked for."""


class Device(NamedTuple):
    number: int  # PortAudio's, which changes at a reboot
    name: str
    system: str  # such as ALSA, Core Audio or WASAPI
    channels: int
    rate_hz: int
    default: bool


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise InputError(
            f"cannot use microphones: {error}; on Debian or Ubuntu, "
            "run  sudo apt-get install libportaudio2"
        ) from error
    except Exception as error:  # a PortAudioError, whose class a failed import leaves out of reach
        raise DeviceLost(f"the sound system is down: {error}") from error
    return sounddevice


def devices() -> list[Device]:
    """The input devices, as they were when PortAudio last looked, named as `choose` takes them."""
    sound = _portaudio()
    known = [
        Device(
            found["index"],
            found["name"],
            sound.query_hostapis(found["hostapi"])["name"],
            found["max_input_channels"],
            round(found["default_samplerate"]),
            found["index"] == sound.default.device[0],
        )
        for found in sound.query_devices()
        if found["max_input_channels"]
    ]
    return _numbered([device._replace(name=_whole_name(device, known)) for device in known])


def _whole_name(device: Device, known: list[Device]) -> str:
    """Windows lists a device once for each sound system, so another has the end that MME cut."""
    if device.system != "MME" or len(device.name) < MME_NAME_LENGTH:
        return device.name
    others = (other for other in known if other.system not in ("MME", KERNEL_STREAMING))
    names = {other.name for other in others if other.name.startswith(device.name)}
    return names.pop() if len(names) == 1 else device.name


def _numbered(known: list[Device]) -> list[Device]:
    """Devices of one name become `USB Audio (1 of 2)` and so on.

    The count is part of the name, so that when one is unplugged the next does not take its place.
    """
    totals = Counter((device.system, device.name) for device in known)
    seen: Counter[tuple[str, str]] = Counter()
    numbered = []
    for device in known:
        seen[key := (device.system, device.name)] += 1
        suffix = f" ({seen[key]} of {totals[key]})" if totals[key] > 1 else ""
        numbered.append(device._replace(name=device.name + suffix))
    return numbered


def rescan() -> None:
    """Look for devices again. This ends every open stream of the process."""
    sound = _portaudio()
    with suppress(sound.PortAudioError):
        sound._terminate()  # sounddevice has no public way, and its list otherwise stays stale
    try:
        sound._initialize()
    except sound.PortAudioError as error:
        raise DeviceLost(f"the sound system is down: {error}") from error


def choose(name: str | None, known: list[Device]) -> Device:
    """The default device, the one of that name, or the only one with `name` in its name."""
    if name is None:
        if not known:
            raise DeviceLost("no microphone was found: plug one in, or start the sound server")
        return max(known, key=lambda device: device.default)
    near = [device for device in known if name.casefold() in device.name.casefold()]
    near = [device for device in near if name.casefold() == device.name.casefold()] or near
    near = [device for device in near if device.system != KERNEL_STREAMING] or near
    names = ", ".join(dict.fromkeys(repr(device.name) for device in near or known)) or "none"
    if not near:
        raise UnknownDevice(f"no input device is called {name!r}; this machine has {names}")
    is_once_a_system = len({device.system for device in near}) == len(near)
    if not is_once_a_system or len({device.name[:MME_NAME_LENGTH] for device in near}) > 1:
        raise InputError(f"{name!r} could be any of {names}: give more of the name")
    return near[0]


def held_back_s(rate_hz: int) -> float:
    """The most that the resampler keeps until its next call."""
    return {16_000: 0.0, 44_100: 0.041, 48_000: 0.037}.get(rate_hz, 0.08)


class Microphone:
    """An open input stream. Without `channel` the first two are mixed. `each` gives `channels`."""

    def __init__(self, name: str | None = None, channel: Channel = None, channels: int = 2) -> None:
        sound, self.device = _portaudio(), choose(name, devices())
        self._channel = channel
        self._channels = channels if channel == EACH else channel or min(2, self.device.channels)
        if self._channels > self.device.channels:
            raise InputError(f"{self.device.name!r} has no channel {self._channels}")
        self._start_afresh()
        self._arrived: deque[tuple[bytes, float]] = deque()
        self._enough = threading.Event()
        self._overflowed = False
        self._callbacks_wanted = 0
        self._callback_samples = self.device.rate_hz // CALLBACKS_PER_S
        try:
            self._stream = sound.RawInputStream(
                self.device.rate_hz,
                self._callback_samples,
                self.device.number,
                self._channels,
                "float32",
                callback=self._copy,
            )
            self._stream.start()
        except sound.PortAudioError as error:
            raise DeviceLost(f"cannot open {self.device.name!r}: {error}") from error
        self._arrived_at = time.monotonic()

    def _start_afresh(self) -> None:
        self._conditioner = Conditioner(self.device.rate_hz, self._channel)
        self._clock = Offset(CLOCK_MEMORY_S)
        self._callbacks_read = self._resampled = 0
        # Throwing the first samples away makes each half second of frames, and what the resampler
        # holds back, end just as a callback does. So few callbacks add no delay.
        held_back = round(held_back_s(self.device.rate_hz) * RATE_HZ)
        self._to_skip = CALLBACK_SAMPLES - (FRAME_SAMPLES - STEP_SAMPLES) - held_back

    def _copy(self, data: Any, _count: int, _times: Any, flags: Any) -> None:
        is_full = len(self._arrived) >= BACKLOG_S * CALLBACKS_PER_S
        if is_full or flags.input_overflow:
            self._overflowed = True
        if not is_full:
            self._arrived.append((bytes(data), time.time()))
        if len(self._arrived) >= self._callbacks_wanted:
            self._enough.set()

    def read(self, wanted: int) -> AudioChunk:
        """Sleep until about `wanted` samples at 16 kHz have come, but no longer than WAIT_S."""
        needed = math.ceil((self._resampled + wanted) / CALLBACK_SAMPLES)
        self._callbacks_wanted = max(1, needed - self._callbacks_read)
        self._enough.clear()
        if len(self._arrived) < self._callbacks_wanted:
            self._enough.wait(WAIT_S)
        if arrived := [self._arrived.popleft() for _ in range(len(self._arrived))]:
            self._arrived_at = time.monotonic()
            return self._condition(arrived)
        # When a device or its server goes, the callbacks stop and nothing is raised.
        if time.monotonic() - self._arrived_at > LOST_AFTER_S:
            raise DeviceLost(f"{self.device.name!r} has stopped: is it still plugged in?")
        return AudioChunk()

    def _condition(self, arrived: list[tuple[bytes, float]]) -> AudioChunk:
        after_gap, self._overflowed = self._overflowed, False
        if after_gap:
            self._start_afresh()
        for _, arrival in arrived:
            self._callbacks_read += 1
            read_s = self._callbacks_read * self._callback_samples / self.device.rate_hz
            began = self._clock.update(read_s, arrival)
        raw = np.frombuffer(b"".join(data for data, _ in arrived), np.float32)
        samples = self._conditioner.push(raw.reshape(-1, self._channels))
        skipped = max(0, self._to_skip - self._resampled)
        self._resampled += len(samples)
        return AudioChunk(samples[skipped:], began + self._resampled / RATE_HZ, after_gap)

    def close(self) -> None:
        self._stream.close()


@contextmanager
def open_microphone(device: str | None = None) -> Iterator[Iterator[Floats]]:
    """Hold a microphone open, and give its sound in mono 16 kHz chunks of about 0.1 s."""

    def chunks() -> Iterator[Floats]:
        while True:
            if len(samples := microphone.read(1).samples):
                yield samples

    with closing(Microphone(device)) as microphone:
        yield chunks()


class MicrophoneSource:
    """Reports a lost device as a problem, and keeps trying to open it again.

    Looking for devices ends every stream of the process, and a frozen sound server hangs it, so
    there is one of these to a process. A name that matches nothing is refused unless `wait` is set.
    """

    live = True

    def __init__(
        self, name: str | None, *, channel: Channel = None, channels: int = 2, wait: bool = False
    ) -> None:
        self.rate_hz: int | None = None
        self._name, self._channel, self._channels = name, channel, channels
        self._microphone: Microphone | None = None
        self._problem: str | None = None
        self._tried_at = 0.0
        try:
            choose(name, devices())
        except DeviceLost as error:
            if isinstance(error, UnknownDevice) and not wait:
                raise

    def start(self) -> str | None:
        try:
            if self._tried_at:
                rescan()
            self._microphone = Microphone(self._name, self._channel, self._channels)
        except DeviceLost as error:
            self._lose(error)
        else:
            self.rate_hz, self._problem = self._microphone.device.rate_hz, None
        self._tried_at = time.monotonic()
        return self._problem

    def stop(self) -> None:
        if self._microphone:
            self._microphone.close()
        self._microphone = None

    def read(self, wanted: int) -> AudioChunk:
        if self._microphone and not self._problem:
            try:
                return self._microphone.read(wanted)
            except DeviceLost as error:
                self._lose(error)  # closing may hang, so the news goes out first
        else:
            self.stop()
            time.sleep(WAIT_S)
            if time.monotonic() - self._tried_at >= RETRY_S:
                self.start()
        return AudioChunk(problem=self._problem)

    def _lose(self, error: DeviceLost) -> None:
        if not self._problem:
            warnings.warn(f"{error} (waiting for it)", StreamloadWarning, stacklevel=1)
        self._problem = str(error)
