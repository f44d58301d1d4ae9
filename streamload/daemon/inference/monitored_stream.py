"""One stream inside a worker: its gaps, its age and its status. Pure: the caller has the clocks."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from streamload.daemon.protocol import MAX_AGE_S, MAX_DELAY_S, Checkpoint
from streamload.frontend.frames import FRAMES_PER_S, Frames, seconds
from streamload.frontend.spectrum import POWER_FLOOR
from streamload.messages import Message, Status, StreamState, Utterance
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.stream import Stream
from streamload.steps import Steps
from streamload.transport.wire import Packet

STATUS_EVERY_S = 1.0
EARLY_S = 0.1  # lets a status ride on the packet that comes at about its time
LOST_AFTER_S = 2.0
FIRST_WAIT_S = 5.0
ONSET_FRAMES = 100  # an utterance may have begun this long before the gate opens
DEAD_AFTER_FRAMES = 150
GATED_DEAD_AFTER_FRAMES = 1_500  # a noise gate gives zeros in every pause
GATE_HOLD_FRAMES = 200  # and passes no more than this of the sound after speech
ZERO_DB = 10 * math.log10(POWER_FLOOR) + 1e-3

NOTHING_HINT = "no audio is arriving"
ZEROS_HINT = (
    "the input is exactly zero: a microphone may be muted, or this program may lack permission"
)
CLIPPING_HINT = "the input is clipping: lower its gain, or move the microphone away"


@dataclass
class _SinceStatus:
    """What happened since the last status."""

    began: float | None = None  # the capture time at which it began
    frames: int = 0
    clipping: bool = False


class _Silence:
    """Tells a dead input from the pauses of a source with a noise gate."""

    def __init__(self) -> None:
        self._zero_frames = 0
        self._noise_frames = 0  # of sound without speech, just before the zeros
        self._has_spoken = False

    @property
    def is_dead(self) -> bool:
        may_be_gated = self._has_spoken and self._noise_frames <= GATE_HOLD_FRAMES
        return self._zero_frames >= (GATED_DEAD_AFTER_FRAMES if may_be_gated else DEAD_AFTER_FRAMES)

    def push(self, frames: Frames, speaking: bool) -> None:
        self._has_spoken |= speaking
        if frames["level_db"].max() < ZERO_DB:
            self._zero_frames += len(frames)
        else:
            noise_frames = 0 if self._zero_frames else self._noise_frames
            self._zero_frames, self._noise_frames = 0, 0 if speaking else noise_frames + len(frames)


class MonitoredStream:
    """`now` is monotonic and times the statuses; `unix` and `captured` go into messages."""

    def __init__(
        self, stream: Stream, start: Checkpoint, live: bool, now: float, held_frames: int = 0
    ) -> None:
        """The stream holds up to `held_frames` back, to decide whose voice they are."""
        self.max_delay_s = MAX_DELAY_S + seconds(held_frames) if live else math.inf
        self._onset_frames = ONSET_FRAMES + held_frames
        self.stream, self.capture_id, self.live = stream, start.capture_id, live
        self.received_at = now
        self._next_frame = self._replay_from = start.replay_from  # earlier frames are not wanted
        self._published_to = start.published_to  # by an earlier worker
        self._repeats: Counter[str] = Counter()  # its messages that came up again, by topic
        self._lost_from = start.lost_from  # until the first frames after a restart
        self._is_idle = start.lost_from is None  # so no frames are owed
        self._scored_to: int | None = 0  # None once the state has been reset for a gap
        self._newest: Packet | None = None
        self._captured: float | None = None
        self._level_db: float | None = None
        self._silence = _Silence()
        self._dropped_frames = 0
        self._since_status = _SinceStatus()
        self._told: tuple[StreamState, str | None] | None = None
        self._status_due = now
        self.delay_s: float | None = None

    @property
    def checkpoint(self) -> Checkpoint:
        lost_from = self._lost_from
        if lost_from is None and not self._is_idle:
            lost_from = self._replay_from if self.stream.speaking else self._next_frame
        published_to = max(self._published_to, self._next_frame)
        return Checkpoint(self.capture_id, published_to, self._replay_from, lost_from)

    def pushing(
        self, packet: Packet, captured: float, now: float, unix: float
    ) -> Steps[list[Message]]:
        """`captured` is the packet's time on this machine's clock. No frame is scored twice."""
        self._count_losses(packet)
        self._newest, self.received_at = packet, now
        first_frame = max(packet.first_frame, self._next_frame)
        frames = packet.frames[first_frame - packet.first_frame :]
        if not len(frames):
            return []
        self._next_frame = first_frame + len(frames)
        self._measure(frames, captured, packet.clipping)
        if self.live and unix - captured > MAX_AGE_S:
            self._dropped_frames += len(frames)
            messages = self.interrupt()
        else:
            messages = yield from self._score(frames, first_frame, captured)
        self._silence.push(frames, self.stream.speaking)
        return messages

    def interrupt(self) -> list[Message]:
        """End the utterance under way; whatever comes next starts from nothing."""
        was_scoring, self._scored_to = self._scored_to is not None, None
        self._replay_from = self._next_frame
        return self._unpublished(self.stream.flush()) if was_scoring else []

    def use_baseline(self, baseline: Baseline | None) -> list[Message]:
        """Another name is another person, so no utterance or episode spans the change."""
        was = self.stream.baseline
        messages: list[Message] = []
        if (was and was.name) != (baseline and baseline.name):
            messages, self._told = self.interrupt(), None
        elif not was or not baseline or was.digest == baseline.digest:
            return []
        self.stream.use_baseline(baseline)  # which takes time, for each stream
        return messages

    def use_stream(self, stream: Stream) -> list[Message]:
        """Go on with other voices, in the same run."""
        messages = self.interrupt()
        stream.envelopes, self.stream = self.stream.envelopes, stream
        return messages

    def report(self, now: float, unix: float, forced: StreamState | None = None) -> list[Message]:
        """A status if one is due or anything has changed, after the utterance that it ends."""
        state, hint = (forced, None) if forced else self._state(now)
        if state == "no_speech" and self._newest is None:
            return []  # capture has not begun
        messages = []
        if self.live and (state == "paused" or (self._newest and self._newest.problem)):
            self._is_idle, self._lost_from = True, None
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

    def _count_losses(self, packet: Packet) -> None:
        """A sender counts what it drops, but not what went with a process that was killed."""
        counted = self._newest.dropped_frames if self._newest else 0
        if self._newest and packet.restarts > self._newest.restarts:
            self.stream.envelopes = Envelopes(packet.stream)
            self._repeats.clear()
            self._dropped_frames = counted = 0
            if not self._is_idle and self._lost_from is None:
                self._lost_from = self._next_frame
        if self._lost_from is None:
            self._dropped_frames += max(0, packet.dropped_frames - counted)
        elif packet.data:
            self._dropped_frames += max(0, packet.first_frame - self._lost_from)
            self._lost_from = None
        self._is_idle &= not packet.data

    def _score(self, frames: Frames, first_frame: int, captured: float) -> Steps[list[Message]]:
        messages = []
        if first_frame != self._scored_to:
            messages, self._replay_from = self.stream.skip_to(first_frame), first_frame
        messages += yield from self.stream.pushing(frames, captured)
        self._scored_to = self._next_frame
        settled = [round(m.end_s * FRAMES_PER_S) for m in messages if isinstance(m, Utterance)]
        if not self.stream.speaking:
            settled.append(self._next_frame - self._onset_frames)
        self._replay_from = max([self._replay_from, *settled])
        return self._unpublished(messages)

    def _unpublished(self, messages: list[Message]) -> list[Message]:
        """Leave out what an earlier worker published, with no hole in `seq`.

        The supervisor has ended that worker's episodes, so new ones start from nothing.
        """
        if not self._published_to:
            return messages
        is_replayed, kept = self._next_frame <= self._published_to, []
        if is_replayed:
            messages = messages + self.stream.episodes.close(self._next_frame)
        for message in messages:
            if is_replayed and not isinstance(message, Utterance):
                self._repeats[message.topic] += 1
            else:
                message.seq -= self._repeats[message.topic]
                kept.append(message)
        return kept

    def _state(self, now: float) -> tuple[StreamState, str | None]:
        if self._newest and self._newest.problem:
            return "device_lost", self._newest.problem
        if self.live and now - self.received_at > (LOST_AFTER_S if self._newest else FIRST_WAIT_S):
            return "device_lost", NOTHING_HINT
        if self._silence.is_dead:
            return "dead_input", ZEROS_HINT
        is_clipping = self._since_status.clipping or bool(self._newest and self._newest.clipping)
        state: StreamState = "speech" if self.stream.speaking else "no_speech"
        return state, CLIPPING_HINT if is_clipping else None

    def _measure(self, frames: Frames, captured: float, clipping: bool) -> None:
        levels_db = frames["level_db"].astype(np.float64)
        self._level_db = round(10 * math.log10(np.mean(10 ** (levels_db / 10)) + 1e-30), 1)
        self._captured = captured
        self._since_status.frames += len(frames)
        self._since_status.clipping |= clipping

    def _status(self, state: StreamState, hint: str | None, unix: float) -> Status:
        captured, newest = self._captured, self._newest
        past, self._since_status = self._since_status, _SinceStatus(captured)
        span_s = captured - past.began if captured and past.began else 0
        return Status(
            **self.stream.envelopes.stamp("status", captured or unix),
            state=state,
            level_db=self._level_db,
            clipping=hint == CLIPPING_HINT,
            rate_hz=newest.rate_hz if newest else None,
            frames_per_s=round(past.frames / span_s, 1) if span_s > 0 else None,
            delay_s=self.delay_s,
            dropped_frames=self._dropped_frames,
            hint=hint,
            baseline=self.stream.baseline.name if self.stream.baseline else None,
        )
