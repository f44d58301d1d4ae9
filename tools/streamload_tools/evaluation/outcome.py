"""What a model said about each row, kept small enough to hold a corpus's worth."""

from dataclasses import dataclass, field
from typing import NamedTuple

from streamload.corpora import Row
from streamload.messages import ResultState

Probabilities = dict[str, float]


class Answer(NamedTuple):
    state: ResultState
    label: str | None
    probabilities: Probabilities | None
    members: dict[str, Probabilities] | None = None


class Live(NamedTuple):
    """What a subscriber would have received."""

    utterances: list[list[Answer]]  # the predictions of each, one a hop
    hops: int  # of the whole clip, with or without speech
    has_labelled_utterance: bool

    @property
    def windows(self) -> list[Answer]:
        return [answer for utterance in self.utterances for answer in utterance]


@dataclass(frozen=True)
class Outcome:
    row: Row
    fingerprint: str
    answer: Answer
    live: Live | None = None
    variants: dict[str, "Outcome"] = field(default_factory=dict)  # such as "unenrolled"
