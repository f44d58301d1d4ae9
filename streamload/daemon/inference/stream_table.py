"""A worker's streams: which may join, whose clock each runs on, and when each is forgotten."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from streamload import baselines
from streamload.audio.clock import Offset
from streamload.daemon.inference.monitored_stream import LOST_AFTER_S, MonitoredStream
from streamload.daemon.protocol import Checkpoint, InferenceJob, MessageBatch
from streamload.daemon.settings import EVERY_STREAM, MAX_STREAMS
from streamload.messages import Message, StreamState
from streamload.models.folder import load_all
from streamload.models.model import Model
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.stream import Stream
from streamload.transport.wire import Packet, Refused

CLOCK_MEMORY_S = 10.0
FORGET_AFTER_S = 60.0


class Setup(NamedTuple):
    """All that a worker reads from disk, and reads again at a `reload`."""

    models: list[Model]
    baselines: dict[str, Baseline]  # by stream

    @classmethod
    def load(cls, names: list[str], speaking_task: str | None, speakers: dict[str, str]) -> "Setup":
        models = load_all(names, speaking_task=speaking_task)
        enrolled = {name: baselines.load(name) for name in set(speakers.values())}
        for name, baseline in enrolled.items():
            Stream(name, models, baseline=baseline)  # the models score it now, and not at the swap
        return cls(models, {stream: enrolled[name] for stream, name in speakers.items()})

    def baseline(self, stream: str) -> Baseline | None:
        return self.baselines.get(stream, self.baselines.get(EVERY_STREAM))


class StreamTable:
    def __init__(self, job: InferenceJob, setup: Setup) -> None:
        self._setup, self._reserved = setup, set(job.reserved)
        self._checkpoints = dict(job.checkpoints)  # from the worker before this one
        self._streams: dict[str, MonitoredStream] = {}
        self._clocks: dict[str, Offset] = {}  # remote streams only
        self._caught_up_at = -math.inf  # when no remote packet was last waiting
        self._is_paused = False
        for name, live in job.expected.items():
            self._open(name, self._checkpoints.pop(name, Checkpoint()), live)

    @property
    def expects_more(self) -> bool:
        """Whether a local stream has yet to end."""
        return not self._reserved.isdisjoint(self._streams)

    def push(self, packet: Packet, *, remote: bool, more: bool = False) -> Iterator[MessageBatch]:
        """`more` says that other packets are waiting behind this one."""
        name, now, unix = packet.stream, time.monotonic(), time.time()
        monitored = self._streams.get(name)
        if remote and (
            not monitored or monitored.capture_id != packet.capture_id or name in self._reserved
        ):
            self._admit(packet, monitored, now)
            if monitored:
                yield _batch(monitored, monitored.interrupt())
            earlier = self._checkpoints.pop(name, None)
            start = (
                earlier
                if earlier and earlier.capture_id == packet.capture_id
                else Checkpoint(packet.capture_id)
            )
            monitored = self._open(name, start, packet.live)
        if not monitored:
            return  # a local stream that has ended, sent again
        if remote and not more:
            self._caught_up_at = now
        captured = self._by_own_clock(packet, monitored, unix) if remote else packet.time
        if self._is_paused and packet.live:
            monitored.received_at = now
        else:
            yield _batch(monitored, monitored.push(packet, captured, now, unix))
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

    def swap(self, setup: Setup) -> None:
        old, self._setup = self._setup, setup
        for name, monitored in self._streams.items():
            monitored.stream.swap(setup.models)
            was, baseline = old.baseline(name), setup.baseline(name)
            if was and baseline and was.digest != baseline.digest:
                monitored.stream.use_baseline(baseline)  # which takes time, for each stream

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

    def _open(self, name: str, start: Checkpoint, live: bool) -> MonitoredStream:
        stream = Stream(name, self._setup.models, baseline=self._setup.baseline(name))
        monitored = self._streams[name] = MonitoredStream(stream, start, live, time.monotonic())
        return monitored

    def _report(self, monitored: MonitoredStream) -> MessageBatch:
        forced: StreamState | None = "paused" if self._is_paused else None
        return _batch(monitored, monitored.report(time.monotonic(), time.time(), forced))

    def _end(self, name: str) -> MessageBatch:
        monitored = self._streams.pop(name)
        self._clocks.pop(name, None)
        return MessageBatch(
            monitored.report(time.monotonic(), time.time(), "ended"), monitored.live, None
        )


def _batch(monitored: MonitoredStream, messages: list[Message]) -> MessageBatch:
    return MessageBatch(messages, monitored.live, monitored.checkpoint)
