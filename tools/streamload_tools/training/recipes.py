"""The two published protocols, each printing its source's table."""

from dataclasses import replace

import numpy as np

from streamload.errors import InputError
from streamload.pipeline.tiles import tiles
from streamload_tools.corpora.dataset import Dataset, warn_of
from streamload_tools.examples import Examples, prepare
from streamload_tools.method_a import poster
from streamload_tools.options import Options
from streamload_tools.training.model import Fitted, check_labels, fit
from streamload_tools.training.splits import validation_folds
from streamload_tools.training.windows import Windows


def poster_table(dataset: Dataset, options: Options) -> str:
    """Method A as its poster has it. It keeps no model: its features depend on the gain."""
    if dataset.features is not None:
        raise InputError("--recipe poster needs recordings, not a feature table")
    examples = prepare(dataset, replace(options, encoder="none", augment=0, window_s=3))
    warn_of("skipped", examples.dataset.skipped)
    check_labels(examples.dataset)
    names = examples.dataset.labels
    labels = np.array([names.index(str(row.label)) for row in examples.dataset.rows])
    windows = [tiles(examples.frames(index)) for index in range(len(labels))]
    return poster.run(windows, labels, names, options.seed)


def fit_as_paper(examples: Examples, options: Options, validation: list[int] | None) -> Fitted:
    """Method B alone, with one set of rows both to tune the members and to fit the blend."""
    if validation is None:
        dataset = examples.dataset
        windows = Windows.of(replace(examples, ordinary=[]), dataset.labels, None)
        folds = validation_folds(windows, dataset.labels, dataset.grouping, options.seed)
        fullest = max(folds, key=lambda fold: len(set(windows.labels[fold])))
        validation = sorted(set(windows.clips[fullest]))
    options = replace(options, method_a=False)
    return fit(examples, options, by_speaking_task=False, validation=validation)
