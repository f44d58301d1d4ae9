"""One speaker's own state in a stream: their baseline, their recent talk and their smoothing."""

from collections.abc import Callable, Sequence

from streamload.features.window import Window
from streamload.messages import Message, Prediction, Utterance
from streamload.models.model import Model
from streamload.models.score import Score
from streamload.models.scoring import FeatureExtractor, WindowScorer
from streamload.pipeline import prosody
from streamload.pipeline.enrolment import Baseline, scorer_for
from streamload.pipeline.envelopes import Stamp
from streamload.pipeline.frame_buffer import FrameBuffer
from streamload.pipeline.gate import Span
from streamload.pipeline.live_windows import Ended, LivePooler
from streamload.pipeline.scored import Kind, scored
from streamload.steps import Steps

# A prediction is the mean of its utterance so far, until that would carry over more than this.
STEADYING = 0.6
SETTLED_FRAMES = 250  # less speech needs better odds to name a label, by the inverse square


class _Smoother:
    """One model's memory of the utterance under way."""

    def __init__(self, scorer: WindowScorer) -> None:
        self.scorer, self.model = scorer, scorer.model
        self.steadied: Score | None = None
        self.pooled: Score | None = None
        self.label: str | None = None

    @property
    def kind(self) -> tuple[object, ...]:
        """Equal for models whose scores can be pooled."""
        spec = self.model.spec
        return (
            spec.task,
            *spec.labels,
            *spec.values,
            *spec.members,
            spec.has_method_a,
        )

    def add(self, score: Score) -> None:
        earlier = self.steadied.weight if self.steadied else 0
        share = min(STEADYING, earlier / (earlier + score.weight))
        self.steadied = score.pooled_with(self.steadied, share)
        self.pooled = score.pooled_with(self.pooled)

    def end_utterance(self) -> Score | None:
        pooled = self.pooled
        self.steadied = self.pooled = self.label = None
        return pooled


class Speaker:
    """Turns one person's windows into messages. `stamp` takes a topic and its newest frame."""

    def __init__(
        self,
        models: Sequence[Model],
        baseline: Baseline | None,
        extractor: FeatureExtractor,
        stamp: Callable[[str, int], Stamp],
        name: str | None = None,
    ) -> None:
        self._name = name
        self._extractor, self._stamp = extractor, stamp
        self._smoothers: list[_Smoother] = []
        self._poolers: dict[int, LivePooler] = {}  # by window length
        self._talk = LivePooler(prosody.PROSODY_FRAMES, shortest=0)
        self._set_baseline(baseline)
        self.swap(models)

    @property
    def models(self) -> list[Model]:
        return [smoother.model for smoother in self._smoothers]

    @property
    def name(self) -> str | None:
        """Where voices are not told apart, the speaker is taken to be the one enrolled."""
        return self._name or (self.baseline.name if self.baseline else None)

    def swap(self, models: Sequence[Model]) -> None:
        """Use other models from the next window on. The utterance under way keeps its scores."""
        pooled = {smoother.kind: smoother.pooled for smoother in self._smoothers}
        scorers = [scorer_for(model, self._extractor, self.baseline) for model in models]
        self._smoothers = list(map(_Smoother, scorers))
        for smoother in self._smoothers:
            smoother.pooled = pooled.get(smoother.kind)
        lengths = {model.spec.window_frames for model in models}
        self._poolers = {size: self._poolers.get(size) or LivePooler(size) for size in lengths}

    def use_baseline(self, baseline: Baseline | None) -> None:
        """Compare with another baseline from the next window on."""
        self._set_baseline(baseline)
        self.swap(self.models)

    def forget(self) -> None:
        """After a gap, no earlier window is pooled with a later one."""
        self._poolers = {size: LivePooler(size) for size in self._poolers}
        self._talk = LivePooler(prosody.PROSODY_FRAMES, shortest=0)

    def end_turn(self) -> None:
        """A long window reaches back to earlier turns, as over a break. Prosody starts afresh."""
        for pooler in self._poolers.values():
            pooler.end_turn()
        self._talk = LivePooler(prosody.PROSODY_FRAMES, shortest=0)

    def predict(self, window: Window, buffer: FrameBuffer) -> Steps[list[Message]]:
        talk, spans = yield from self._add(window, buffer)
        yield
        messages: list[Message] = []
        for smoother, span in spans:
            message = self._scored(Prediction, smoother, span, smoother.steadied)
            smoother.label = message.label
            messages.append(message)
        yield
        if talk:
            changes = None if self._usual is None else prosody.changes(talk.prosody, self._usual)
            report = prosody.report(talk, changes, self._stamp("prosody", talk.stop))
            report.speaker, report.baseline = (
                self.name,
                self.baseline.name if self.baseline else None,
            )
            messages.append(report)
        return messages

    def end_utterance(self, ended: Ended, buffer: FrameBuffer) -> Steps[list[Message]]:
        if ended.rest:
            yield from self._add(ended.rest, buffer)
        return [
            self._scored(Utterance, smoother, ended.span, score)
            for smoother in self._smoothers
            if (score := smoother.end_utterance())
        ]

    def _scored(
        self, kind: type[Kind], smoother: _Smoother, span: Span, score: Score | None
    ) -> Kind:
        stamp = self._stamp(f"{kind.__name__}/{smoother.model.task}", span.stop)
        applied = self.baseline.name if self.baseline and smoother.scorer.reference else None
        return scored(
            kind,
            stamp,
            smoother.model,
            span,
            score,
            speaker=self.name,
            baseline=applied,
            held=smoother.label,
            caution=max(1, SETTLED_FRAMES / span.size) ** 2,
        )

    def _set_baseline(self, baseline: Baseline | None) -> None:
        self.baseline = baseline
        self._usual = None if baseline is None else prosody.usual_live(baseline)

    def _add(
        self, window: Window, buffer: FrameBuffer
    ) -> Steps[tuple[Window | None, list[tuple[_Smoother, Span]]]]:
        """Return the recent talk, and each model that had enough to score with what it scored."""
        pooled = {size: pooler.add(window, buffer) for size, pooler in self._poolers.items()}
        spans = []
        for smoother in self._smoothers:
            if own := pooled[smoother.model.spec.window_frames]:
                smoother.add((yield from smoother.scorer.scoring(own)))
                spans.append((smoother, Span(own.start, own.stop)))
        return self._talk.add(window, buffer), spans
