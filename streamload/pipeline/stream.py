"""One live stream: it finds the speech in its frames, and hands that to its speaker."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from streamload.features.window import Window
from streamload.frontend.frames import FRAMES_PER_S, Frames, seconds
from streamload.messages import Message
from streamload.models.model import Model
from streamload.models.scoring import FeatureExtractor
from streamload.models.spec import LONGEST_WINDOW_S
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.envelopes import Envelopes, Stamp
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule
from streamload.pipeline.episodes import Episodes
from streamload.pipeline.gate import PAUSE_FRAMES
from streamload.pipeline.live_windows import Ended, LiveCutter
from streamload.pipeline.speaker import Speaker

LONGEST_FRAMES = round(LONGEST_WINDOW_S * FRAMES_PER_S)

Events = Iterable[Window | Ended]


class Stream:
    """Frames in, messages out. They never depend on another stream, or on the chunking."""

    def __init__(
        self,
        name: str,
        models: Sequence[Model],
        *,
        baseline: Baseline | None = None,
        episodes: EpisodeRule = DEFAULT_RULE,
        first_frame: int = 0,
    ) -> None:
        self.envelopes = Envelopes(name)
        self.episodes = Episodes(models, episodes, self._stamp)
        self._cutter = LiveCutter(LONGEST_FRAMES, first_frame)
        self._extractor = FeatureExtractor()
        self._speaker = Speaker(models, baseline, self._extractor, self._stamp)
        self._first_frame_time = 0.0  # when frame 0 was captured, by the latest push's clock

    @property
    def speaking(self) -> bool:
        return self._cutter.speaking

    @property
    def baseline(self) -> Baseline | None:
        return self._speaker.baseline

    def push(
        self, frames: Frames, time: float, ahead: Callable[[Events], Events] = iter
    ) -> list[Message]:
        """Take the next frames, the newest of which was captured at Unix time `time`.

        `ahead` passes the events on in order, and may first call `embed_ahead` on other threads.
        """
        self._first_frame_time = time - seconds(self._cutter.buffer.now + len(frames))
        messages = list(self.episodes.follow(self._messages(ahead(self._cutter.push(frames)))))
        return messages + self.episodes.advance(self._cutter.buffer.now - PAUSE_FRAMES)

    def flush(self) -> list[Message]:
        """End the utterance under way, and every episode."""
        messages = list(self.episodes.follow(self._messages(self._cutter.flush())))
        return messages + self.episodes.close(self._cutter.buffer.now)

    def skip_to(self, frame: int) -> list[Message]:
        """Go on after a gap. Nothing from before it counts afterwards."""
        messages = self.flush()
        self._cutter = LiveCutter(LONGEST_FRAMES, frame)
        self._speaker.forget()
        self._extractor.forget()
        return messages

    def swap(self, models: Sequence[Model]) -> None:
        self._speaker.swap(models)
        self.episodes.swap(models)

    def use_baseline(self, baseline: Baseline | None) -> None:
        self._speaker.use_baseline(baseline)

    def embed_ahead(self, event: Window | Ended) -> None:
        if isinstance(event, Window):
            self._extractor.embed_ahead(event, self._speaker.models)

    def _messages(self, events: Events) -> Iterator[Message]:
        for event in events:
            if isinstance(event, Window):
                yield from self._speaker.predict(event, self._cutter.buffer)
            else:
                yield from self._speaker.end_utterance(event, self._cutter.buffer)

    def _stamp(self, topic: str, frame: int) -> Stamp:
        return self.envelopes.stamp(topic, self._first_frame_time + seconds(frame))
