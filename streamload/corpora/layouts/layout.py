"""How a published corpus names its files."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Columns = dict[str, str]


@dataclass(frozen=True)
class Layout:
    name: str
    pattern: str  # the end of a path without its suffix; named groups become columns
    folders: str  # the names of the makers' own folders, which are not labels
    decode: Callable[[Columns], Columns]  # columns that replace or add to the pattern's
    annotate: Callable[[Path, list[Columns]], None] | None = None  # adds labels kept in a sheet

    def describe(self, path: str) -> Columns | None:
        """What the name of a file says, or None if it is not one of this corpus's."""
        found = re.search(rf"(?:^|/){self.pattern}(?:\.\w+)?$", path, re.IGNORECASE)
        if not found:
            return None
        columns = found.groupdict("")
        return columns | self.decode(columns)
