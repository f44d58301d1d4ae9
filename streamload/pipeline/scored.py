"""From a score to the message that carries it."""

from typing import TypeVar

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
    held: str | None = None,
    unscored: ResultState = "no_speech",
) -> Kind:
    """`held` is the label that is showing; `unscored` is the state when there is no score."""

    def by_label(probabilities: Floats) -> dict[str, float]:
        rounded = probabilities.astype(float).round(5).tolist()
        return dict(zip(model.labels, rounded, strict=True))

    label = model.label(score, held) if score else None
    return kind(
        **stamp,
        task=model.task,
        start_s=seconds(span.start),
        end_s=seconds(span.stop),
        state=("ok" if label or not model.labels else "uncertain") if score else unscored,
        label=label,
        probabilities=by_label(score.probabilities) if score and model.labels else None,
        cluster=score.cluster if score else None,
        selected_features=score.selected_features if score else None,
        members={name: by_label(own) for name, own in score.members.items()} if score else None,
        model=model.id,
    )
