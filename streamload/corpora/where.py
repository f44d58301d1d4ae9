"""Conditions that pick rows: `fold=2,3`, `emotion!=boredom`, `crema-d:fold!=1`."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from streamload.corpora.dataset import DataArgument, Row
from streamload.corpora.spelling import heading_key, label_key, listing, value_key
from streamload.errors import InputError, StreamloadWarning

_CONDITION = re.compile(r"(?:([^=]+):)?([^=:]+?)\s*(!=|==?)(.*)")


@dataclass(frozen=True)
class Condition:
    option: str  # that gave it, for messages
    text: str
    corpus: str | None
    column: str
    values: frozenset[str]
    is_negated: bool

    @classmethod
    def parse(cls, text: "str | Condition", option: str = "--where") -> "Condition":
        if isinstance(text, Condition):
            return text
        parts = _CONDITION.fullmatch(text)
        if not parts or parts[2].endswith(("<", ">")):
            raise InputError(
                f"{option} {text!r} should be COLUMN=VALUE or COLUMN!=VALUE, "
                "as in fold=2,3 or crema-d:fold!=1"
            )
        corpus, column, operator, values = parts.groups()
        keys = frozenset(map(label_key, values.split(",")))
        return cls(option, text, corpus, column.strip(), keys, operator == "!=")

    def __str__(self) -> str:
        return f"{self.option} {self.text!r}"

    def applies_to(self, data: DataArgument) -> bool:
        return self._names(data) and heading_key(self.column) in data.headings

    def accepts(self, row: Row) -> bool:
        return (label_key(row.value(self.column)) in self.values) != self.is_negated

    def check(self, given: Sequence[DataArgument]) -> None:
        """Refuse a slip of the pen, which could leave test speakers in the training data."""
        named = [data for data in given if self._names(data)]
        if not named:
            known = listing(data.names[0] for data in given)
            raise InputError(f"{self} names no corpus here; there are {known}")
        rows = [row for data in named if self.applies_to(data) for row in data.dataset.rows]
        if not rows:
            known = listing(heading for data in named for heading in data.headings)
            raise InputError(f"{self}: there is no column {self.column!r}; there are {known}")
        present = {label_key(row.value(self.column)) for row in rows}
        if absent := self.values - present:
            message = (
                f"{self}: no row has {listing(sorted(absent))}; "
                f"the values are {listing(sorted(present))}"
            )
            if absent == self.values and not self.is_negated:
                raise InputError(message)
            warnings.warn(message, StreamloadWarning, stacklevel=2)

    def _names(self, data: DataArgument) -> bool:
        return self.corpus is None or value_key(self.corpus) in map(value_key, data.names)
