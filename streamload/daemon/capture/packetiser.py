"""One source's chunks of samples, as packets of half a second. Pure: no socket and no waiting."""

import time
from typing import Any

import numpy as np

from streamload.audio.chunk import AudioChunk
from streamload.audio.sources import AudioSource, SourceSpec
from streamload.daemon.protocol import Position
from streamload.features.window import HOP_FRAMES
from streamload.frontend.analyser import samples_for
from streamload.frontend.crosstalk import ChannelAnalyser
from streamload.frontend.frames import FRAMES_PER_S, RATE_HZ, STEP_SAMPLES, Floats
from streamload.steps import Steps
from streamload.transport.wire import MAX_TEXT, Packet

FULL_SCALE = 0.98
CLIPPED_SHARE = 0.001  # a normalised recording touches full scale without clipping


class Packetiser:
    """Each packet ends on the very sample that completes a window, so no prediction waits.

    Each stream of the source gets its own packets, for the same frames.
    """

    def __init__(
        self, spec: SourceSpec, source: AudioSource, capture_id: str, restarts: int = 0
    ) -> None:
        self.name, self.source = spec.name, source
        self.dropped_frames = dict.fromkeys(spec.streams, 0)  # by stream
        self._streams = spec.streams
        self._capture_id, self._restarts = capture_id, restarts
        self._next_frame = spec.first_frame
        self._sent_time = spec.sent_time  # when the newest frame that went out was captured
        # After a restart, live sound keeps step with the clock, and the worker counts the gap.
        self._is_interrupted = source.live and spec.sent_frames > 0
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._analyser = ChannelAnalyser(len(self._streams))
        self._pending = np.empty((0, len(self._streams)), np.float32)
        self._packet_samples = samples_for(HOP_FRAMES)

    @property
    def position(self) -> Position:
        return Position(self._next_frame, self._sent_time)

    @property
    def wanted(self) -> int:
        """The samples that the next packet still needs."""
        return self._packet_samples - len(self._pending)

    def interrupt(self) -> None:
        """Live sound goes unscored for a known reason: the coming gap is not a loss."""
        self._is_interrupted = self.source.live

    def news(self, problem: str | None) -> list[Packet]:
        """Packets without frames, which say that the source is there or why it is not."""
        now = time.time()
        if not self.source.live:
            self._sent_time = now
        problem = problem and problem[:MAX_TEXT]
        return [self._packet(stream, time=now, problem=problem) for stream in self._streams]

    def pushing(self, chunk: AudioChunk) -> Steps[list[Packet]]:
        packets = []
        if chunk.problem:
            self.interrupt()
            packets += self.news(chunk.problem)
        if len(chunk.samples) and (chunk.after_gap or self._is_interrupted):
            self._skip_to(chunk.time - len(chunk.samples) / RATE_HZ)
        samples = chunk.samples.reshape(-1, len(self._streams))
        self._pending = np.concatenate((self._pending, samples))
        while self.wanted <= 0:
            packets += yield from self._analyse(self._packet_samples, chunk.time)
        if chunk.last:
            packets += yield from self._analyse(len(self._pending), chunk.time, last=True)
        return packets

    def _analyse(self, count: int, newest_time: float, last: bool = False) -> Steps[list[Packet]]:
        samples, self._pending = self._pending[:count], self._pending[count:]
        self._packet_samples = HOP_FRAMES * STEP_SAMPLES
        channels = yield from self._analyser.pushing(samples)
        captured = newest_time - len(self._pending) / RATE_HZ
        # A piped recording comes faster than it was spoken, and its time must not run backwards.
        self._sent_time = captured if self.source.live else max(captured, self._sent_time)
        packets = [
            self._packet(
                stream, time=self._sent_time, data=frames.tobytes(), clipping=clips(own), last=last
            )
            for stream, frames, own in zip(self._streams, channels, samples.T, strict=True)
        ]
        self._next_frame += len(channels[0])
        return packets

    def _skip_to(self, resumed_time: float) -> None:
        """Positions keep step with the clock, in whole hops."""
        if self._sent_time:
            hops = round((resumed_time - self._sent_time) * FRAMES_PER_S / HOP_FRAMES)
            skipped = max(1, hops) * HOP_FRAMES
            self._next_frame += skipped
            for stream in self._streams:
                self.dropped_frames[stream] += 0 if self._is_interrupted else skipped
            self._sent_time = resumed_time
        self._is_interrupted = False
        self._start_afresh()

    def _packet(self, stream: str, **fields: Any) -> Packet:
        return Packet(
            stream=stream,
            capture_id=self._capture_id,
            restarts=self._restarts,
            live=self.source.live,
            first_frame=self._next_frame,
            sent=time.time(),
            rate_hz=self.source.rate_hz,
            dropped_frames=self.dropped_frames[stream],
            **fields,
        )


def clips(samples: Floats) -> bool:
    return bool(np.count_nonzero(np.abs(samples) >= FULL_SCALE) > CLIPPED_SHARE * len(samples))
