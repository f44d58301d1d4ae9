"""One live stream: frames in, messages out."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from streamload.features.window import Window
from streamload.frontend.frames import FRAMES_PER_S, Frames, seconds
from streamload.messages import Message, Prediction, Utterance
from streamload.models.model import Listener, Model
from streamload.models.score import Score
from streamload.models.spec import LONGEST_WINDOW_S
from streamload.pipeline import prosody
from streamload.pipeline.enrolment import listener
from streamload.pipeline.envelopes import Envelopes, Stamp
from streamload.pipeline.gate import Span
from streamload.pipeline.live_windows import Ended, LiveCutter, LivePooler
from streamload.pipeline.scored import scored

STEADYING = 0.4  # the share of a prediction that is carried over from the one before

Ahead = Callable[[Iterable[Window | Ended]], Iterable[Window | Ended]]


class _Task:
    """One model's memory of the utterance under way."""

    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.model = listener.model
        self.steadied: Score | None = None
        self.pooled: Score | None = None
        self.label: str | None = None

    @property
    def kind(self) -> tuple[object, ...]:
        """Equal for models whose scores can be pooled."""
        spec = self.model.spec
        return spec.task, *spec.labels, *spec.members, spec.has_method_a

    def hear(self, window: Window) -> None:
        score = self.listener.score(window)
        self.steadied = score.pooled_with(self.steadied, STEADYING)
        self.pooled = score.pooled_with(self.pooled)

    def end_utterance(self) -> Score | None:
        pooled = self.pooled
        self.steadied = self.pooled = self.label = None
        return pooled


class Stream:
    """One speaker's stream. Its results never depend on another stream, or on the chunking."""

    def __init__(
        self,
        name: str,
        models: Sequence[Model],
        *,
        baseline: Frames | None = None,
        first_frame: int = 0,
    ) -> None:
        self.envelopes = Envelopes(name)
        self._set_baseline(baseline)
        self._first_frame_time = 0.0  # when frame 0 was captured, by the latest push's clock
        self._tasks: list[_Task] = []
        self._poolers: dict[int, LivePooler]  # by window length
        self._start_at(first_frame)
        self.swap(models)

    @property
    def speaking(self) -> bool:
        return self._cutter.speaking

    def push(self, frames: Frames, time: float, ahead: Ahead = iter) -> list[Message]:
        """Take the next frames, the newest of which was captured at Unix time `time`.

        `ahead` passes the windows on in order, and may embed them first on other threads.
        """
        self._first_frame_time = time - seconds(self._cutter.buffer.now + len(frames))
        return list(self._messages(ahead(self._cutter.push(frames))))

    def flush(self) -> list[Message]:
        """End the utterance under way."""
        return list(self._messages(self._cutter.flush()))

    def skip_to(self, frame: int) -> list[Message]:
        """Go on after a gap. Nothing heard before it counts afterwards."""
        messages = self.flush()
        self._start_at(frame)
        self._hear_with([task.listener for task in self._tasks])
        return messages

    def swap(self, models: Sequence[Model]) -> None:
        """Use other models from the next window on. The utterance under way keeps its scores."""
        pooled = {task.kind: task.pooled for task in self._tasks}
        self._hear_with([listener(model, self._baseline) for model in models])
        for task in self._tasks:
            task.pooled = pooled.get(task.kind)

    def use_baseline(self, baseline: Frames | None) -> None:
        """Compare with another baseline from the next window on."""
        self._set_baseline(baseline)
        self.swap([task.model for task in self._tasks])

    def _set_baseline(self, baseline: Frames | None) -> None:
        self._baseline = baseline
        self._usual = None if baseline is None else prosody.usual_live(baseline)

    def _hear_with(self, listeners: Sequence[Listener]) -> None:
        self._tasks = list(map(_Task, listeners))
        lengths = {task.model.spec.window_frames for task in self._tasks}
        self._poolers = {size: self._poolers.get(size) or LivePooler(size) for size in lengths}

    def _start_at(self, frame: int) -> None:
        self._cutter = LiveCutter(round(LONGEST_WINDOW_S * FRAMES_PER_S), frame)
        self._talk = LivePooler(prosody.PROSODY_FRAMES, shortest=0)
        self._poolers = {}

    def _messages(self, events: Iterable[Window | Ended]) -> Iterator[Message]:
        for event in events:
            if isinstance(event, Window):
                yield from self._predictions(event)
            else:
                yield from self._utterances(event)

    def _predictions(self, window: Window) -> Iterator[Message]:
        talk, heard = self._hear(window)
        for task, span in heard:
            stamp = self._stamp(f"prediction/{task.model.task}", span.stop)
            message = scored(Prediction, stamp, task.model, span, task.steadied, held=task.label)
            task.label = message.label
            yield message
        if talk:
            changes = None if self._usual is None else prosody.changes(talk.prosody, self._usual)
            yield prosody.report(talk, changes, self._stamp("prosody", talk.stop))

    def _utterances(self, ended: Ended) -> Iterator[Message]:
        if ended.rest:
            self._hear(ended.rest)
        for task in self._tasks:
            if score := task.end_utterance():
                stamp = self._stamp(f"utterance/{task.model.task}", ended.span.stop)
                yield scored(Utterance, stamp, task.model, ended.span, score)

    def _hear(self, window: Window) -> tuple[Window | None, list[tuple[_Task, Span]]]:
        """Return the recent talk, and each task that had enough to score with what it scored."""
        buffer = self._cutter.buffer
        pooled = {size: pooler.add(window, buffer) for size, pooler in self._poolers.items()}
        heard = []
        for task in self._tasks:
            if own := pooled[task.model.spec.window_frames]:
                task.hear(own)
                heard.append((task, Span(own.start, own.stop)))
        return self._talk.add(window, buffer), heard

    def _stamp(self, topic: str, frame: int) -> Stamp:
        return self.envelopes.stamp(topic, self._first_frame_time + seconds(frame))
