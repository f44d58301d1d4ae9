"""Which rows are tested together."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from streamload.corpora import Dataset
from streamload.errors import InputError

FOLDS = 5


def usual_folds(dataset: Dataset, seed: int) -> NDArray[np.str_]:
    """Each row's fold: groups stay whole, and every fold gets a like mix of the labels."""
    groups = dataset.groups
    labels = [row.label for row in dataset.rows]
    count = min(FOLDS, len(set(groups)))
    can_stratify = max(map(labels.count, dataset.labels), default=0) >= count < len(set(groups))
    splitter = (StratifiedGroupKFold if can_stratify else GroupKFold)(
        count, shuffle=True, random_state=seed
    )
    folds = np.zeros(len(dataset), int)
    with warnings.catch_warnings(action="ignore"):  # about rare labels, which training checks
        for number, (_, rows) in enumerate(splitter.split(groups, labels, groups), 1):
            folds[rows] = number
    return folds.astype(str)


def given_folds(dataset: Dataset, column: str) -> tuple[Dataset, NDArray[np.str_]]:
    """The rows that have a fold, and the fold of each."""
    folds = dataset.column(column)
    if len(set(folds) - {""}) < 2:
        raise InputError(f"--folds needs two values or more in the column {column!r}")
    blank = dict.fromkeys(np.flatnonzero(folds == "").tolist(), f"no {column}")
    return dataset.without(blank), folds[folds != ""]


def without_speaker_means(dataset: Dataset) -> Dataset:
    """Centre each speaker's features on all their rows, which no live system has yet predicted."""
    if dataset.features is None or not all(row.speaker for row in dataset.rows):
        raise InputError("--remove-speaker-means needs a feature table with a 'speaker' column")
    _, speakers = np.unique([row.voice for row in dataset.rows], return_inverse=True)
    features = dataset.features.copy()
    for speaker in range(speakers.max() + 1):
        own = features[speakers == speaker]
        means = np.nansum(own, axis=0) / np.maximum(np.isfinite(own).sum(axis=0), 1)
        features[speakers == speaker] = own - means
    return replace(dataset, features=features)
