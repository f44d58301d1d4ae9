"""Audio and video files as mono samples at 16 kHz, in constant memory."""

import math
import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby
from os import PathLike
from pathlib import Path

import av
import numpy as np
from av.audio.frame import format_dtypes

from streamload.audio.container import Track, open_track
from streamload.audio.resample import Conditioner, Samples
from streamload.errors import InputError, StreamloadWarning
from streamload.frontend.frames import RATE_HZ, Floats

CHUNK_S = 4

File = str | PathLike[str]


def decode(
    path: File,
    *,
    channel: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Iterator[Floats]:
    """A file, or the part between two times, in chunks of a few seconds.

    `channel` counts from 1; without it all are mixed. A file that is cut short or damaged gives
    what it has, with a warning. One that has nothing raises `InputError` at the first chunk.
    """
    start_s, end_s = start_s or 0.0, math.inf if end_s is None else end_s
    try:
        if not 0 <= start_s < end_s - 1 / RATE_HZ:
            raise InputError(f"{start_s:g} s to {end_s:g} s is not a span of time")
        with open_track(Path(path)) as track:
            decoder = _Decoder(track, channel)
            yield from decoder.between(start_s, end_s)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for doubt in decoder.doubts():
        warnings.warn(f"{path}: {doubt}", StreamloadWarning, stacklevel=2)


def read(
    path: File,
    *,
    channel: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Floats:
    """All that `decode` gives, as one array."""
    return np.concatenate(list(decode(path, channel=channel, start_s=start_s, end_s=end_s)))


def duration_s(path: File) -> float:
    """The length that a file states or suggests, without decoding it; 0 if there is none."""
    try:
        with open_track(Path(path)) as track:
            return track.stated_s or 0.0
    except InputError:
        return 0.0


class _Decoder:
    def __init__(self, track: Track, channel: int | None) -> None:
        self._track, self._channel = track, channel
        self._position = 0  # in samples at 16 kHz
        self._bad_samples = 0

    def between(self, start_s: float, end_s: float) -> Iterator[Floats]:
        # Starting on a whole second puts the resampler in the phase that it has in a full read.
        lead_in_s = max(0, math.floor(start_s - 0.1))
        self._position = lead_in_s * RATE_HZ
        first = round(start_s * RATE_HZ)
        for chunk in self._condition(self._blocks(lead_in_s, end_s + 0.1)):
            stop = round(min(len(chunk), end_s * RATE_HZ - self._position))
            part = chunk[max(0, first - self._position) : max(0, stop)]
            self._position += len(chunk)
            if len(part):
                yield part
        if self._position <= first:
            raise InputError(f"no audio after {start_s:g} s" if start_s else "it holds no audio")

    def doubts(self) -> Iterator[str]:
        if self._track.is_damaged:
            read_s = self._position / RATE_HZ
            yield f"the file is cut short or damaged; using the {read_s:.1f} s that can be read"
        if self._bad_samples:
            yield f"{self._bad_samples} samples are NaN or far beyond full scale; taken as silence"

    def _condition(self, blocks: Iterable[tuple[int, Samples]]) -> Iterator[Floats]:
        """Joined recordings and broadcasts can change their rate or channels part of the way in."""
        for (rate_hz, _), run in groupby(blocks, lambda block: (block[0], block[1].shape[1])):
            conditioner = Conditioner(rate_hz, self._channel)
            for _, samples in run:
                yield conditioner.push(samples)
            yield conditioner.flush()
            self._bad_samples += conditioner.bad_samples

    def _blocks(self, start_s: float, end_s: float) -> Iterator[tuple[int, Samples]]:
        """Rates and (samples, channels). Codec frames are tiny, so FFmpeg joins them first."""
        frames = self._track.frames(start_s)
        for (rate_hz, *_), run in groupby(frames, lambda timed: _setup(timed[1])):
            fifo, early = av.AudioFifo(), 0
            for time_s, frame in run:
                if time_s >= end_s:
                    break
                early += max(0, min(frame.samples, round((start_s - time_s) * rate_hz)))
                frame.pts = None  # or the queue refuses a gap
                fifo.write(frame)
                if fifo.samples >= CHUNK_S * rate_hz:
                    yield rate_hz, _drained(fifo)[early:]
                    early = 0
            if fifo.samples:
                yield rate_hz, _drained(fifo)[early:]
            if time_s >= end_s:
                return


def _setup(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


def _drained(fifo: av.AudioFifo) -> Samples:
    frame = fifo.read()
    assert frame is not None, "the queue was empty"
    if frame.format.name not in format_dtypes:
        raise InputError(f"samples of type {frame.format.name} are not supported")
    samples = frame.to_ndarray()
    return samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
