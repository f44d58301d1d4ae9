"""Each clip's prediction beside its truth, for a user's own analysis."""

from collections.abc import Sequence
from typing import Any

from streamload_tools.evaluation.scores import Tally
from streamload_tools.evaluation.trial import RowPrediction

DIGITS = 5


def clip_table(tally: Tally, folds: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each of the tally's predictions. All have the same columns."""
    rows = [_row(each, fold, tally) for each, fold in zip(tally.predictions, folds, strict=True)]
    columns = dict.fromkeys(name for row in rows for name in row)
    return [{name: row.get(name) for name in columns} for row in rows]


def _row(prediction: RowPrediction, fold: str, tally: Tally) -> dict[str, Any]:
    row, answer = prediction.row, prediction.answer
    cells: dict[str, Any] = {"file": row.name, "corpus": row.corpus, "speaker": row.speaker}
    cells |= {"fold": fold} if fold else {}
    cells |= {"true_label": row.label} if row.label else {}
    cells |= {f"true_{name}": float(row.value(name)) for name in tally.rated}
    cells["state"] = answer.state
    if odds := answer.probabilities:
        cells |= {"label": answer.label, "likeliest": max(odds, key=odds.__getitem__)}
        cells |= {f"p_{label}": round(own, DIGITS) for label, own in odds.items()}
    for name, value in (answer.values or {}).items():
        cells[f"value_{name}" if name in cells else name] = round(value, DIGITS)
    return cells
