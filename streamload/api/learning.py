"""Enrolment, training and evaluation: what the commands of the same names do."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from streamload import baselines
from streamload.api.analysis import ModelName
from streamload.api.audio import Audio, frames_of
from streamload.audio.files import File
from streamload.extras import TRAINING_MODULES, need
from streamload.frontend.frames import no_frames
from streamload.models.model import Model

if TYPE_CHECKING:
    from streamload_tools.evaluation.results import Report


def enrol(
    name: str,
    *audio: Audio,
    rate_hz: float | None = None,
    channel: int | None = None,
    track: int | None = None,
    replace: bool = False,
) -> float:
    """Store about 15 s of someone's ordinary speech as the baseline for `speaker=name`.

    Return the seconds of speech kept. A baseline is as private as a recording.

    >>> enrol("ada", "ada-reading.wav", "ada-chatting.wav")
    """
    baselines.check_free(name, replace=replace)
    heard = [
        np.concatenate([no_frames(), *frames_of(each, rate_hz, channel, track)]) for each in audio
    ]
    return baselines.save(name, baselines.join(heard), replace=replace)


def train(data: File | Iterable[File], *, label: str, **options: Any) -> Model | None:
    """Learn the column `label` of manifests, folders or feature tables, and write a model to `out`.

    `options` are the command's, spelled as in Python: `out`, `where`, `window_s` and so on.

    >>> train("manifest.csv", label="emotion", out="my-model", where="fold!=1").labels
    """
    need("train", *TRAINING_MODULES)
    _need_cluster(options)
    from streamload_tools.commands import train as command
    from streamload_tools.options import from_keywords, listed
    from streamload_tools.training.plan import TrainingPlan

    return command.train(listed(data), *from_keywords(TrainingPlan, {"label": label, **options}))


def evaluate(
    data: File | Iterable[File],
    *,
    label: str | None = None,
    model: ModelName | None = None,
    **options: Any,
) -> "Report":
    """Score `model` on the data or, without one, cross-validate the training recipe.

    The report has the keys of `evaluate --json` as attributes. `options` are the command's.

    >>> evaluate("manifest.csv", label="emotion", model="my-model", where="fold=1").uar
    """
    need("train", "scipy", *(() if model else TRAINING_MODULES))
    _need_cluster(options)
    from streamload_tools.commands import evaluate as command
    from streamload_tools.evaluation.plan import Plan
    from streamload_tools.options import from_keywords, listed

    keywords = {"label": label, "model": model, **options}
    return command.evaluate(listed(data), *from_keywords(Plan, keywords))


def _need_cluster(options: dict[str, Any]) -> None:
    if options.get("scheduler"):
        need("cluster", "distributed")
