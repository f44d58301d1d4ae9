"""What to evaluate, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from streamload.corpora import DataOptions
from streamload.errors import InputError
from streamload.models.model import PRIORS
from streamload_tools.extraction.augment import CONDITIONS


@dataclass(frozen=True, kw_only=True)
class EvaluationPlan(DataOptions):
    """The options of `streamload evaluate`, by the same names, but for those in `Options`."""

    label: str | None = None  # without one, a model's answers are only counted
    model: str | Path | None = None  # without one, models are trained and tested in folds
    folds: str | None = None  # a column; by default five folds that keep speakers apart
    validation: Sequence[str | Path] = ()  # train on all the data and test on this
    by: Sequence[str] = ()  # columns to give scores for; by default sex and age, if present
    enrol: int = 0  # clips of each speaker to take as a baseline
    condition: str | None = None  # one of `CONDITIONS`, applied to the test clips
    noise: Sequence[str | Path] = ()  # the sounds of the noise condition; by default white noise
    rooms: Sequence[str | Path] = ()  # the impulse responses of the room condition
    prior: str = "everyday"
    windows: bool | None = None  # also score the live windows, as recordings do by default
    remove_speaker_means: bool = False
    scheduler: str | None = None  # the address of a Dask scheduler

    def __post_init__(self) -> None:
        if self.label is None and self.model is None:
            raise InputError("give --label COLUMN to cross-validate, or --model to score a model")
        if self.model is not None and (self.folds or self.validation or self.remove_speaker_means):
            raise InputError(
                "--folds, --validation and --remove-speaker-means train new models: drop --model"
            )
        if self.folds and self.validation:
            raise InputError("--folds and --validation each choose the test rows: give one")
        if self.condition not in (None, *CONDITIONS):
            raise InputError(f"--condition must be one of: {', '.join(CONDITIONS)}")
        if self.noise and self.condition != "noise":
            raise InputError("--noise gives the sounds for --condition noise")
        if self.rooms and self.condition != "room":
            raise InputError("--rooms gives the impulse responses for --condition room")
        if self.prior not in PRIORS:
            raise InputError(f"--prior must be {' or '.join(PRIORS)}, not {self.prior!r}")
        if self.enrol < 0:
            raise InputError("--enrol must be a number of clips, from 0 up")
