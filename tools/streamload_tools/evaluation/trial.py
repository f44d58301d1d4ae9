"""A model and the rows to test it on, and what it said about each."""

from dataclasses import dataclass, field
from typing import NamedTuple

from streamload.corpora import Dataset, Row, Skipped
from streamload.messages import ResultState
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
    baselines: dict[str | None, Dataset] = field(default_factory=dict)  # by person
    duplicates: list[Skipped] = field(default_factory=list)  # kept out of its training


Probabilities = dict[str, float]


class Answer(NamedTuple):
    state: ResultState
    label: str | None
    probabilities: Probabilities | None
    members: dict[str, Probabilities] | None = None
    values: dict[str, float] | None = None


class LiveAnswers(NamedTuple):
    """What a subscriber would have received."""

    utterances: list[list[Answer]]  # the predictions of each, one a hop
    hops: int  # of the whole clip, with or without speech
    has_labelled_utterance: bool

    @property
    def windows(self) -> list[Answer]:
        return [answer for utterance in self.utterances for answer in utterance]


@dataclass(frozen=True)
class RowPrediction:
    row: Row
    fingerprint: str
    answer: Answer
    live: LiveAnswers | None = None
    variants: dict[str, "RowPrediction"] = field(default_factory=dict)  # such as "unenrolled"
