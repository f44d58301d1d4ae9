"""Enrolment, training and evaluation: what the commands of the same names do."""

import os
from collections.abc import Iterable
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from streamload import baselines
from streamload.api.analysis import ModelName
from streamload.api.audio import Audio, frames_of
from streamload.audio.files import File
from streamload.extras import TRAINING_MODULES, need
from streamload.frontend.frames import no_frames
from streamload.models.model import Model
from streamload.names import as_name

if TYPE_CHECKING:
    from streamload_tools.evaluation.results import Report
    from streamload_tools.options import Options

REPEATABLE = ("by", "features", "noise", "ordinary", "validation")


def enrol(
    name: str,
    *audio: Audio,
    rate_hz: float | None = None,
    channel: int | None = None,
    replace: bool = False,
) -> float:
    """Store about 15 s of someone's ordinary speech as the baseline for `speaker=name`.

    Return the seconds of speech kept. A baseline is as private as a recording.

    >>> enrol("ada", "ada-reading.wav", "ada-chatting.wav")
    """
    baselines.check_free(name, replace=replace)
    heard = [np.concatenate([no_frames(), *frames_of(each, rate_hz, channel)]) for each in audio]
    return baselines.save(name, baselines.join(heard), replace=replace)


def train(
    data: File | Iterable[File],
    *,
    label: str,
    out: File,
    where: str | Iterable[str] = (),
    **options: Any,
) -> Model:
    """Learn the column `label` of manifests, folders or feature tables, and write a model folder.

    `options` are the command's, spelled as in Python: `task`, `window_s`, `noise` and so on.

    >>> train("manifest.csv", label="emotion", out="my-model", where="fold!=1").labels
    """
    need("train", *TRAINING_MODULES)
    from streamload_tools.training import command

    chosen, rest = _options(label, options)
    return command.train(
        _listed(data), label=label, out=Path(out), where=_listed(where), options=chosen, **rest
    )


def evaluate(
    data: File | Iterable[File],
    *,
    label: str | None = None,
    model: ModelName | None = None,
    where: str | Iterable[str] = (),
    **options: Any,
) -> "Report":
    """Score `model` on the data or, without one, cross-validate the training recipe.

    The report has the keys of `evaluate --json` as attributes. `options` are the command's.

    >>> evaluate("manifest.csv", label="emotion", model="my-model", where="fold=1").uar
    """
    need("train", "scipy", *(() if model else TRAINING_MODULES))
    from streamload_tools.evaluation import command
    from streamload_tools.evaluation.plan import Plan

    chosen, rest = _options(label or "", options)
    name = model if isinstance(model, str | None) else Path(model)
    plan = Plan(label=label, model=name, where=_listed(where), **rest)
    return command.evaluate(_listed(data), plan, chosen)


def _options(label: str, given: dict[str, Any]) -> tuple["Options", dict[str, Any]]:
    """The training options among `given`, and the rest."""
    from streamload_tools.options import Options

    names = {field.name for field in fields(Options)}
    own = {name: value for name, value in given.items() if name in names}
    rest = {
        name: _listed(value) if name in REPEATABLE else value
        for name, value in given.items()
        if name not in names
    }
    return Options(**{"task": as_name(label.strip().lower()), **own}), rest


def _listed(values: File | Iterable[File]) -> list[str]:
    """One value stands for a list of one, and never for a list of its letters."""
    return [
        os.fspath(each) for each in ([values] if isinstance(values, str | PathLike) else values)
    ]
