"""A single validation set, in place of the inner folds."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from streamload.corpora import KnownSpeakers
from streamload.corpora.dataset import Dataset, Row
from streamload.corpora.spelling import listing
from streamload.errors import InputError, warn
from streamload_tools.extraction.duplicates import copies_of_tested, find_twins
from streamload_tools.extraction.examples import Examples


def check_validation(dataset: Dataset, held: Sequence[int]) -> None:
    """A blend never gives a label that it was not fitted on, nor a member one it never met."""
    training = dataset.subset(sorted(set(range(len(dataset))) - set(held)))
    for name, side in (("training", training), ("validation", dataset.subset(held))):
        if missing := sorted(set(dataset.labels) - set(side.labels)):
            raise InputError(
                f"the {name} data has no usable row labelled {listing(missing)}: "
                "both it and the other set need every label"
            )
    if len(training) <= len(dataset.labels):
        raise InputError("too little training data: it needs more rows than labels")


def set_aside(examples: Examples, rows: Sequence[Row]) -> tuple[Examples, list[int]]:
    """The examples without training copies of the validation `rows`, and where those now are."""
    held = set(map(id, rows))

    def is_held(dataset: Dataset) -> np.ndarray:
        return np.array([id(row) in held for row in dataset.rows])

    dataset = examples.dataset
    examples = examples.without(copies_of_tested(dataset, is_held(dataset), find_twins(examples)))
    _warn_of_known_voices(examples, is_held(examples.dataset))
    return examples, np.flatnonzero(is_held(examples.dataset)).tolist()


def _warn_of_known_voices(examples: Examples, is_held: np.ndarray) -> None:
    if examples.dataset.grouping != "speaker":
        return
    rows = examples.dataset.rows
    trained = [row.speaker_id for row in compress(rows, ~is_held)]
    known = KnownSpeakers([*trained, *(examples.encoder.speakers if examples.encoder else ())])
    if shared := {row.listed_id for row in compress(rows, is_held) if row in known}:
        warn(
            "the members or the encoder learn from validation speakers, so this model's scores "
            f"and confidence are optimistic: {listing(sorted(shared))}"
        )
