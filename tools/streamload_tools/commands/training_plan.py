"""What to train on, and by which recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from streamload.corpora import DataOptions
from streamload.errors import InputError

RECIPES = ("default", "paper", "poster")


@dataclass(frozen=True, kw_only=True)
class TrainingPlan(DataOptions):
    """The options of `streamload train`, by the same names, but for those in `Options`."""

    label: str
    out: str | Path | None = None
    validation: Sequence[str | Path] = ()  # tune and blend on this, instead of out of fold
    ordinary: Sequence[str | Path] = ()  # unlabelled speech at rest
    noise: Sequence[str | Path] = ()  # sounds without speech
    rooms: Sequence[str | Path] = ()  # impulse responses
    card: str | Path | None = None  # Markdown that opens the card
    coordinates: str | Path | None = None  # a table of where each label lies on each value
    recipe: str = "default"
    fine_tune: bool = False
    epochs: int | None = None
    scheduler: str | None = None  # the address of a Dask scheduler

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES:
            raise InputError(f"--recipe must be one of: {', '.join(RECIPES)}")
        if self.out is None and self.recipe != "poster":
            raise InputError("--out is needed")
        if self.recipe == "poster" and (
            self.validation
            or self.ordinary
            or self.noise
            or self.rooms
            or self.fine_tune
            or self.card
        ):
            raise InputError(
                "--recipe poster takes no --validation, --ordinary, --noise, --rooms, --card or "
                "--fine-tune"
            )
        if self.coordinates and self.recipe != "default":
            raise InputError(f"--recipe {self.recipe} gives labels alone: drop --coordinates")
        if self.epochs is not None and not self.fine_tune:
            raise InputError("--epochs counts passes of fine-tuning: add --fine-tune")
        if self.epochs is not None and self.epochs < 1:
            raise InputError("--epochs must be 1 or more")
