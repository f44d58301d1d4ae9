"""Method A's states and rankings, for a report."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from streamload_tools.evaluation.results import Selected

if TYPE_CHECKING:
    from streamload_tools.method_a import Selection

TRAINING_REPORT = "report"  # the stem of the page and the JSON in a model's folder


class _Stored(msgspec.Struct):
    method_a: Selected | None


def describe_selection(selection: "Selection | None") -> Selected | None:
    if selection is None:
        return None
    names = selection.feature_names
    return Selected(
        features=[names[index] for index in selection.pooled],
        q_table=selection.q_table[:, selection.pooled].tolist(),
        top_six=[[names[index] for index in ranking[:6]] for ranking in selection.rankings],
        elbow={int(k): float(error) for k, error in selection.elbow.items()},
    )


def stored_selection(folder: Path) -> Selected | None:
    """A model keeps only the rankings, so the Q-table comes from the report beside it, if any."""
    path = folder / f"{TRAINING_REPORT}.json"
    if path.is_symlink() or not path.is_file():
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Stored).method_a
    except msgspec.DecodeError:
        return None
