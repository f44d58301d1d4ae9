"""Opening a media file, and choosing its audio track."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from streamload import signals
from streamload.audio.headers import is_big_endian_wav, is_evident_wav, mended
from streamload.errors import InputError

# No protocol has this name, so a playlist or a concat script can open neither a file nor a URL.
NOTHING_ELSE = {"protocol_whitelist": "none"}
# Tags are often not UTF-8. PyAV 18 has to be told to bear that; 19 does so and has no such option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
# FFmpeg searches a WAV's samples for DTS or AC-3, which would take longer than a clip's analysis.
BRIEF_SEARCH = {"max_probe_packets": "2"}
SILENT = 1e-4  # of full scale: above dither, below any microphone's own noise

Fact = TypeVar("Fact")


@contextmanager
def open_container(path: Path) -> Iterator[tuple[BinaryIO, InputContainer]]:
    """Raises `InputError` with the cause alone: the caller knows the name."""
    try:
        file = path.open("rb")  # given a name, FFmpeg would take "take:1.wav" for a URL
    except OSError as error:
        raise InputError(str(error.strerror).lower()) from error
    with file:
        if not (opening := file.peek(1)):
            raise InputError("the file is empty")
        options = NOTHING_ELSE | (BRIEF_SEARCH if is_evident_wav(opening) else {})
        try:
            container = av.open(mended(file), "r", container_options=options, **ANY_TAGS)
        except (av.FFmpegError, OSError) as error:
            raise InputError("not an audio or video file, or too damaged to read") from error
        try:
            with container:
                yield file, container
        except (av.FFmpegError, OSError) as error:  # such as a network drive that has gone
            raise InputError(f"reading failed: {error.strerror}") from error


def holding_signals(path: Path) -> AbstractContextManager[None]:
    """Around work on a file: PyAV swallows a Ctrl+C that lands while it calls back into Python.

    A pipe may wait without end, so there a signal must get through.
    """
    return signals.deferred() if os.path.isfile(path) else nullcontext()  # noqa: PTH113 (no error)


def packets(container: InputContainer, stream: av.AudioStream) -> Iterator[av.Packet]:
    """After the last packet, PyAV trips over any stream that began part of the way in."""
    with suppress(IndexError):
        yield from container.demux(stream)


def decoder(file: BinaryIO, stream: av.AudioStream) -> av.AudioCodecContext:
    """The stream's own, but for a big-endian WAV, which FFmpeg would decode as little-endian."""
    own = stream.codec_context
    if not (own.name.startswith("pcm_") and own.name.endswith("le") and is_big_endian_wav(file)):
        return own
    right = cast(av.AudioCodecContext, av.CodecContext.create(own.name[:-2] + "be", "r"))
    right.sample_rate, right.layout = own.sample_rate, own.layout
    return right


def choose_track(path: Path, container: InputContainer, wanted: int | None) -> int:
    """From 1. Unless one is wanted, it is the one that a player starts with, if that has sound."""
    tracks = container.streams.audio
    if not tracks:
        raise InputError("it has no audio track")
    if wanted is not None:
        if not 1 <= wanted <= len(tracks):
            choice = "only track 1" if len(tracks) == 1 else f"tracks 1 to {len(tracks)}"
            raise InputError(f"there is no audio track {wanted}: it has {choice}")
        return wanted
    numbers = sorted(
        range(1, len(tracks) + 1),
        key=lambda number: Disposition.default not in tracks[number - 1].disposition,
    )
    if len(numbers) == 1 or not path.is_file():
        return numbers[0]
    return next((number for number in numbers if remembered(_has_sound, path, number)), numbers[0])


def remembered(find: Callable[..., Fact], path: Path, *arguments: object) -> Fact:
    """`find(path, *arguments)`, worked out once for the many segments of an unchanged file."""
    status = path.stat()
    version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    fact: Fact = _remembered(find, path, version, *arguments)
    return fact


@lru_cache(maxsize=64)
def _remembered(find: Callable[..., Any], path: Path, _version: object, *arguments: object) -> Any:
    return find(path, *arguments)


def _has_sound(path: Path, number: int) -> bool:
    with open_container(path) as (_, container):
        stream = container.streams.audio[number - 1]
        if stream.codec_context is None:
            return False
        try:
            decoded = map(stream.decode, packets(container, stream))
            return any(_is_audible(frame) for frames in decoded for frame in frames)
        except (av.FFmpegError, ValueError):  # reading it will say what is wrong
            return True


def _is_audible(frame: av.AudioFrame) -> bool:
    samples = frame.to_ndarray()
    full_scale = 1 if samples.dtype.kind == "f" else math.ldexp(1, 8 * samples.itemsize - 1)
    return bool(np.ptp(samples.astype(float)) > 2 * SILENT * full_scale)
