"""One live stream: it finds the speech in its frames, and hands that to its speaker."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from streamload.errors import InputError
from streamload.features.window import Window
from streamload.frontend.frames import Frames, seconds
from streamload.messages import Message
from streamload.models.model import Model
from streamload.models.scoring import FeatureExtractor
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.envelopes import Envelopes, Stamp
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule
from streamload.pipeline.episodes import Episodes
from streamload.pipeline.gate import PAUSE_FRAMES
from streamload.pipeline.live_windows import Ended, LiveCutter
from streamload.pipeline.prosody import PROSODY_FRAMES
from streamload.pipeline.speaker import Speaker
from streamload.steps import Steps, finish

if TYPE_CHECKING:
    from streamload.pipeline.voices import Labeller, Voices

Events = Iterable[Window | Ended]
Ahead = Callable[[Events], Events]


class Stream:
    """Frames in, messages out. They never depend on another stream, or on the chunking.

    All speech is one person's, who may have a `baseline`, unless there are `voices`. These are
    told apart as they come, unless a `labeller` knows better.
    """

    def __init__(
        self,
        name: str,
        models: Sequence[Model],
        *,
        baseline: Baseline | None = None,
        voices: "Voices | None" = None,
        labeller: "Labeller | None" = None,
        episodes: EpisodeRule = DEFAULT_RULE,
        first_frame: int = 0,
    ) -> None:
        self.envelopes = Envelopes(name)
        self.episodes = Episodes(models, episodes, self._stamp)
        self._models = models
        self._cutter = LiveCutter(self._longest, first_frame)
        self._extractor = FeatureExtractor()
        self._labeller = labeller or (voices.tracker() if voices else None)
        if self._labeller:
            self._labeller.skip_to(first_frame)
        known = {each.name: each for each in voices.enrolled} if voices else {None: baseline}
        self._speakers = {who: self._new_speaker(who, own) for who, own in known.items()}
        self._current: str | None = None
        self._pushed = first_frame
        self._first_frame_time = 0.0  # when frame 0 was captured, by the latest push's clock

    @property
    def speaking(self) -> bool:
        return self._cutter.speaking

    @property
    def baseline(self) -> Baseline | None:
        """That of whoever spoke last."""
        speaker = self._speakers.get(self._current)
        return speaker.baseline if speaker else None

    @property
    def next_message(self) -> int:
        """The earliest frame that could bring a message. A voice may change at any frame."""
        ends = (deadline + PAUSE_FRAMES + 1 for deadline in self.episodes.deadlines)
        return self._pushed if self._labeller else min([self._cutter.next_event, *ends])

    def push(self, frames: Frames, time: float, ahead: Ahead = iter) -> list[Message]:
        """Take the next frames, the newest of which was captured at Unix time `time`.

        `ahead` passes the events on in order, and may first call `embed_ahead` on other threads.
        """
        return finish(self.pushing(frames, time, ahead))

    def pushing(self, frames: Frames, time: float, ahead: Ahead = iter) -> Steps[list[Message]]:
        """`push`, for a caller that has other streams to push at the same time."""
        self._pushed += len(frames)
        self._first_frame_time = time - seconds(self._pushed)
        parts = self._labeller.push(frames) if self._labeller else [(None, frames)]
        messages = list(self.episodes.follow((yield from self._by_speaker(parts, ahead))))
        return messages + self.episodes.advance(self._cutter.buffer.now - PAUSE_FRAMES)

    def flush(self) -> list[Message]:
        """End the utterance under way, and every episode."""
        held = finish(self._by_speaker(self._labeller.flush() if self._labeller else (), iter))
        messages = list(self.episodes.follow(held + finish(self._messages(self._cutter.flush()))))
        return messages + self.episodes.close(self._cutter.buffer.now)

    def skip_to(self, frame: int) -> list[Message]:
        """Go on after a gap. Nothing from before it counts afterwards, but voices stay known."""
        messages = self.flush()
        self._cutter, self._pushed = LiveCutter(self._longest, frame), frame
        for speaker in self._speakers.values():
            speaker.forget()
        self._extractor.forget()
        if self._labeller:
            self._labeller.skip_to(frame)
        return messages

    def swap(self, models: Sequence[Model]) -> None:
        self._models = models
        self._cutter.keep_for(self._longest)
        for speaker in self._speakers.values():
            speaker.swap(models)
        self.episodes.swap(models)

    def use_baseline(self, baseline: Baseline | None) -> None:
        if self._labeller:
            raise InputError("with --voices each person has their own baseline: name them there")
        self._speakers[None].use_baseline(baseline)

    def embed_ahead(self, event: Window | Ended) -> None:
        if isinstance(event, Window):
            self._extractor.embed_ahead(event, self._models)

    @property
    def _longest(self) -> int:
        return max([PROSODY_FRAMES, *(model.spec.window_frames for model in self._models)])

    def _by_speaker(
        self, parts: Iterable[tuple[str | None, Frames]], ahead: Ahead
    ) -> Steps[list[Message]]:
        messages: list[Message] = []
        for speaker, frames in parts:
            if speaker != self._current:
                messages += yield from self._messages(self._cutter.cut())
                if self._current in self._speakers:
                    self._speakers[self._current].end_turn()
                self._current = speaker
            messages += yield from self._messages(ahead(self._cutter.push(frames)))
        return messages

    def _messages(self, events: Events) -> Steps[list[Message]]:
        messages: list[Message] = []
        for event in events:
            yield
            if self._current not in self._speakers:
                self._speakers[self._current] = self._new_speaker(self._current, None)
            speaker = self._speakers[self._current]
            if isinstance(event, Window):
                messages += yield from speaker.predict(event, self._cutter.buffer)
            else:
                messages += yield from speaker.end_utterance(event, self._cutter.buffer)
        return messages

    def _new_speaker(self, name: str | None, baseline: Baseline | None) -> Speaker:
        return Speaker(self._models, baseline, self._extractor, self._stamp, name)

    def _stamp(self, topic: str, frame: int) -> Stamp:
        return self.envelopes.stamp(topic, self._first_frame_time + seconds(frame))
