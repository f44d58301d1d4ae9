"""From DATA arguments to a dataset: read, pick rows, label them, and list what is left out."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamload.corpora.dataset import DataArgument, Dataset, Row
from streamload.corpora.folder import read_folder
from streamload.corpora.manifest import read_manifest
from streamload.corpora.roles import ColumnRoles, Roles
from streamload.corpora.sheets import READERS, read_sheet
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import (
    heading_key,
    is_missing,
    label_key,
    listing,
    usual_spellings,
)
from streamload.corpora.table import file_column, read_table
from streamload.corpora.where import Condition
from streamload.errors import InputError, StreamloadWarning

OWN_SHEETS = [f"{stem}{suffix}" for stem in ("manifest", "features") for suffix in READERS]

Paths = Iterable[str | Path]


def load(
    paths: Paths,
    *,
    label: str | None,
    where: Iterable[str] = (),
    features: Sequence[str] = (),
    columns: ColumnRoles = (),
) -> Dataset:
    """Read manifests, folders or feature tables into one dataset.

    `where` holds conditions such as "fold!=1". `features` names a table's feature columns
    where the usual choice will not do; "!name" keeps a column out of them. `columns` gives
    the headings of roles such as the file and the start, where they are not the usual ones.

    >>> load(["emodb/manifest.csv"], label="emotion", where=["emotion!=boredom"])
    """
    return load_each([(paths, label)], where=where, features=features, columns=columns)[0]


def load_each(
    parts: Iterable[tuple[Paths, str | None]],
    *,
    where: Iterable[str] = (),
    features: Sequence[str] = (),
    columns: ColumnRoles = (),
    measures: Sequence[str] | None = None,
) -> list[Dataset]:
    """A dataset for each pair of paths and label, under conditions that they all share.

    `measures` are a model's columns, which any table must then supply.
    """
    conditions = [Condition.parse(text) for text in where]
    features = [*features, *(f"!{condition.column}" for condition in conditions)]
    roles = Roles.parse(columns)
    opened = [
        ([_open(Path(path), label, roles) for path in paths], label) for paths, label in parts
    ]
    sheets = [each for found, _ in opened for each in found if isinstance(each, Sheet)]
    roles.check([heading for sheet in sheets for heading in sheet.columns])

    def read(found: Sheet | Path, label: str | None) -> DataArgument:
        nonlocal measures
        if isinstance(found, Path):
            return read_folder(found, label)
        own = roles.within(found)
        has_measures = measures and set(measures) <= set(found.columns)
        is_table = has_measures or any(not each.startswith("!") for each in features)
        if not is_table and (heading := file_column(found, own, label)):
            return read_manifest(found, own, heading)
        table = read_table(found, own, label, measures or features)
        measures = measures or table.dataset.feature_names  # the first table decides
        return table

    arguments = [([read(each, label) for each in found], label) for found, label in opened]
    for condition in conditions:
        condition.check([data for given, _ in arguments for data in given])
    return [
        _without_repeats(join([_pick(data, label, conditions) for data in given]))
        for given, label in arguments
    ]


def _open(path: Path, label: str | None, roles: Roles) -> Sheet | Path:
    """The sheet that a DATA argument stands for, or else its folder of recordings."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        own = [path / name for name in OWN_SHEETS if (path / name).is_file()]
        if not own:
            return path
        path = own[0]
    sheet = read_sheet(path, filter(None, [label, *roles.named.values()]))
    if label and not sheet.find(label):
        # A table's labels are at one end or the other of thousands of features.
        ends = [*list(sheet.columns)[:5], *reversed(sheet.columns)]
        raise InputError(f"{path} has no column {label!r}; its columns are {listing(ends)}")
    return sheet


def _pick(data: DataArgument, label: str | None, conditions: Sequence[Condition]) -> Dataset:
    """The data's usable rows that meet the conditions, labelled."""
    if label and heading_key(label) not in data.headings:
        known = listing(data.headings)
        raise InputError(f"{data.path} has no column {label!r}; its columns are {known}")
    rows = data.dataset.rows
    applying = [condition for condition in conditions if condition.applies_to(data)]
    chosen = [i for i, row in enumerate(rows) if all(each.accepts(row) for each in applying)]
    if not chosen:
        texts = listing(condition.text for condition in applying)
        raise InputError(f"no row of {data.path} meets --where {texts}")
    dataset = data.dataset.subset(chosen)
    if label:
        dataset = replace(dataset, rows=[replace(r, label=r.value(label)) for r in dataset.rows])
    faults = _unusable(dataset.rows) if label else {}
    faults |= {new: data.faults[old] for new, old in enumerate(chosen) if old in data.faults}
    usable = dataset.without(faults)
    if not usable.rows:
        first = usable.skipped[-len(faults)]
        raise InputError(f"no row of {data.path} can be used; {first.name!r}: {first.reason}")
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
