"""A whole recording: its one result, or the messages that it would give live."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from streamload.features.window import Window
from streamload.frontend.frames import Frames, seconds
from streamload.messages import Message, Result
from streamload.models.model import Model
from streamload.models.score import Score
from streamload.pipeline.enrolment import listener
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.file_windows import FileCutter
from streamload.pipeline.gate import Span
from streamload.pipeline.scored import scored
from streamload.pipeline.stream import Ahead, Stream

Cut = Iterable[tuple[int, Window]]


def classify(
    chunks: Iterable[Frames],
    models: Sequence[Model],
    *,
    name: str,
    baseline: Frames | None = None,
    time: float = 0.0,
    ahead: Callable[[Cut], Cut] = iter,
) -> list[Result]:
    """One result for each model. `time` is when the recording began.

    `ahead` passes the windows on in order, and may embed them first on other threads.
    """
    listeners = [listener(model, baseline) for model in models]
    cutter = FileCutter(model.spec.window_frames for model in models)
    pooled: dict[int, Score] = {}
    spans: dict[int, Span] = {}
    for length, window in ahead(cutter.cut(chunks)):
        for index, model in enumerate(models):
            if model.spec.window_frames == length:
                pooled[index] = listeners[index].score(window).pooled_with(pooled.get(index))
                spans[index] = Span(spans.get(index, window).start, window.stop)

    envelopes, whole = Envelopes(name), Span(0, cutter.buffer.now)
    return [
        scored(
            Result,
            envelopes.stamp(model.task, time + seconds(whole.stop)),
            model,
            spans.get(index, whole),
            pooled.get(index),
            unscored="too_short" if cutter.heard_speech else "no_speech",
        )
        for index, model in enumerate(models)
    ]


def timeline(
    chunks: Iterable[Frames],
    models: Sequence[Model],
    *,
    name: str,
    baseline: Frames | None = None,
    time: float = 0.0,
    ahead: Ahead = iter,
) -> Iterator[Message]:
    """What the daemon would publish for a recording that began at `time`, but for its status."""
    stream, count = Stream(name, models, baseline=baseline), 0
    for frames in chunks:
        count += len(frames)
        yield from stream.push(frames, time + seconds(count), ahead)
    yield from stream.flush()
