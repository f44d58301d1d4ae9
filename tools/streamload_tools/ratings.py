"""Columns of numbers, such as arousal or NASA-TLX, as what is learned or tested."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamload.corpora import Dataset, Row
from streamload.corpora.sheets.sheet import Numbers, Sheet
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError, warn

FEWEST_ROWS = 10
LARGEST = 1e9  # models hold 32-bit numbers, and square them
MOST_STRAY_SHARE = 0.05
TOTALS = ("total", "totals", "grand_total", "sum", "mean", "average")  # in place of a speaker
FEWEST_SCALE_POINTS = 4  # fewer numbers than this are taken for the codes of classes


def rated(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """The rows that have a number in each of these columns, without their labels."""
    if not (names and dataset.rows):
        return dataset
    cells = [dict(row.columns) for row in dataset.rows]
    totals = (i for i, row in enumerate(dataset.rows) if heading_key(row.speaker or "") in TOTALS)
    reasons = dict.fromkeys(totals, "it sums up other rows")
    for name in names:
        dataset.column(name)
        texts = [row.value(name) for row in dataset.rows]
        numbers, stray = _numbers(name, dataset.rows)
        if len(stray) > max(1, MOST_STRAY_SHARE * len(texts)):
            found = listing(texts[index] for index in stray)
            raise InputError(f"--continuous needs numbers, but the column {name!r} holds {found}")
        for index, number in enumerate(numbers.tolist()):
            cells[index][heading_key(name)] = repr(number)
            if not abs(number) < LARGEST:
                reasons[index] = f"no rating under {name!r}"
        reasons |= {index: f"{texts[index]!r} under {name!r} is not a number" for index in stray}
    if len(reasons) == len(dataset):
        raise InputError(f"no row has a number under each of {listing(names)}")
    pairs = zip(dataset.rows, cells, strict=True)
    rows = [replace(row, label=None, columns=own) for row, own in pairs]
    return replace(dataset, rows=rows).without(reasons)


def ratings_of(rows: Iterable[Row], names: Sequence[str]) -> NDArray[np.float64]:
    """(rows, names), of rows that `rated` gave."""
    return np.array([[float(row.value(name)) for name in names] for row in rows])


def resting_rows(rows: Sequence[Row], names: Sequence[str]) -> list[int]:
    """The third of each speaker's rows whose first rating is nearest 0, and nearest first."""
    by_person = defaultdict(list)
    for index in np.abs(ratings_of(rows, names)[:, 0]).argsort(kind="stable").tolist():
        by_person[rows[index].person].append(index)
    return [i for own in by_person.values() for i in own[: max(2, math.ceil(len(own) / 3))]]


def check_ratings(dataset: Dataset, names: Sequence[str]) -> None:
    if len(dataset) < FEWEST_ROWS:
        raise InputError(f"ratings need {FEWEST_ROWS} usable rows, but the data has {len(dataset)}")
    for name, column in zip(names, ratings_of(dataset.rows, names).T, strict=True):
        if column.min() == column.max():
            raise InputError(
                f"every rating under {name!r} is {column[0]:g}: nothing can be learned"
            )


def check_not_ratings(dataset: Dataset, name: str) -> None:
    """Whole numbers may be the codes of classes, unless some are too rare to learn as such."""
    if len(dataset.labels) < FEWEST_SCALE_POINTS:
        return
    numbers, stray = _numbers(name, dataset.rows)
    if len(stray) > max(1, MOST_STRAY_SHARE * len(dataset)):
        return
    points, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(points) < FEWEST_SCALE_POINTS:
        return
    found = f"the column {name!r} holds {len(points)} numbers, from {points[0]:g} to {points[-1]:g}"
    if (points % 1).any() or counts.min() < 2:
        raise InputError(f"{found}: add --continuous to use them as ratings")
    warn(f"{found}, and each is taken as a class: if they are ratings, add --continuous")


def _numbers(name: str, rows: Sequence[Row]) -> Numbers:
    """Each corpus is read as a sheet of its own, since each has its own decimal mark."""
    numbers, stray, by_sheet = np.empty(len(rows)), [], defaultdict(list)
    for index, row in enumerate(rows):
        by_sheet[row.corpus, row.decimal_mark].append(index)
    for (corpus, mark), own in by_sheet.items():
        cells: np.ndarray = np.array([rows[index].value(name) for index in own], "T")
        sheet = Sheet(Path(corpus), {name: cells}, own, usual_mark=mark)
        numbers[own], unreadable = sheet.numbers(name)
        stray += [own[index] for index in unreadable]
    return Numbers(numbers, stray)
