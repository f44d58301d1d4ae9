"""One open media file: its decoded frames, and whether any of it is missing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from streamload.errors import InputError

# No protocol has this name, so a playlist or a concat script can open neither a file nor a URL.
NOTHING_ELSE = {"protocol_whitelist": "none"}
# Tags are often not UTF-8. PyAV 18 has to be told to bear that; 19 does so and has no such option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
PREROLL_S = 0.5  # a lossy decoder needs a run-up after a seek
SHORTFALL_S = 0.25  # codecs pad, so a stated length is only this exact
STATE_THEIR_LENGTH = {"aiff", "au", "matroska", "mov"}  # FFmpeg estimates the others
UNKNOWN_RIFF_BYTES = 0x7FFF_0000  # writers of a stream put a size from here up
OGG_PAGE_BYTES = 65_307


class Track:
    """The first audio track of a file."""

    def __init__(self, file: BinaryIO, container: InputContainer) -> None:
        if not container.streams.audio:
            raise InputError("it has no audio track")
        self._file, self._container = file, container
        self._stream = container.streams.audio[0]
        self._format = container.format.name.partition(",")[0]
        self.is_damaged = False

    @property
    def stated_s(self) -> float | None:
        """The length that the header gives, or that FFmpeg estimates."""
        stream, container = self._stream, self._container
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration else None

    def frames(self, start_s: float = 0) -> Iterator[tuple[float, av.AudioFrame]]:
        """Each frame with its start in seconds, from `start_s` or earlier to the end."""
        frames = self._decode()
        frame = next(frames, None)
        if frame is None:
            return
        origin_s, now_s = frame.time or 0.0, 0.0
        if start_s > PREROLL_S and self._seek(origin_s + start_s - PREROLL_S):
            frames = self._decode()
            frame = next(frames, None)
            if frame is None:
                return
            now_s = (frame.time or 0.0) - origin_s
        while frame is not None:
            timestamp_s = frame.time or 0.0
            yield now_s, frame
            now_s += frame.samples / frame.sample_rate
            frame = next(frames, None)
        self.is_damaged |= self._is_cut(now_s, timestamp_s)

    def _seek(self, time_s: float) -> bool:
        if self._file.seekable() and self._stream.time_base:
            with suppress(av.FFmpegError, OverflowError):
                self._container.seek(int(time_s / self._stream.time_base), stream=self._stream)
                return True
        return False

    def _decode(self) -> Iterator[av.AudioFrame]:
        """Skip a packet that cannot be decoded; stop where no more can be found."""
        try:
            for packet in self._container.demux(self._stream):
                # A WAV of unknown length always ends in a short packet, which counts as corrupt.
                self.is_damaged |= packet.is_corrupt and self._format != "wav"
                try:
                    yield from self._stream.decode(packet)
                except av.FFmpegError:
                    self.is_damaged = True
        except av.FFmpegError:
            self.is_damaged = True

    def _is_cut(self, decoded_s: float, last_timestamp_s: float) -> bool:
        if self._format in ("wav", "ogg"):
            is_cut = _riff_is_cut if self._format == "wav" else _ogg_is_cut
            return self._file.seekable() and is_cut(self._file)
        if self._format == "flac":  # exact, which shows a damaged frame that was dropped too
            return (self.stated_s or 0) > decoded_s + 1e-3
        # Timestamps run ahead of the samples where a call's silences were not recorded.
        decoded_s = max(decoded_s, last_timestamp_s)
        has_lame_header = self._format == "mp3" and bool(self._stream.start_time)
        is_own_length = bool(self._stream.duration) or len(self._container.streams) == 1
        is_stated = has_lame_header or (self._format in STATE_THEIR_LENGTH and is_own_length)
        return is_stated and (self.stated_s or 0) > decoded_s + SHORTFALL_S


@contextmanager
def open_track(path: Path) -> Iterator[Track]:
    """Raises `InputError` with the cause alone: the caller knows the name."""
    try:
        file = path.open("rb")  # given a name, FFmpeg would take "take:1.wav" for a URL
    except OSError as error:
        raise InputError(str(error.strerror).lower()) from error
    with file:
        if not file.peek(1):
            raise InputError("the file is empty")
        try:
            container = av.open(file, "r", container_options=NOTHING_ELSE, **ANY_TAGS)
        except (av.FFmpegError, OSError) as error:
            raise InputError("not an audio or video file, or too damaged to read") from error
        try:
            with container:
                yield Track(file, container)
        except (av.FFmpegError, OSError) as error:  # such as a network drive that has gone
            raise InputError(f"reading failed: {error.strerror}") from error


def _riff_is_cut(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(28)
    if header.startswith(b"RF64"):
        return size < int.from_bytes(header[20:], "little")
    return header.startswith(b"RIFF") and (
        size < int.from_bytes(header[4:8], "little") < UNKNOWN_RIFF_BYTES
    )


def _ogg_is_cut(file: BinaryIO) -> bool:
    """A whole Ogg file ends with a complete page that has the end-of-stream flag."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - OGG_PAGE_BYTES))
    page = file.read().rpartition(b"OggS")[2]
    if len(page) < 23 or not page[1] & 4:
        return True
    body = 23 + page[22]
    return len(page) < body + sum(page[23:body])
