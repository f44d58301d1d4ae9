"""From a score to the message that carries it."""

from typing import Any, TypeVar

from streamload.frontend.frames import Floats, seconds
from streamload.messages import ResultState, Scored
from streamload.models.model import Model
from streamload.models.score import Score
from streamload.pipeline.envelopes import Stamp
from streamload.pipeline.gate import Span

Kind = TypeVar("Kind", bound=Scored)


def scored(
    kind: type[Kind],
    stamp: Stamp,
    model: Model,
    span: Span,
    score: Score | None,
    *,
    speaker: str | None = None,
    baseline: str | None = None,
    held: str | None = None,
    caution: float = 1,
    unscored: ResultState = "no_speech",
) -> Kind:
    """`held` and `caution` are for `Model.choose`; `unscored` is the state without a score."""
    choice = model.choose(score, held, caution) if score else None
    labels, values = model.labels, model.spec.values
    return kind(
        **stamp,
        task=model.task,
        start_s=seconds(span.start),
        end_s=seconds(span.stop),
        state=("uncertain" if choice.reason else "ok") if choice else unscored,
        label=choice.label if choice else None,
        reason=choice.reason if choice else None,
        probabilities=_named(labels, choice.probabilities) if choice and labels else None,
        values=_named(values, score.values) if score and values else None,
        cluster=score.cluster if score else None,
        selected_features=score.selected_features if score else None,
        members=_by_member(labels, score) if score else None,
        model=model.id,
        speaker=speaker,
        baseline=baseline,
    )


def _by_member(labels: list[str], score: Score) -> dict[str, dict[str, float]]:
    rows = zip(score.members, _rounded(score.by_member), strict=True)
    return {member: dict(zip(labels, row, strict=True)) for member, row in rows}


def _named(names: list[str], numbers: Floats) -> dict[str, float]:
    return dict(zip(names, _rounded(numbers), strict=True))


def _rounded(numbers: Floats) -> list[Any]:
    return numbers.astype(float).round(5).tolist()
