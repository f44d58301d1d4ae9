"""From DATA arguments to a dataset: read, pick rows, label them, and list what is left out."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from streamload.corpora.dataset import DataArgument, Dataset, Row
from streamload.corpora.options import LAYOUT_HELP, DataOptions
from streamload.corpora.reader import Reader
from streamload.corpora.sheets import is_sheet
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import (
    heading_key,
    is_missing,
    label_key,
    listing,
    usual_spellings,
)
from streamload.corpora.where import Condition
from streamload.errors import InputError, StreamloadWarning

Paths = Iterable[str | Path]


def load(
    paths: Paths, *, label: str | None, features: Sequence[str] = (), **options: Any
) -> Dataset:
    """Read manifests, folders or feature tables into one dataset.

    `features` names a table's feature columns where the usual choice will not do; "!name" keeps
    a column out of them. `options` are those of `DataOptions`.

    >>> load(["emodb/manifest.csv"], label="emotion", where=["emotion!=boredom"])
    """
    return load_each([(paths, label)], features=features, **options)[0]


def load_each(
    parts: Iterable[tuple[Paths, str | None]],
    *,
    features: Sequence[str] = (),
    measures: Sequence[str] | None = None,
    **options: Any,
) -> list[Dataset]:
    """A dataset for each pair of paths and label, under options that they all share.

    `measures` are a model's columns, which any table must then supply.
    """
    parts = list(parts)
    reader = Reader(DataOptions(**options), parts[0][1], features, measures)
    given = [([reader.read(Path(path), label) for path in paths], label) for paths, label in parts]
    reader.check([data for arguments, _ in given for data in arguments])
    return [
        _without_repeats(join([_pick(data, label, reader.conditions) for data in arguments]))
        for arguments, label in given
    ]


def load_recordings(paths: Paths, options: DataOptions) -> Dataset:
    """Every row that names a recording, repeats included. `paths` may be recordings themselves."""
    reader, given = Reader(options, None, are_recordings=True), []
    for is_listing, run in groupby(map(Path, paths), lambda path: path.is_dir() or is_sheet(path)):
        if is_listing:
            given += [reader.read(path, None) for path in run]
        else:
            names = np.array([path.as_posix() for path in run], np.dtypes.StringDType())
            given.append(reader.of_sheet(Sheet(Path(), {"file": names}, range(1, len(names) + 1))))
    reader.check(given)
    return join([_pick(data, None, reader.conditions) for data in given])


def _pick(data: DataArgument, label: str | None, conditions: Sequence[Condition]) -> Dataset:
    """The data's usable rows that meet the conditions, labelled."""
    if label and heading_key(label) not in data.headings:
        known = listing(data.headings)
        hint = f". {LAYOUT_HELP}" if data.path.is_dir() else ""
        raise InputError(f"{data.path} has no column {label!r}; its columns are {known}{hint}")
    rows = data.dataset.rows
    applying = [condition for condition in conditions if condition.applies_to(data)]
    chosen = [i for i, row in enumerate(rows) if all(each.accepts(row) for each in applying)]
    if not chosen:
        raise InputError(f"no row of {data.path} meets {' and '.join(map(str, applying))}")
    dataset = data.dataset.subset(chosen)
    if label:
        dataset = replace(dataset, rows=[replace(r, label=r.value(label)) for r in dataset.rows])
    faults = _unusable(dataset.rows) if label else {}
    faults |= {new: data.faults[old] for new, old in enumerate(chosen) if old in data.faults}
    usable = dataset.without(faults)
    if not usable.rows:
        first = usable.skipped[-len(faults)]
        hint = " (--audio names another folder)" if first.reason.startswith("no such file") else ""
        raise InputError(f"no row of {data.path} can be used; {first.name!r}: {first.reason}{hint}")
    _warn_of_gaps(data.path, usable)
    return usable


def _unusable(rows: Sequence[Row]) -> dict[int, str]:
    """A row without a speaker, among rows with one, could sit on the wrong side of any split."""
    faults = {}
    if any(row.speaker for row in rows):
        faults = {index: "no speaker" for index, row in enumerate(rows) if not row.speaker}
    unlabelled = (i for i, row in enumerate(rows) if is_missing(row.label or ""))
    return faults | dict.fromkeys(unlabelled, "no label")


def _warn_of_gaps(path: Path, dataset: Dataset) -> None:
    if dataset.features is None:
        return
    gaps = np.flatnonzero(np.isnan(dataset.features).any(axis=1)).tolist()
    if gaps:
        warnings.warn(
            f"{path.name}: missing numbers (NaN) will be filled in from the training rows, "
            f"in {listing(dataset.rows[index].name for index in gaps)}",
            StreamloadWarning,
            stacklevel=2,
        )


def join(datasets: Sequence[Dataset]) -> Dataset:
    """All the rows in order, with one spelling of each label and speaker."""
    tables = [dataset.features for dataset in datasets if dataset.features is not None]
    if 0 < len(tables) < len(datasets):
        raise InputError("feature tables and recordings cannot be used together")
    rows = [row for dataset in datasets for row in dataset.rows]
    labels = usual_spellings((row.label for row in rows if row.label), label_key)
    speakers = usual_spellings(row.speaker for row in rows if row.speaker)
    rows = [
        replace(row, label=labels.get(row.label or ""), speaker=speakers.get(row.speaker or ""))
        for row in rows
    ]
    skipped = [each for dataset in datasets for each in dataset.skipped]
    if tables:
        return Dataset(rows, skipped, datasets[0].feature_names, np.concatenate(tables))
    return Dataset(rows, skipped)


def _without_repeats(dataset: Dataset) -> Dataset:
    first: dict[object, int] = {}
    repeats = {
        index: "listed twice"
        for index, row in enumerate(dataset.rows)
        if row.path
        and first.setdefault((row.path, row.start_s, row.end_s, row.label), index) < index
    }
    return dataset.without(repeats)
