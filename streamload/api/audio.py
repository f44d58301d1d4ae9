"""What the Python interface takes as sound: a file, or an array and its rate."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamload.api.channels import each_channel
from streamload.api.threads import prefetched
from streamload.audio import EACH, Channel
from streamload.audio.files import CHUNK_S, File, decode
from streamload.audio.resample import Conditioner, Samples
from streamload.errors import InputError, warn
from streamload.frontend.analyser import analyse_chunks
from streamload.frontend.crosstalk import analyse_channels
from streamload.frontend.frames import RATE_HZ, Floats, Frames
from streamload.names import as_name

GATHERED_SAMPLES = 15 * RATE_HZ

Audio = File | Samples
Streams = Iterable[tuple[str, Iterator[Frames]]]
"""Each one's name and frames, to be read in order."""


def frames_of(
    audio: Audio,
    rate_hz: float | None = None,
    channel: Channel = None,
    track: int | None = None,
    end_s: float | None = None,
    start_s: float | None = None,
) -> Iterator[Frames]:
    """The times cut a file. Decoding and the front end of long audio each get a thread."""
    if channel == EACH:
        raise InputError(
            "one channel or their mix is needed here: for each, use predict or timeline"
        )
    samples = _decoder(audio, rate_hz, channel, track, start_s, end_s)()
    return prefetched(analyse_chunks(_gathered(prefetched(samples))))


def own_frames_of(
    audio: Audio,
    rate_hz: float | None,
    channel: int,
    track: int | None,
    end_s: float | None,
    start_s: float | None,
) -> Iterator[Frames]:
    """A channel that the audio is known to have, without the speech that leaks into it."""
    samples = _decoder(audio, rate_hz, EACH, track, start_s, end_s)()
    return (channels[channel - 1] for channels in analyse_channels(samples))


def streams_of(
    audio: Audio,
    name: str,
    rate_hz: float | None = None,
    channel: Channel = None,
    track: int | None = None,
    end_s: float | None = None,
    start_s: float | None = None,
) -> Streams:
    """One stream or, for `EACH`, one for each channel."""
    if channel == EACH:
        return each_channel(name, _decoder(audio, rate_hz, channel, track, start_s, end_s))
    return [(name, frames_of(audio, rate_hz, channel, track, end_s, start_s))]


def _decoder(
    audio: Audio,
    rate_hz: float | None,
    channel: Channel,
    track: int | None,
    start_s: float | None,
    end_s: float | None,
) -> Callable[[], Iterator[Floats]]:
    if isinstance(audio, str | PathLike):
        if rate_hz is not None:
            raise InputError("rate_hz is for arrays: a file states its own rate")
        return partial(decode, audio, channel=channel, track=track, start_s=start_s, end_s=end_s)
    array = as_samples(audio, "one file's path or an array of samples")
    if rate_hz is None:
        raise InputError("an array needs its sample rate: pass rate_hz")
    if track is not None:
        raise InputError("track is for files: an array has only channels")
    return partial(_conditioned, array, rate_hz, channel)


def as_samples(audio: Samples, expected: str = "an array of samples") -> Samples:
    samples: NDArray[Any] = np.asarray(audio)
    if not samples.ndim or samples.dtype.kind in "OSU":
        raise InputError(f"expected {expected}, not {type(audio).__name__}")
    return samples


def stream_name(audio: Audio) -> str:
    return as_name(Path(audio).stem) if isinstance(audio, str | PathLike) else "array"


def as_text(file: File) -> str:
    """A file's name as given, with any bytes that JSON cannot hold spelled out."""
    return os.fsencode(file).decode(errors="backslashreplace")


def _gathered(chunks: Iterable[Floats]) -> Iterator[Floats]:
    """Fewer and longer chunks, as the decoder and the front end evict each other from the cache."""
    held: list[Floats] = []
    for chunk in chunks:
        held.append(chunk)
        if sum(map(len, held)) >= GATHERED_SAMPLES:
            yield np.concatenate(held)
            held = []
    if held:
        yield np.concatenate(held)


def _conditioned(samples: Samples, rate_hz: float, channel: Channel) -> Iterator[Floats]:
    conditioner = Conditioner(rate_hz, channel)
    if samples.ndim == 2 and 0 < len(samples) < samples.shape[1]:
        raise InputError(f"expected (samples, channels), not {samples.shape}: transpose the array")
    size = int(CHUNK_S * rate_hz)
    for start in range(0, len(samples), size):
        yield conditioner.push(samples[start : start + size])
    yield conditioner.flush()
    if conditioner.bad_samples:
        message = f"{conditioner.bad_samples} samples are NaN or far beyond full scale"
        warn(f"{message}; taken as silence")
