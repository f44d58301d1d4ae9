"""A worker's streams: which may join, whose clock each runs on, and when each is forgotten."""

import math
import time
from collections.abc import Iterable, Iterator

from streamload.audio.clock import Offset
from streamload.daemon.inference.enrolments import Enrolments
from streamload.daemon.inference.monitored_stream import LOST_AFTER_S, MonitoredStream
from streamload.daemon.inference.setup import Setup
from streamload.daemon.protocol import Checkpoint, InferenceJob, LocalStream, MessageBatch
from streamload.daemon.settings import MAX_STREAMS
from streamload.messages import Message, StreamState
from streamload.transport.wire import Packet, Refused

CLOCK_MEMORY_S = 10.0
FORGET_AFTER_S = 60.0


class StreamTable:
    def __init__(self, job: InferenceJob, setup: Setup) -> None:
        self.setup, self.enrolments = setup, Enrolments()
        self._reserved: set[str] = set()
        self._checkpoints = dict(job.checkpoints)  # from the worker before this one
        self._streams: dict[str, MonitoredStream] = {}
        self._clocks: dict[str, Offset] = {}  # remote streams only
        self._caught_up_at = -math.inf  # when no remote packet was last waiting
        self._is_paused = False
        self.expect(job.expected, job.reserved)

    @property
    def expects_more(self) -> bool:
        """Whether a local stream has yet to end."""
        return not self._reserved.isdisjoint(self._streams)

    def push(
        self, packet: Packet, *, remote: bool, more: bool = False
    ) -> Iterator[MessageBatch | None]:
        """None comes between steps, where other streams may be pushed.

        `more` says that other packets are waiting behind this one.
        """
        name, now, unix = packet.stream, time.monotonic(), time.time()
        monitored = self._streams.get(name)
        if remote and (
            not monitored or monitored.capture_id != packet.capture_id or name in self._reserved
        ):
            self._admit(packet, monitored, now)
            if monitored:
                yield _batch(monitored, monitored.interrupt())
            monitored = self._open(name, packet.capture_id, packet.live)
        if not monitored or monitored.capture_id != packet.capture_id:
            return  # of a local stream that has ended, or was removed
        if remote and not more:
            self._caught_up_at = now
        captured = self._by_own_clock(packet, monitored, unix) if remote else packet.time
        if self._is_paused and packet.live:
            monitored.received_at = now
        else:
            self.enrolments.push(name, packet.frames)
            messages = yield from monitored.pushing(packet, captured, now, unix)
            yield _batch(monitored, messages)
            if packet.data:
                monitored.delay_s = round(time.time() - captured, 3)
        yield self._end(name) if packet.last else self._report(monitored)

    def tick(self) -> Iterator[MessageBatch]:
        """Statuses for the streams that no packet has prompted."""
        now = time.monotonic()
        for name, monitored in list(self._streams.items()):
            is_gone = name in self._clocks and now - monitored.received_at > FORGET_AFTER_S
            yield self._end(name) if is_gone else self._report(monitored)

    def pause(self, paused: bool) -> None:
        self._is_paused = paused
        for monitored in self._streams.values():
            monitored.received_at = time.monotonic()

    def swap(self, setup: Setup) -> Iterator[MessageBatch]:
        old, self.setup = self.setup, setup
        for name, monitored in self._streams.items():
            if setup.models is not old.models:
                monitored.stream.swap(setup.models)
            was, voices = old.voices_of(name), setup.voices_of(name)
            if not was or not voices:
                yield _batch(monitored, monitored.use_baseline(setup.baseline(name)))
            elif [x.digest for x in was.enrolled] != [x.digest for x in voices.enrolled]:
                yield _batch(monitored, monitored.use_stream(setup.stream(name)))
            yield self._report(monitored)

    def expect(self, own: dict[str, LocalStream], reserved: Iterable[str]) -> None:
        """Local streams join, of this worker and of the others."""
        self._reserved.update(reserved)
        for name, (capture_id, live) in own.items():
            self._clocks.pop(name, None)
            self._open(name, capture_id, live)

    def remove(self, name: str) -> Iterator[MessageBatch]:
        self._reserved.discard(name)
        if name in self._streams:
            yield self._end(name)

    def end(self) -> Iterator[MessageBatch]:
        return map(self._end, list(self._streams))

    def _admit(self, packet: Packet, holder: MonitoredStream | None, now: float) -> None:
        is_held = (
            holder
            and holder.capture_id != packet.capture_id
            and now - holder.received_at < LOST_AFTER_S / 2
        )
        if is_held or packet.stream in self._reserved:
            raise Refused(f"another source is already called {packet.stream}")
        if not holder and len(self._streams) >= MAX_STREAMS:
            raise Refused(f"{packet.stream} would be one more than {MAX_STREAMS} streams")
        self._clocks[packet.stream] = Offset(CLOCK_MEMORY_S)

    def _by_own_clock(self, packet: Packet, monitored: MonitoredStream, unix: float) -> float:
        """When a remote packet was captured: a date that exists, whatever the sender claims."""
        is_behind = self._caught_up_at < monitored.received_at
        offset_s = self._clocks[packet.stream].update(packet.sent, unix, is_behind=is_behind)
        return min(max(packet.time + offset_s, 0.0), unix)

    def _open(self, name: str, capture_id: str, live: bool) -> MonitoredStream:
        start = self._checkpoints.pop(name, None)
        if not start or start.capture_id != capture_id:
            start = Checkpoint(capture_id)
        stream, held_frames = self.setup.stream(name), self.setup.held_frames(name)
        self._streams[name] = MonitoredStream(stream, start, live, time.monotonic(), held_frames)
        return self._streams[name]

    def _report(self, monitored: MonitoredStream) -> MessageBatch:
        forced: StreamState | None = "paused" if self._is_paused else None
        return _batch(monitored, monitored.report(time.monotonic(), time.time(), forced))

    def _end(self, name: str) -> MessageBatch:
        monitored = self._streams.pop(name)
        self._clocks.pop(name, None)
        return MessageBatch(
            monitored.report(time.monotonic(), time.time(), "ended"), monitored.max_delay_s, None
        )


def _batch(monitored: MonitoredStream, messages: list[Message]) -> MessageBatch:
    return MessageBatch(messages, monitored.max_delay_s, monitored.checkpoint)
