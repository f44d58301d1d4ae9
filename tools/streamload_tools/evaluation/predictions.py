"""Running the test rows through the product's own pipeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from streamload import baselines, parallel, paths
from streamload.corpora import Row, Skipped
from streamload.corpora.spelling import value_key
from streamload.errors import InputError
from streamload.features.window import HOP_FRAMES
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import Floats, Frames
from streamload.messages import Prediction, Scored, Utterance
from streamload.models.encoder import Encoder
from streamload.models.model import Model
from streamload.models.score import Score, softmax
from streamload.models.scoring import mean_features
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.recording import classify, timeline
from streamload_tools.evaluation.trial import Answer, LiveAnswers, RowPrediction, Trial
from streamload_tools.extraction.augment import CONDITIONS
from streamload_tools.extraction.cache import cached, digest, front_end_digest
from streamload_tools.extraction.clips import (
    Sounds,
    fingerprint,
    frames_of,
    row_fingerprint,
    samples_of,
)

ROWS_A_JOB = (40, 200)  # each job carries the model to its worker
STREAM = "evaluation"


@dataclass(frozen=True)
class Playback:
    """How the clips are played."""

    windows: bool = True
    condition: str | None = None
    sounds: Sounds = field(default_factory=Sounds)
    seed: int = 0
    cache: Path = field(default_factory=paths.cache_dir)

    def frames(self, row: Row) -> tuple[Frames, str]:
        """The frames under the condition, and the fingerprint of the clip as it is."""
        frames = frames_of(row, self.cache)
        mark = fingerprint(frames)
        if self.condition and len(frames):
            rng = np.random.default_rng([int(mark, 16), self.seed])
            altered = CONDITIONS[self.condition](samples_of(row), rng, self.sounds.acoustics)
            key = digest(altered, front_end_digest())
            frames = cached(self.cache, key, lambda: analyse(altered))
        return frames, mark


def predict_rows(
    trials: Sequence[Trial], playback: Playback
) -> list[list[RowPrediction | Skipped]]:
    """For each trial, the prediction of each test row, or why it could not be read."""
    if trials[0].test.features is not None:
        return [list(_score_table(trial)) for trial in trials]
    size = int(np.clip(sum(len(trial.test) for trial in trials) // 8, *ROWS_A_JOB))
    jobs = [
        (number, replace(trial, test=trial.test.subset(range(len(trial.test))[start:][:size])))
        for number, trial in enumerate(trials)
        for start in range(0, len(trial.test), size)
    ]
    parts, sizes = [job for _, job in jobs], [len(job.test) for _, job in jobs]
    predicted = parallel.run(partial(_predict, playback), parts, "Scoring clips", sizes=sizes)
    predictions: list[list[RowPrediction | Skipped]] = [[] for _ in trials]
    for (number, _), part in zip(jobs, predicted, strict=True):
        predictions[number] += part
    return predictions


class _CachedEncoder(Encoder):
    """Embeds each window once, however many variants, passes and runs ask for it."""

    def __init__(self, encoder: Encoder, cache: Path) -> None:
        self.__dict__.update(vars(encoder))
        self._cache = cache

    def embed(self, frames: Frames) -> Floats:
        key = digest(frames["mfcc"], self.digest)
        return cached(self._cache, key, partial(super().embed, frames))


def _variants(trial: Trial, row: Row) -> dict[str, Model]:
    variants = {"without_method_a": trial.without_method_a} if trial.without_method_a else {}
    for name in trial.model.by_speaking_task:
        if value_key(name) == value_key(row.value(trial.speaking_task_column)):
            variants["by_speaking_task"] = trial.model.for_speaking_task(name)
    return variants


def _predict(playback: Playback, trial: Trial) -> list[RowPrediction | Skipped]:
    encoder = trial.model.encoder and _CachedEncoder(trial.model.encoder, playback.cache)
    main = replace(trial.model, encoder=encoder)
    _ = playback.sounds.acoustics  # read here, or an unreadable one would be blamed on every row

    @lru_cache(8)
    def baseline_of(person: str | None) -> Baseline:
        try:
            rows = trial.baselines[person].rows
            return Baseline(str(person), baselines.join(playback.frames(row)[0] for row in rows))
        except InputError as error:
            raise InputError(f"its speaker's baseline cannot be read: {error}") from error

    def prediction(row: Row) -> RowPrediction | Skipped:
        try:
            frames, mark = playback.frames(row)
            baseline = baseline_of(row.person) if trial.baselines else None
        except InputError as error:  # the row's own fault; any other failure stops the run
            return Skipped(row.name, row.fault(error))
        play = partial(_play, row, mark, frames)
        variants = {
            name: play(replace(model, encoder=encoder), baseline, is_live=False)
            for name, model in _variants(trial, row).items()
        }
        if trial.baselines and not main.spec.needs_baseline:
            variants["unenrolled"] = play(main, None, playback.windows)
        return replace(play(main, baseline, playback.windows), variants=variants)

    return [prediction(row) for row in trial.test.rows]


def _play(
    row: Row, mark: str, frames: Frames, model: Model, baseline: Baseline | None, is_live: bool
) -> RowPrediction:
    (result,) = classify([frames], [model], name=STREAM, baseline=baseline)
    answer = _answer(result, model)._replace(members=result.members)
    return RowPrediction(row, mark, answer, _live(frames, model, baseline) if is_live else None)


def _answer(message: Scored, model: Model) -> Answer:
    """The published label, and the probabilities with their prior taken out."""
    if not message.probabilities:
        return Answer(message.state, message.label, None, values=message.values)
    log_prior = model.log_prior(is_relative=message.baseline is not None)
    odds = np.array(list(message.probabilities.values())) / np.exp(log_prior)
    even = dict(zip(message.probabilities, (odds / odds.sum()).tolist(), strict=True))
    return Answer(message.state, message.label, even, values=message.values)


def _live(frames: Frames, model: Model, baseline: Baseline | None) -> LiveAnswers:
    utterances: list[list[Answer]] = [[]]
    has_labelled_utterance = False
    for message in timeline([frames], [model], name=STREAM, baseline=baseline):
        if isinstance(message, Prediction):
            utterances[-1].append(_answer(message, model))
        elif isinstance(message, Utterance):
            utterances.append([])
            has_labelled_utterance |= message.label is not None
    return LiveAnswers(utterances, len(frames) // HOP_FRAMES, has_labelled_utterance)


def _score_table(trial: Trial) -> Iterator[RowPrediction]:
    features = trial.test.features
    assert features is not None
    usual = {
        person: mean_features(np.asarray(own.features), np.ones(len(own)))
        for person, own in trial.baselines.items()
    }
    of_rows = np.array([usual[row.person] for row in trial.test.rows]) if usual else None
    scores = trial.model.score_rows(features, of_rows) if len(features) else []
    for row, values, score in zip(trial.test.rows, features, scores, strict=True):
        prediction = partial(RowPrediction, row, row_fingerprint(values))
        variants = {
            name: prediction(answer_of(own, *own.score_rows(values[None], usual.get(row.person))))
            for name, own in _variants(trial, row).items()
        }
        yield prediction(answer_of(trial.model, score), variants=variants)


def answer_of(model: Model, score: Score) -> Answer:
    def named(names: list[str], numbers: Floats) -> dict[str, float]:
        return dict(zip(names, numbers.tolist(), strict=True))

    choice, by_member = model.choose(score), zip(score.members, score.by_member, strict=True)
    return Answer(
        "uncertain" if choice.reason else "ok",
        choice.label,
        named(model.labels, softmax(score.logits)) or None,
        {name: named(model.labels, own) for name, own in by_member},
        named(model.spec.values, score.values) if len(score.values) else None,
    )
