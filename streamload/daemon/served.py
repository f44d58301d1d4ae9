"""One stream inside a worker: its gaps, its age and its status. Pure: the caller has the clocks."""

import math
from dataclasses import dataclass

import numpy as np

from streamload.daemon.protocol import MAX_AGE_S
from streamload.frontend.frames import Frames
from streamload.frontend.spectrum import POWER_FLOOR
from streamload.messages import Message, Status, StreamState
from streamload.pipeline.stream import Stream
from streamload.transport.wire import Packet

STATUS_EVERY_S = 1.0
EARLY_S = 0.1  # lets a status ride on the packet that comes at about its time
LOST_AFTER_S = 2.0
FIRST_WAIT_S = 5.0
DEAD_AFTER_FRAMES = 150
ZERO_DB = 10 * math.log10(POWER_FLOOR) + 1e-3

NOTHING_HINT = "no audio is arriving"
ZEROS_HINT = (
    "the input is exactly zero: a microphone may be muted, or this program may lack permission"
)
CLIPPING_HINT = "the input is clipping: lower its gain, or move the microphone away"


@dataclass
class _Interval:
    """What happened since the last status."""

    began: float | None = None  # the capture time at which it began
    frames: int = 0
    clipping: bool = False


class Served:
    """`now` is monotonic and times the statuses; `unix` and `captured` go into messages."""

    def __init__(self, stream: Stream, take: str | None, live: bool, now: float) -> None:
        self.stream, self.take, self.live = stream, take, live
        self.heard_at = now
        self.next_frame = 0  # after the last that arrived
        self._scored_to: int | None = 0  # None once the state has been reset for a gap
        self._newest: Packet | None = None
        self._captured: float | None = None
        self._level_db: float | None = None
        self._zero_frames = self._stale_frames = 0
        self._interval = _Interval()
        self._told: tuple[StreamState, str | None] | None = None
        self._status_due = now
        self.delay_s: float | None = None

    def push(self, packet: Packet, captured: float, now: float, unix: float) -> list[Message]:
        """`captured` is the packet's time on this machine's clock."""
        frames = packet.frames
        self._newest, self.heard_at = packet, now
        self.next_frame = packet.first_frame + len(frames)
        if not len(frames):
            return []
        self._measure(frames, captured, packet.clipping)
        if self.live and unix - captured > MAX_AGE_S:
            self._stale_frames += len(frames)
            return self.interrupt()
        is_next = packet.first_frame == self._scored_to
        messages = [] if is_next else self.stream.skip_to(packet.first_frame)
        self._scored_to = self.next_frame
        return messages + self.stream.push(frames, captured)

    def interrupt(self) -> list[Message]:
        """End the utterance under way; whatever comes next starts from nothing."""
        was_scoring, self._scored_to = self._scored_to is not None, None
        return self.stream.flush() if was_scoring else []

    def report(self, now: float, unix: float, forced: StreamState | None = None) -> list[Message]:
        """A status if one is due or anything has changed, after the utterance that it ends."""
        state, hint = (forced, None) if forced else self._state(now)
        if state == "no_speech" and self._newest is None:
            return []  # capture has not begun
        messages = []
        if state in ("device_lost", "paused", "ended"):
            self._captured = self._level_db = self.delay_s = None
            if self.live or state == "ended":  # a paused recording goes on where it stood
                messages = self.interrupt()
        if now >= self._status_due - EARLY_S:
            self._status_due = max(self._status_due, now - STATUS_EVERY_S / 2) + STATUS_EVERY_S
        elif (state, hint) == self._told:
            return messages
        self._told = state, hint
        return [*messages, self._status(state, hint, unix)]

    def _state(self, now: float) -> tuple[StreamState, str | None]:
        if self._newest and self._newest.problem:
            return "device_lost", self._newest.problem
        if self.live and now - self.heard_at > (LOST_AFTER_S if self._newest else FIRST_WAIT_S):
            return "device_lost", NOTHING_HINT
        if self._zero_frames >= DEAD_AFTER_FRAMES:
            return "dead_input", ZEROS_HINT
        is_clipping = self._interval.clipping or bool(self._newest and self._newest.clipping)
        state: StreamState = "speech" if self.stream.speaking else "no_speech"
        return state, CLIPPING_HINT if is_clipping else None

    def _measure(self, frames: Frames, captured: float, clipping: bool) -> None:
        levels_db = frames["level_db"].astype(np.float64)
        self._zero_frames = self._zero_frames + len(frames) if levels_db.max() < ZERO_DB else 0
        self._level_db = round(10 * math.log10(np.mean(10 ** (levels_db / 10)) + 1e-30), 1)
        self._captured = captured
        self._interval.frames += len(frames)
        self._interval.clipping |= clipping

    def _status(self, state: StreamState, hint: str | None, unix: float) -> Status:
        captured, newest = self._captured, self._newest
        past, self._interval = self._interval, _Interval(captured)
        span_s = captured - past.began if captured and past.began else 0
        return Status(
            **self.stream.envelopes.stamp("status", captured or unix),
            state=state,
            level_db=self._level_db,
            clipping=hint == CLIPPING_HINT,
            rate_hz=newest.rate_hz if newest else None,
            frames_per_s=round(past.frames / span_s, 1) if span_s > 0 else None,
            delay_s=self.delay_s,
            dropped_frames=self._stale_frames + (newest.dropped_frames if newest else 0),
            hint=hint,
        )
