"""One audio track of a file: its frames on the container's clock, and whether any are missing.

Timestamps may be rounded, jittery or wrong.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, pairwise
from pathlib import Path
from statistics import fmean, median_low
from typing import NamedTuple

import av
from av.format import Flags

from streamload.audio import headers
from streamload.audio.container import choose_track, decoder, open_container, packets, remembered
from streamload.audio.frame_index import CODECS, FRAMES_PER_ENTRY, frame_index
from streamload.errors import InputError

RUN_S = 0.5  # timestamps are judged by this much sound, never one by one
ROUNDING_S = 0.001  # Matroska, FLV and ASF count in milliseconds
MIN_STEP_S = 0.015  # less than one lost packet of a call
JITTER_S = 0.1  # the least step where the file starts or ends, and no whole run bears it out
MAX_OVERLAP_S = 0.5  # a longer step back is a clock that has started again
MAX_GAPS_S = 3 * 3600  # in all, beyond the length of the sound itself
SHORTFALL_S = 0.25  # codecs pad, so a stated length is only this exact
STATE_THEIR_LENGTH = {"aiff", "au", "matroska", "mov"}  # FFmpeg estimates the others
BROADCAST_FORMATS = {"mpeg", "mpegts"}  # joined by plain copying, so a clock may start again
CLOCK_PROBES = 32
AMR_CODECS = {"amr_nb", "amr_wb"}
AMR_PAUSE_BYTES = 6  # a packet of comfort noise, or of nothing, which FFmpeg cannot decode
AMR_FRAMES_PER_S = 50

Stamped = tuple[float | None, av.AudioFrame]
Placed = tuple[float, av.AudioFrame]


def length_s(frame: av.AudioFrame) -> float:
    return frame.samples / frame.sample_rate


def _next_run(frames: Iterator[Stamped], begun: Iterable[Stamped] = ()) -> list[Stamped]:
    """`begun`, and as many of `frames` as make it `RUN_S` long."""
    run = list(begun)
    run_s = _run_s(run)
    while run_s < RUN_S and (stamped := next(frames, None)):
        run.append(stamped)
        run_s += length_s(stamped[1])
    return run


def start_of(run: Iterable[Stamped]) -> float | None:
    """The first frame's timestamp as most of the run has it, with the rounding averaged out."""
    if not (starts_s := _starts(run)):
        return None
    usual_s = median_low(starts_s)
    return fmean(start_s for start_s in starts_s if abs(start_s - usual_s) <= ROUNDING_S)


class Placer:
    """Lays frames end to end, and leaves a gap or an overlap where the timestamps insist."""

    def __init__(self, origin_s: float, now_s: float) -> None:
        self.origin_s = origin_s  # the timestamp of 0 s
        self.now_s = now_s
        self.gaps_s = 0.0
        self.first_jump_s: float | None = None  # where a gap was too long to be believed

    def place(self, frames: Iterator[Stamped]) -> Iterator[Placed]:
        ahead: deque[Stamped] = deque()
        while stamped := ahead.popleft() if ahead else next(frames, None):
            stamp_s, frame = stamped
            if stamp_s is not None and abs(stamp_s - self.origin_s - self.now_s) > MIN_STEP_S:
                run = _next_run(frames, (stamped, *ahead))
                ahead = deque(run[1:])
                self._follow(run)
            yield self.now_s, frame
            self.now_s += length_s(frame)

    def _follow(self, run: list[Stamped]) -> None:
        """Take the step that a whole run agrees on. Jitter and one bad timestamp make none."""
        steps_s = [start_s - self.origin_s - self.now_s for start_s in _starts(run)]
        least_s = MIN_STEP_S if _run_s(run) >= RUN_S else JITTER_S
        if min(steps_s) <= least_s and max(steps_s) >= -least_s:
            return
        step_s = min(steps_s, key=abs)
        sound_s = self.now_s - self.gaps_s
        if step_s < -MAX_OVERLAP_S:
            self.origin_s += step_s
        elif self.gaps_s + step_s > MAX_GAPS_S + sound_s:
            self.origin_s += step_s
            self.first_jump_s = self.now_s if self.first_jump_s is None else self.first_jump_s
        else:
            self.now_s += step_s
            self.gaps_s += step_s


def _run_s(run: Iterable[Stamped]) -> float:
    return sum(length_s(frame) for _, frame in run)


def _starts(run: Iterable[Stamped]) -> list[float]:
    """When the run starts, according to each of its timestamps."""
    starts_s, run_s = [], 0.0
    for stamp_s, frame in run:
        if stamp_s is not None:
            starts_s.append(stamp_s - run_s)
        run_s += length_s(frame)
    return starts_s


class _FirstPacket(NamedTuple):
    at: int
    size: int
    stamp_s: float
    length_s: float


class TrackReader:
    """0 s is the start of the file's earliest stream, as in a player."""

    def __init__(self, path: Path, number: int | None, opened: ExitStack) -> None:
        self._path, self._opened = path, opened
        self._open(number)
        self.count = len(self._container.streams.audio)
        self._format = self._container.format.name.partition(",")[0]
        self._codec = self._stream.codec_context.codec.canonical_name
        # Such a format has no timestamps, and those that FFmpeg makes up can be wrong.
        is_bare = self._container.format.flags & Flags.generic_index.value
        self._is_counted = bool(is_bare) and self._format not in ("flac", "ogg")
        self._first: _FirstPacket | None = None
        self._placer = Placer(0, 0)
        self.is_damaged = False
        self.end_s = math.inf  # set by a seek after which FFmpeg would keep an encoder's padding

    @property
    def stated_s(self) -> float | None:
        """The length that the header gives, or that FFmpeg estimates."""
        stream, container = self._stream, self._container
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration else None

    @property
    def first_jump_s(self) -> float | None:
        return self._placer.first_jump_s

    def frames(self, start_s: float = 0) -> Iterator[Placed]:
        """Each frame with its start in seconds, from `start_s` or earlier to the end."""
        frames = self._decode()
        if not (run := _next_run(frames)):
            return
        first_s = start_of(run) or 0.0
        if (own_s := run[0][0]) is not None and own_s < first_s - JITTER_S:  # a gap comes at once
            first_s = own_s
        self._placer = Placer(self._origin_s(first_s), 0)
        stamp_s = self._placer.origin_s + start_s
        frames = chain(run, frames)
        if stamp_s > first_s + 2 * RUN_S and self._file.seekable():
            frames = self._from(stamp_s, first_s, run[-1][1])
        yield from self._placer.place(frames)
        self.is_damaged |= self._is_cut()

    def _open(self, number: int | None) -> None:
        self._opened.close()
        self._file, self._container = self._opened.enter_context(open_container(self._path))
        self.number = choose_track(self._path, self._container, number)
        self._stream = self._container.streams.audio[self.number - 1]
        if self._stream.codec_context is None:
            raise InputError("there is no decoder for its audio")
        self._decoder = decoder(self._file, self._stream)

    def _origin_s(self, first_s: float) -> float:
        """A track that is alone can seem late only by its codec's delay."""
        if len(self._container.streams) == 1 or self._container.start_time is None:
            return first_s
        start_s = self._container.start_time / av.time_base
        return start_s if first_s - start_s > MIN_STEP_S else first_s

    def _from(self, stamp_s: float, first_s: float, sample: av.AudioFrame) -> Iterator[Stamped]:
        """Frames from before `stamp_s`. A seek can land late, so each try goes further back."""
        back_s = RUN_S if not self._clock_restarts() else math.inf  # a decoder needs a run-up
        while stamp_s - back_s > first_s:
            try:
                frames = self._seek(stamp_s - back_s, length_s(sample))
            except (av.FFmpegError, OverflowError):
                frames = iter(())
            run = _next_run(frames)
            self.is_damaged = False  # landing within a packet is no damage
            landed_s = start_of(run)
            if self._is_counted and run and run[-1][1].sample_rate != sample.sample_rate:
                break  # FFmpeg miscounts past a change of rate, and its decoder keeps the new one
            if landed_s is not None and landed_s < stamp_s:
                self._placer.now_s = landed_s - self._placer.origin_s
                return chain(run, frames)
            if not run and stamp_s - first_s > 2 * (self.stated_s or math.inf):
                return frames
            back_s *= 4
        self.end_s = math.inf
        self._open(self.number)
        return self._decode()

    def _seek(self, stamp_s: float, frame_s: float) -> Iterator[Stamped]:
        if found := self._locate(stamp_s, frame_s):
            self._container.seek(found[0], unsupported_byte_offset=True)
            # FFmpeg would trim this packet as it trims a file's first.
            next(packets(self._container, self._stream), None)
            return self._decode(found[1])
        self._container.seek(int(stamp_s / (self._stream.time_base or 1)), stream=self._stream)
        return self._decode()

    def _locate(self, stamp_s: float, frame_s: float) -> tuple[int, float] | None:
        """Where a packet starts in bytes and ends in time, if FFmpeg's search is wrong or slow."""
        if not (first := self._first):
            return None
        wanted_s = stamp_s - first.stamp_s
        if self._format in ("wav", "w64") and self._codec.startswith("adpcm"):
            # FFmpeg would go by the header's byte rate, which is rounded at best.
            count = int(wanted_s / first.length_s)
            return first.at + count * first.size, first.stamp_s + (count + 1) * first.length_s
        if self._format != self._codec or self._codec not in CODECS:
            return None
        index = remembered(frame_index, self._path, self._codec, first.at)
        entry_s = FRAMES_PER_ENTRY * frame_s
        entry = min(int(wanted_s / entry_s), len(index) - 1)
        if entry < 1 or (self._codec == "mp3" and wanted_s > len(index) * entry_s):
            return None  # past damage or a join, FFmpeg's count is right for MP3 alone
        stated_s = self.stated_s or 0
        if self._has_lame_header and abs(len(index) * entry_s - stated_s) < entry_s + SHORTFALL_S:
            self.end_s = stated_s
        return int(index[entry]), first.stamp_s + entry * entry_s + frame_s

    def _clock_restarts(self) -> bool:
        """In joined recordings one timestamp stands for several places."""
        if self._format == "ogg":
            return headers.ogg_is_joined(self._file)
        return self._format in BROADCAST_FORMATS and remembered(_runs_back, self._path, self.number)

    def _decode(self, counted_s: float | None = None) -> Iterator[Stamped]:
        """Skip a packet that cannot be decoded; stop where no more can be found."""
        try:
            for packet in packets(self._container, self._stream):
                frames = self._decoded(packet)
                if frames is None and counted_s is not None:
                    counted_s += float((packet.duration or 0) * packet.time_base)
                for frame in frames or ():
                    stamp_s = frame.time if counted_s is None else counted_s
                    if self._is_counted:
                        counted_s = (stamp_s or 0.0) + length_s(frame)
                    yield stamp_s, frame
        except av.FFmpegError:
            self.is_damaged = True

    def _decoded(self, packet: av.Packet) -> list[av.AudioFrame] | None:
        if self._codec in AMR_CODECS and 0 < packet.size <= AMR_PAUSE_BYTES:
            frames = [_amr_pause(packet, self._stream.codec_context.sample_rate)]
        else:
            # A WAV may end in a short packet, of padding or where its length was unknown.
            is_wav = self._format == "wav"
            self.is_damaged |= packet.is_corrupt and not is_wav
            try:
                frames = self._decoder.decode(packet)
            except av.FFmpegError:
                self.is_damaged |= not (is_wav and self._first and packet.size < self._first.size)
                return None
        if frames and not self._first and packet.pos is not None:
            stamp_s = float((packet.pts or 0) * packet.time_base)
            self._first = _FirstPacket(packet.pos, packet.size, stamp_s, sum(map(length_s, frames)))
        return frames

    @property
    def _has_lame_header(self) -> bool:
        return self._format == "mp3" and bool(self._stream.start_time)

    def _is_cut(self) -> bool:
        if self._format in ("wav", "ogg"):
            is_cut = headers.riff_is_cut if self._format == "wav" else headers.ogg_is_cut
            return self._file.seekable() and is_cut(self._file)
        placer = self._placer
        if self._format == "flac":  # exact, and a gap is a damaged frame that was dropped
            return placer.gaps_s > 0 or (self.stated_s or 0) > placer.now_s + 1e-3
        is_own_length = bool(self._stream.duration) or len(self._container.streams) == 1
        is_stated = self._has_lame_header or (self._format in STATE_THEIR_LENGTH and is_own_length)
        reached_s = placer.now_s + max(0, placer.origin_s)
        return is_stated and (self.stated_s or 0) > reached_s + SHORTFALL_S


@contextmanager
def open_track(path: Path, number: int | None = None) -> Iterator[TrackReader]:
    """Raises `InputError` with the cause alone: the caller knows the name."""
    with ExitStack() as opened:
        yield TrackReader(path, number, opened)


def _amr_pause(packet: av.Packet, rate_hz: int) -> av.AudioFrame:
    frame = av.AudioFrame("fltp", "mono", rate_hz // AMR_FRAMES_PER_S)
    frame.planes[0].update(bytes(frame.planes[0].buffer_size))
    frame.sample_rate, frame.pts, frame.time_base = rate_hz, packet.pts, packet.time_base
    return frame


def _runs_back(path: Path, number: int) -> bool:
    """Whether timestamps begun from all over the file are out of order."""
    stamps = []
    with open_container(path) as (_, container), suppress(av.FFmpegError):
        stream, size = container.streams.audio[number - 1], path.stat().st_size
        for probe in range(CLOCK_PROBES):
            container.seek(size * probe // CLOCK_PROBES, unsupported_byte_offset=True)
            found = (packet.pts for packet in packets(container, stream) if packet.pts is not None)
            stamps.append(next(found, math.inf))
    return any(later < earlier for earlier, later in pairwise(stamps))
