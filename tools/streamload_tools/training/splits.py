"""The inner folds, on which members are tuned and the blend is fitted."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from streamload.errors import InputError, warn
from streamload.frontend.frames import Floats
from streamload_tools.training.windows import Mask, Windows

FOLDS = 3
MOST_FOLDS = 10


@dataclass(frozen=True)
class InnerFolds:
    """Each array has an entry for every window."""

    folds: list[Mask]
    is_scored: Mask  # within a fold, and among those that are validated on
    hmms: Floats | None = None  # what method A said out of fold: (windows, members, classes)

    def where(self, chosen: Mask) -> "InnerFolds":
        hmms = None if self.hmms is None else self.hmms[chosen]
        return InnerFolds([fold[chosen] for fold in self.folds], self.is_scored[chosen], hmms)

    def splits(self) -> list[tuple[Mask, Mask]]:
        """The windows to train on and those to score, for each fold that has any to score."""
        return [(~fold, held) for fold in self.folds if (held := fold & self.is_scored).any()]

    def in_order(self, by_split: Sequence[NDArray]) -> NDArray:
        """Join what was found for each split's scored windows, in the windows' own order."""
        places = np.concatenate([np.flatnonzero(held) for _, held in self.splits()])
        return np.concatenate(by_split)[np.argsort(places)]

    @property
    def is_learned(self) -> Mask:
        """By the finished members, which a single validation set never trains."""
        return ~self.folds[0] if len(self.folds) == 1 else np.ones_like(self.is_scored)


def validation_folds(windows: Windows, labels: list[str], unit: str, seed: int) -> list[Mask]:
    """Folds that keep each group whole and leave every label on the training side.

    A tuned encoder flatters the voices that it has heard, so those only ever train.
    """
    labels = labels or ["any rating"]  # rated windows are all of one class
    for number, label in enumerate(labels):
        if len(set(windows.groups[(windows.labels == number) & ~windows.is_ordinary])) < 2:
            raise InputError(
                f"label {label!r} comes from only one {unit}, so it cannot be both learned and "
                "checked: add more of it, or leave it out with --where"
            )
    trusted = ~windows.is_familiar
    fair = windows[trusted & ~windows.is_ordinary]
    if len(set(fair.labels)) < len(labels) or len(set(fair.groups)) < 2:
        warn(
            "the encoder was tuned on these speakers, so this model's scores and confidence are "
            "optimistic: use --encoder whisper-tiny"
        )
        trusted[:] = True

    candidates = windows[trusted & ~windows.is_live & windows.is_plain]
    strata = np.where(candidates.is_ordinary, -1, candidates.labels)
    most = min(len(set(candidates.groups)), np.bincount(strata + 1).max(), MOST_FOLDS)
    for count in range(max(2, min(FOLDS, most)), most + 1):
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        with warnings.catch_warnings(action="ignore"):  # about rare labels, checked just below
            held = [rows for _, rows in splitter.split(strata, strata, candidates.groups)]
        folds = [np.isin(windows.groups, candidates.groups[rows]) for rows in held if len(rows)]
        rests = (windows.labels[~fold & ~windows.is_ordinary] for fold in folds)
        if all(len(set(rest)) == len(labels) and len(rest) > len(labels) for rest in rests):
            return folds
    raise InputError(f"too little data to hold out any {unit} and still learn every label")
