"""Markers as columns: each sets some, until a later one changes them."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from streamload.corpora.headings import SPEAKER
from streamload.corpora.spelling import heading_key

HEADING = re.compile(r"(?:^|[\s,;]+)([^\W\d][\w-]*)\s*=")

Cells = dict[str, str]  # by `heading_key`


def marker_cells(text: str) -> Cells:
    """`participant=p07 trial=2` sets those columns. Any other text is the `condition`."""
    before, *parts = HEADING.split(text.strip())
    if before or not parts:
        return {"condition": text.strip()}
    return {
        heading_key(name): cell.strip() for name, cell in zip(parts[::2], parts[1::2], strict=True)
    }


class Periods:
    """A session, cut at its markers. The first period is the time before any."""

    def __init__(self, markers: Sequence[tuple[float, str]], stops: Sequence[float] = ()) -> None:
        """No condition outlasts one of `stops`, after which a log goes on with another session."""
        marked = [(time, marker_cells(text)) for time, text in markers]
        self.columns = {key for _, changes in marked for key in changes}
        marked += [(time, dict.fromkeys(self.columns - {*SPEAKER}, "")) for time in stops]
        marked.sort(key=lambda each: each[0])
        self._starts = [-math.inf, *(time for time, _ in marked)]
        self._changes = [changes for _, changes in marked]
        self._cells: list[Cells] = [{}]
        for changes in self._changes:
            now = self._cells[-1]
            # The last participant's condition must not pass to the next.
            is_another = any(
                now.get(key, changes[key]) != changes[key] for key in changes if key in SPEAKER
            )
            self._cells.append(changes if is_another else now | changes)

    def at(self, time: float) -> Cells:
        return self._cells[bisect_right(self._starts, time) - 1]

    def split(self, end: float, length_s: float) -> Iterator[tuple[Cells, float]]:
        """The periods that the `length_s` before the time `end` fall in, with each one's part."""
        index = bisect_right(self._starts, end) - 1
        while length_s > 0:
            if (part_s := min(length_s, end - self._starts[index])) > 0:
                yield self._cells[index], part_s
            end, length_s, index = self._starts[index], length_s - part_s, index - 1

    def settled(self) -> Iterator[Cells]:
        """All but those that only wait for the next marker to set other columns."""
        for index, changes in enumerate(self._changes):
            following = self._changes[index + 1 : index + 2]
            if not following or following[0].keys() & changes.keys() or "condition" in changes:
                yield self._cells[index + 1]
