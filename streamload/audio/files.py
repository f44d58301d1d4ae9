"""Audio and video files as mono samples at 16 kHz, in constant memory."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from os import PathLike
from pathlib import Path

import av
import numpy as np
from av.audio.frame import format_dtypes

from streamload.audio import EACH, Channel
from streamload.audio.container import holding_signals
from streamload.audio.resample import BLOCKS_PER_S, MEMORY_BLOCKS, Conditioner, Samples
from streamload.audio.track import Placed, TrackReader, open_track
from streamload.errors import InputError, warn
from streamload.frontend.frames import RATE_HZ, Floats

CHUNK_S = 4
RESAMPLER_S = 0.1  # how far it looks each way
MIXER_S = MEMORY_BLOCKS / BLOCKS_PER_S

File = str | PathLike[str]


def decode(
    path: File,
    *,
    channel: Channel = None,
    track: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Iterator[Floats]:
    """A file, or the part between two times, in chunks of a few seconds.

    Times are the container's: a gap in its timestamps, or before late audio, is silence.
    `channel` and `track` count from 1; without a channel all are mixed, and with `each` the chunks
    are (samples, channels). A file that is cut short or damaged gives what it has, with a warning.
    One that has nothing raises `InputError` at once.
    """
    chunks = _decoded(path, channel, track, start_s or 0.0, math.inf if end_s is None else end_s)
    with closing(chunks):
        while True:
            with holding_signals(Path(path)):
                chunk = next(chunks, None)
            if chunk is None:
                return
            yield chunk


def _decoded(
    path: File, channel: Channel, track: int | None, start_s: float, end_s: float
) -> Generator[Floats, None, None]:
    try:
        if not 0 <= start_s < end_s - 1 / RATE_HZ:
            raise InputError(f"{start_s:g} s to {end_s:g} s is not a span of time")
        with open_track(Path(path), track) as opened:
            if track is None and opened.count > 1:
                used = f"using audio track {opened.number} of {opened.count}"
                warn(f"{path}: {used}; --track chooses")
            decoder = _Decoder(opened, channel)
            yield from decoder.between(start_s, end_s)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for doubt in decoder.doubts():
        warn(f"{path}: {doubt}")


def read(
    path: File,
    *,
    channel: Channel = None,
    track: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Floats:
    """All that `decode` gives, as one array."""
    chunks = decode(path, channel=channel, track=track, start_s=start_s, end_s=end_s)
    return np.concatenate(list(chunks))


def duration_s(path: File) -> float:
    """The length that a file states or suggests, without decoding it; 0 if there is none."""
    try:
        with holding_signals(Path(path)), open_track(Path(path), 1) as track:
            return track.stated_s or 0.0
    except InputError:
        return 0.0


class _Decoder:
    def __init__(self, track: TrackReader, channel: Channel) -> None:
        self._track, self._channel = track, channel
        self._position = 0  # in samples at 16 kHz
        self._bad_samples = 0

    def between(self, start_s: float, end_s: float) -> Iterator[Floats]:
        # Starting on a whole second puts the resampler in the phase that it has in a full read.
        lead_in_s = max(0, math.floor(start_s - RESAMPLER_S - MIXER_S))
        self._position = lead_in_s * RATE_HZ
        first = round(start_s * RATE_HZ)
        for chunk in self._condition(self._blocks(lead_in_s, end_s + RESAMPLER_S)):
            end_s = min(end_s, self._track.end_s)
            stop = round(min(len(chunk), end_s * RATE_HZ - self._position))
            part = chunk[max(0, first - self._position) : max(0, stop)]
            self._position += len(chunk)
            if len(part):
                yield part
        if min(self._position, end_s * RATE_HZ) <= first:
            raise InputError(f"no audio after {start_s:g} s" if start_s else "it holds no audio")

    def doubts(self) -> Iterator[str]:
        if self._track.is_damaged:
            read_s = self._position / RATE_HZ
            yield f"the file is cut short or damaged; using the {read_s:.1f} s that can be read"
        if (jump_s := self._track.first_jump_s) is not None:
            yield f"its timestamps jump by hours at {jump_s:.1f} s; later times leave the jump out"
        if self._bad_samples:
            yield f"{self._bad_samples} samples are NaN or far beyond full scale; taken as silence"

    def _condition(self, blocks: Iterable[tuple[int, Samples]]) -> Iterator[Floats]:
        """Joined recordings and broadcasts can change their rate or channels part of the way in."""
        first = 0
        for (rate_hz, count), run in groupby(blocks, lambda block: (block[0], block[1].shape[1])):
            if self._channel == EACH and count != (first := first or count):
                raise InputError(f"it goes from {first} to {count} channels: choose one of them")
            conditioner = Conditioner(rate_hz, self._channel)
            for _, samples in run:
                yield conditioner.push(samples)
            yield conditioner.flush()
            self._bad_samples += conditioner.bad_samples

    def _blocks(self, start_s: float, end_s: float) -> Iterator[tuple[int, Samples]]:
        """Rates and (samples, channels), from `start_s` on without a break."""
        frames = _until(end_s, self._track.frames(start_s))
        for (rate_hz, *_), run in groupby(frames, lambda placed: _setup(placed[1])):
            count = 0
            for samples in _joined(run, rate_hz, start_s):
                count += len(samples)
                yield rate_hz, samples
            start_s += count / rate_hz


def _until(end_s: float, frames: Iterable[Placed]) -> Iterator[Placed]:
    """The frame after the end is kept too, to show how far a gap reaches."""
    for time_s, frame in frames:
        yield min(time_s, end_s), frame
        if time_s >= end_s:
            return


def _joined(frames: Iterable[Placed], rate_hz: int, start_s: float) -> Iterator[Samples]:
    """Gaps are filled and overlaps dropped. Codec frames are tiny, so FFmpeg queues them."""
    fifo, count, early = av.AudioFifo(), 0, 0
    for time_s, frame in frames:
        step = round((time_s - start_s) * rate_hz) - count
        step = 0 if count and abs(step) == 1 else step  # mere rounding
        if step <= -frame.samples:
            continue
        if fifo.samples and (step or fifo.samples >= CHUNK_S * rate_hz):
            yield _drained(fifo)[early:]
            early = 0
        for left in range(step, 0, -CHUNK_S * rate_hz):
            yield np.zeros((min(left, CHUNK_S * rate_hz), frame.layout.nb_channels), np.float32)
        early += max(0, -step)
        count += step + frame.samples
        frame.pts = None  # or the queue refuses a gap
        fifo.write(frame)
    if fifo.samples:
        yield _drained(fifo)[early:]


def _setup(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


def _drained(fifo: av.AudioFifo) -> Samples:
    frame = fifo.read()
    assert frame is not None, "the queue was empty"
    if frame.format.name not in format_dtypes:
        raise InputError(f"samples of type {frame.format.name} are not supported")
    samples = frame.to_ndarray()
    return samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
