"""Scores for each value of a column, such as sex or age."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamload.corpora import Dataset, headings
from streamload.corpora.spelling import heading_key
from streamload_tools.evaluation.results import Slice
from streamload_tools.evaluation.scores import Tally
from streamload_tools.evaluation.trial import RowPrediction

USUAL_COLUMNS = ("sex", "gender", "age")
MOST_NUMBERS = 12  # a column with more is cut into ranges
RANGES = 4
NUMBERED = frozenset((*headings.SPEAKER, "fold", "session", "block"))  # names, not amounts
EMPTY = "(empty)"


def by_columns(tally: Tally, columns: Sequence[str]) -> dict[str, dict[str, Slice]]:
    dataset = tally.dataset
    usual = [name for name in USUAL_COLUMNS if any(row.value(name) for row in dataset.rows)]
    tables = {name: by_values(tally, _values(dataset, name)) for name in columns or usual}
    corpora = [row.corpus for row in dataset.rows]
    return {"corpus": by_values(tally, corpora)} | tables if len(set(corpora)) > 1 else tables


def by_values(tally: Tally, values: Sequence[str]) -> dict[str, Slice]:
    """`values` holds one for each of the tally's predictions."""
    parts: dict[str, list[RowPrediction]] = {
        value: [] for value in sorted(set(values), key=_natural)
    }
    for value, prediction in zip(values, tally.predictions, strict=True):
        bare = replace(prediction, answer=prediction.answer._replace(members=None), live=None)
        parts[value].append(bare)
    return {value or EMPTY: _slice(own, tally) for value, own in parts.items()}


def count_speakers(dataset: Dataset) -> int:
    return len({row.person for row in dataset.rows} - {None})


def _slice(predictions: Sequence[RowPrediction], whole: Tally) -> Slice:
    tally = whole.of(predictions)
    scores = tally.scores()
    # The spread of one speaker's clips would pass for the spread between speakers.
    is_comparable = tally.dataset.grouping == whole.dataset.grouping
    return Slice(
        scores.clips,
        count_speakers(tally.dataset),
        scores.uar,
        scores.intervals.get("uar") if is_comparable else None,
        scores.accuracy,
        scores.coverage,
        scores.clip_shares.labels if scores.clip_shares else {},
        {name: own.mean for name, own in scores.values.items()},
        {name: own.ccc for name, own in scores.values.items() if own.points},
    )


def _values(dataset: Dataset, column: str) -> list[str]:
    values = dataset.column(column).tolist()
    distinct = set(values) - {""}
    is_numeric = all(re.fullmatch(r"-?\d+([.,]\d+)?", value) for value in distinct)
    if not is_numeric or len(distinct) <= MOST_NUMBERS or heading_key(column) in NUMBERED:
        return values
    numbers = np.array([float(value.replace(",", ".") or "nan") for value in values])
    edges = np.nanquantile(numbers, np.arange(1, RANGES) / RANGES)
    ranks = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers))
    ranges = {rank: numbers[ranks == rank] for rank in set(ranks.tolist()) - {-1}}
    names = {rank: f"{own.min():g} to {own.max():g}" for rank, own in ranges.items()}
    return [names.get(rank, "") for rank in ranks.tolist()]


def _natural(value: str) -> list[str]:
    """Fold 10 comes after fold 9."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", value)]
