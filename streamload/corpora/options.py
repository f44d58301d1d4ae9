"""What a user can say about how their data is laid out."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from streamload.corpora.dataset import Row
from streamload.corpora.roles import ColumnRoles
from streamload.corpora.spelling import heading_key, listing, value_key
from streamload.corpora.where import Condition
from streamload.errors import InputError, StreamloadWarning

Item = TypeVar("Item")

LAYOUT_HELP = (
    "If the names of the files hold the columns, add --pattern '{speaker}_{emotion}_{take}.wav', "
    "and --map 'ANG=anger,SAD=sadness' to rename their codes. "
    "If a table lists the files, give the table, and the folder as --audio"
)


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """The options of every command that reads a manifest."""

    where: Sequence[str | Condition] = ()  # conditions such as "fold!=1"
    columns: ColumnRoles = ()  # such as "start=Onset", where the headings are not the usual ones
    audio: str | Path | None = None  # the folder of a table's recordings, or its one recording
    pattern: str | None = None  # such as "{speaker}_{emotion}.wav"
    map: Sequence[str] | Mapping[str, str] = ()  # such as "W=anger", or "sex:1=male,2=female"

    @property
    def data_options(self) -> dict[str, Any]:
        """As keywords for `load`."""
        return {each.name: getattr(self, each.name) for each in fields(DataOptions)}


def listed(texts: str | Iterable[Item]) -> list[str | Item]:
    return [texts] if isinstance(texts, str) else list(texts)


class Renaming:
    """The new spelling of cells, by their column."""

    def __init__(self, maps: Sequence[str] | Mapping[str, str], label: str | None) -> None:
        self._new: dict[tuple[str, str], str] = {}  # by the keys of the heading and the cell
        self._used: set[tuple[str, str]] = set()
        if isinstance(maps, Mapping):
            maps = [f"{old}={new}" for old, new in maps.items()]
        for text in listed(maps):
            column = label
            for pair in text.split(","):
                old, equals, new = pair.partition("=")
                if ":" in old:
                    column, _, old = old.partition(":")
                if not (equals and column):
                    raise InputError(
                        f"--map {text!r} should be COLUMN:OLD=NEW, as in 'emotion:W=anger,T=sad'"
                        + ("; the label's column can be left out" if label else "")
                    )
                key = heading_key(column), value_key(old)
                if self._new.setdefault(key, new.strip()) != new.strip():
                    raise InputError(f"--map gives {old.strip()!r} two meanings")

    def applied(self, row: Row, speaker_heading: str | None) -> Row:
        if not self._new:
            return row
        changed = {}
        for heading, cell in {**row.columns, **row.cells}.items():
            if (key := (heading_key(heading), value_key(cell))) in self._new:
                self._used.add(key)
                changed[heading] = self._new[key]
        cells = {heading: changed.get(heading, cell) for heading, cell in row.cells.items()}
        return replace(row.with_cells(changed, speaker_heading), cells=cells)

    def warn_of_unused(self) -> None:
        if unused := [f"{column}:{old}" for column, old in self._new.keys() - self._used]:
            message = f"--map: no row has {listing(sorted(unused))}"
            if not self._used:
                raise InputError(message)
            warnings.warn(message, StreamloadWarning, stacklevel=2)
