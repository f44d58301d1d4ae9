"""A whole recording: its one result, or the messages that it would give live."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice, starmap
from typing import Any

from streamload.features.window import WINDOW_FRAMES, Window
from streamload.frontend.frames import Frames, seconds
from streamload.messages import Message, Result
from streamload.models.model import Model
from streamload.models.score import Score
from streamload.models.scoring import FeatureExtractor, MeanEmbedding
from streamload.pipeline.enrolment import Baseline, scorer_for
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule
from streamload.pipeline.file_windows import FileCutter
from streamload.pipeline.gate import Span
from streamload.pipeline.scored import scored
from streamload.pipeline.stream import Stream
from streamload.steps import Steps, finish, interleave

WINDOWS_TOGETHER = 8

Prefetcher = Callable[[Callable[[Any], None]], AbstractContextManager[Callable[[Any], Any]]]
"""Given a function, it passes items on in order, having perhaps called it on other threads."""


def no_threads(_: Callable[[Any], None]) -> AbstractContextManager[Callable[[Any], Any]]:
    return nullcontext(iter)


def classify(
    chunks: Iterable[Frames],
    models: Sequence[Model],
    *,
    name: str,
    baseline: Baseline | None = None,
    time: float = 0.0,
    prefetcher: Prefetcher = no_threads,
    embedding: MeanEmbedding | None = None,
) -> list[Result]:
    """One result for each model. `time` is when the recording began.

    `embedding` is given each 3 s window, and shares the models' pass of the encoder.
    """
    extractor = FeatureExtractor()
    scorers = [scorer_for(model, extractor, baseline) for model in models]
    lengths = [model.spec.window_frames for model in models]
    cutter = FileCutter([*lengths, WINDOW_FRAMES] if embedding else lengths)
    pooled: dict[int, Score] = {}
    spans: dict[int, Span] = {}

    def pooling(length: int, window: Window) -> Steps[None]:
        if embedding and length == WINDOW_FRAMES:
            embedding.add(window, extractor)
        for index, scorer in enumerate(scorers):
            if lengths[index] == length:
                score = yield from scorer.scoring(window)
                pooled[index] = score.pooled_with(pooled.get(index))
                spans[index] = Span(spans.get(index, window).start, window.stop)

    with prefetcher(lambda cut: extractor.embed_ahead(cut[1], models)) as ahead:
        jobs = starmap(pooling, ahead(cutter.cut(chunks)))
        while group := list(islice(jobs, WINDOWS_TOGETHER)):
            finish(interleave(group))
    envelopes, whole = Envelopes(name), Span(0, cutter.buffer.now)
    enrolled = baseline.name if baseline else None
    results = [
        scored(
            Result,
            envelopes.stamp(model.task, time + seconds(whole.stop)),
            model,
            spans.get(index, whole),
            pooled.get(index),
            speaker=enrolled,
            baseline=enrolled if scorers[index].reference else None,
            unscored="too_short" if cutter.has_speech else "no_speech",
        )
        for index, model in enumerate(models)
    ]
    for index, score in pooled.items():
        results[index].speech_s = seconds(round(score.weight))
    return results


def timeline(
    chunks: Iterable[Frames],
    models: Sequence[Model],
    *,
    name: str,
    baseline: Baseline | None = None,
    episodes: EpisodeRule = DEFAULT_RULE,
    time: float = 0.0,
    prefetcher: Prefetcher = no_threads,
) -> Iterator[Message]:
    """What the daemon would publish for a recording that began at `time`, but for its status."""
    stream = Stream(name, models, baseline=baseline, episodes=episodes)
    return played(chunks, stream, time, prefetcher)


def played(
    chunks: Iterable[Frames], stream: Stream, time: float = 0.0, prefetcher: Prefetcher = no_threads
) -> Iterator[Message]:
    count = 0
    with prefetcher(stream.embed_ahead) as ahead:
        for frames in chunks:
            count += len(frames)
            yield from stream.push(frames, time + seconds(count), ahead)
    yield from stream.flush()
