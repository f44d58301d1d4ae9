"""A worker's streams: which may join, whose clock each runs on, and when each is forgotten."""

import math
import time
from collections.abc import Iterator

from streamload import baselines
from streamload.audio.clock import Offset
from streamload.daemon.protocol import InferenceJob, Publish
from streamload.daemon.served import LOST_AFTER_S, Served
from streamload.daemon.settings import EVERY_STREAM, MAX_STREAMS
from streamload.messages import StreamState
from streamload.models.model import Model
from streamload.pipeline.stream import Stream
from streamload.transport.wire import Packet, Refused

CLOCK_MEMORY_S = 10.0
FORGET_AFTER_S = 60.0


class Streams:
    def __init__(self, job: InferenceJob, models: list[Model]) -> None:
        self._models, self._reserved = models, set(job.reserved)
        self._baselines = {stream: baselines.load(name) for stream, name in job.speakers.items()}
        self._served: dict[str, Served] = {}
        self._clocks: dict[str, Offset] = {}  # remote streams only
        self._caught_up_at = -math.inf  # when no remote packet was last waiting
        self._is_paused = False
        for name, live in job.expected.items():
            self._open(name, None, live)

    @property
    def expects_more(self) -> bool:
        """Whether a local stream has yet to end."""
        return not self._reserved.isdisjoint(self._served)

    def push(self, packet: Packet, *, remote: bool, more: bool = False) -> Iterator[Publish]:
        """`more` says that other packets are waiting behind this one."""
        name, now, unix = packet.stream, time.monotonic(), time.time()
        served = self._served.get(name)
        if not served or served.take != packet.take or packet.first_frame < served.next_frame:
            if remote:
                self._admit(packet, served, now)
            if served:
                yield Publish(served.interrupt(), served.live)
            served = self._open(name, packet.take, packet.live)
        if remote and not more:
            self._caught_up_at = now
        captured = self._by_own_clock(packet, served, unix) if remote else packet.time
        if self._is_paused and packet.live:
            served.heard_at = now
        else:
            yield Publish(served.push(packet, captured, now, unix), served.live)
            if packet.data:
                served.delay_s = round(time.time() - captured, 3)
        yield self._end(name) if packet.last else self._report(served)

    def tick(self) -> Iterator[Publish]:
        """Statuses for the streams that no packet has prompted."""
        now = time.monotonic()
        for name, served in list(self._served.items()):
            is_gone = name in self._clocks and now - served.heard_at > FORGET_AFTER_S
            yield self._end(name) if is_gone else self._report(served)

    def pause(self, paused: bool) -> None:
        self._is_paused = paused
        for served in self._served.values():
            served.heard_at = time.monotonic()

    def swap(self, models: list[Model]) -> None:
        self._models = models
        for served in self._served.values():
            served.stream.swap(models)

    def end(self) -> Iterator[Publish]:
        return map(self._end, list(self._served))

    def _admit(self, packet: Packet, holder: Served | None, now: float) -> None:
        is_held = holder and holder.take != packet.take and now - holder.heard_at < LOST_AFTER_S / 2
        if is_held or packet.stream in self._reserved:
            raise Refused(f"another source is already called {packet.stream}")
        if not holder and len(self._served) >= MAX_STREAMS:
            raise Refused(f"{packet.stream} would be one more than {MAX_STREAMS} streams")
        self._clocks[packet.stream] = Offset(CLOCK_MEMORY_S)

    def _by_own_clock(self, packet: Packet, served: Served, unix: float) -> float:
        """When a remote packet was captured: a date that exists, whatever the sender claims."""
        is_behind = self._caught_up_at < served.heard_at
        offset_s = self._clocks[packet.stream].update(packet.sent, unix, is_behind=is_behind)
        return min(max(packet.time + offset_s, 0.0), unix)

    def _open(self, name: str, take: str | None, live: bool) -> Served:
        baseline = self._baselines.get(name, self._baselines.get(EVERY_STREAM))
        stream = Stream(name, self._models, baseline=baseline)
        served = self._served[name] = Served(stream, take, live, time.monotonic())
        return served

    def _report(self, served: Served) -> Publish:
        forced: StreamState | None = "paused" if self._is_paused else None
        return Publish(served.report(time.monotonic(), time.time(), forced), served.live)

    def _end(self, name: str) -> Publish:
        served = self._served.pop(name)
        self._clocks.pop(name, None)
        return Publish(served.report(time.monotonic(), time.time(), "ended"), served.live)
