"""Training and evaluation: the one part of the interface that reaches the tools."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from streamload.api.analysis import ModelName
from streamload.audio.files import File
from streamload.extras import TRAINING_MODULES, need
from streamload.models.model import Model

if TYPE_CHECKING:
    from streamload_tools.evaluation.results import Report


def train(
    data: File | Iterable[File], *, label: str | Iterable[str], **options: Any
) -> Model | None:
    """Learn the column `label` of manifests, folders or feature tables, and write a model to `out`.

    `options` are the command's, spelled as in Python: `out`, `where`, `window_s` and so on.
    With `continuous=True`, `label` names one or more columns of ratings.

    >>> train("manifest.csv", label="emotion", out="my-model", where="fold!=1").labels
    """
    need("train", *TRAINING_MODULES)
    _need_cluster(options)
    from streamload_tools.commands import train as command
    from streamload_tools.commands.training_plan import TrainingPlan
    from streamload_tools.options import from_keywords, listed

    return command.train(listed(data), *from_keywords(TrainingPlan, {"label": label, **options}))


def evaluate(
    data: File | Iterable[File],
    *,
    label: str | Iterable[str] | None = None,
    model: ModelName | None = None,
    **options: Any,
) -> "Report":
    """Score `model` on the data or, without one, cross-validate the training recipe.

    The report has the keys of `evaluate --json` as attributes, and each clip's answer in
    `predictions`. `options` are the command's.

    >>> evaluate("manifest.csv", label="emotion", model="my-model", where="fold=1").uar
    """
    need("train", "scipy", *(() if model else TRAINING_MODULES))
    _need_cluster(options)
    from streamload_tools.commands import evaluate as command
    from streamload_tools.evaluation.plan import EvaluationPlan
    from streamload_tools.options import from_keywords, listed

    keywords = {"label": label, "model": model, **options}
    return command.evaluate(listed(data), *from_keywords(EvaluationPlan, keywords))


def _need_cluster(options: dict[str, Any]) -> None:
    if options.get("scheduler"):
        need("cluster", "distributed")
