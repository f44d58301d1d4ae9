"""A model and the rows to test it on."""

from dataclasses import dataclass, field

from streamload.corpora import Dataset, Row, Skipped
from streamload.models.model import Model
from streamload_tools.evaluation.results import Selected


@dataclass(frozen=True)
class Trial:
    model: Model
    test: Dataset
    fold: str = ""
    without_method_a: Model | None = None
    selected: Selected | None = None
    speaking_task_column: str = "speaking_task"
    baselines: dict[str | None, list[Row]] = field(default_factory=dict)  # by speaker id
    duplicates: list[Skipped] = field(default_factory=list)  # kept out of its training
