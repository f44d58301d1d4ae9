"""Cross-validation: a model for each fold, with every fitted step inside it."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload import parallel
from streamload.corpora import Dataset, Skipped
from streamload.corpora.loading import join
from streamload.errors import InputError
from streamload_tools.encoder.choice import find_encoder
from streamload_tools.evaluation.folds import given_folds, usual_folds, without_speaker_means
from streamload_tools.evaluation.plan import EvaluationPlan
from streamload_tools.evaluation.selection import describe_selection
from streamload_tools.evaluation.trial import Trial
from streamload_tools.extraction.duplicates import copies_of_tested, find_twins
from streamload_tools.extraction.examples import Examples, extract
from streamload_tools.options import Options
from streamload_tools.training.background import background_caveats
from streamload_tools.training.model import check_learnable, fit, resting_label
from streamload_tools.training.relative import baseline_share

NEVER_TESTED = ""


class _Split(NamedTuple):
    fold: str
    train: list[int]  # rows of the examples
    test: Dataset  # includes clips without speech, which count as wrong
    duplicates: list[Skipped]


def cross_validate(
    dataset: Dataset, validation: Dataset, plan: EvaluationPlan, options: Options
) -> tuple[Dataset, list[Trial], list[str]]:
    """All the data that takes part, a trial for each fold, and any caveats about the data."""
    _check_testable(dataset, options)
    if plan.validation:
        folds = np.repeat([NEVER_TESTED, "validation"], [len(dataset), len(validation)])
        dataset = join([dataset, validation])
    elif plan.folds:
        dataset, folds = given_folds(dataset, plan.folds)
    else:
        folds = usual_folds(dataset, options.seed)
    if plan.remove_speaker_means:
        dataset = without_speaker_means(dataset)
    share = baseline_share(dataset, options, resting_label(dataset, options, needed=False))
    options = replace(options, relative=share > 0)  # so that all folds' models are of one kind
    encoder = find_encoder(options.encoder) if dataset.features is None else None
    examples = extract(replace(dataset, skipped=()), options, encoder)
    trials, lost = _train_folds(dataset, examples, folds, options)
    return replace(dataset, skipped=[*dataset.skipped, *lost]), trials, background_caveats(examples)


def _train_folds(
    dataset: Dataset, examples: Examples, folds: NDArray[np.str_], options: Options
) -> tuple[list[Trial], list[Skipped]]:
    """A trial for each fold, and the rows that could be neither learned from nor tested."""
    check_learnable(examples.dataset, options)
    usable = {id(row) for row in examples.dataset.rows}
    is_usable = np.array([id(row) in usable for row in dataset.rows])
    twins = find_twins(examples)
    splits = []
    for fold in sorted(set(folds.tolist()) - {NEVER_TESTED}):
        train, duplicates = _training_rows(examples.dataset, folds[is_usable] == fold, twins)
        test = replace(dataset, skipped=()).subset(np.flatnonzero(folds == fold).tolist())
        splits.append(_Split(fold, train, test, duplicates))
    trials = parallel.run(partial(_train, examples, options), splits, "Training folds")
    lost = zip(examples.dataset.skipped, folds[~is_usable], strict=True)
    return trials, [skipped for skipped, fold in lost if fold == NEVER_TESTED]


def _check_testable(dataset: Dataset, options: Options) -> None:
    check_learnable(dataset, options)
    label, count = Counter(row.label for row in dataset.rows).most_common()[-1]
    if count < 2:
        raise InputError(
            f"label {label!r} has only one clip, so it cannot be both learned and tested: "
            "add more of it, or leave it out with --where"
        )


def _training_rows(
    dataset: Dataset, is_tested: NDArray[np.bool_], twins: dict[int, set[int]]
) -> tuple[list[int], list[Skipped]]:
    """The rows outside the fold, but for copies of recordings inside it."""
    copies = copies_of_tested(dataset, is_tested, twins)
    train = [index for index in np.flatnonzero(~is_tested).tolist() if index not in copies]
    return train, [Skipped(dataset.rows[index].name, reason) for index, reason in copies.items()]


def _train(examples: Examples, options: Options, split: _Split) -> Trial:
    try:
        fitted = fit(examples.subset(split.train), options)
    except InputError as error:
        copies = f" and {len(split.duplicates)} copies of its rows" if split.duplicates else ""
        raise InputError(f"with fold {split.fold!r}{copies} held out, {error}") from error
    return Trial(
        fitted.model,
        split.test,
        split.fold,
        fitted.without_method_a if fitted.selection else None,
        describe_selection(fitted.selection),
        options.speaking_task_column,
        duplicates=split.duplicates,
    )
