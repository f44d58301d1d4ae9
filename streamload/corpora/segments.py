"""Where a manifest's rows start and end. A time that cannot be placed stops the run."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from streamload.corpora.headings import UNITS_S, time_heading
from streamload.corpora.roles import TIMES, Roles
from streamload.corpora.sheets.numbers import Numbers
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key, is_missing
from streamload.errors import InputError

CLOCK = re.compile(r"(?:(\d+) days?,? \+?)?(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
WITH_UNIT = re.compile(r"(.*?) ?([a-z]*)")
TIME_LIKE = re.compile(r"0 days.*|\d[\d:;., ]*[a-z]{0,3}")
CELL_UNITS_S = UNITS_S | {"day": 86_400.0, "days": 86_400.0}  # pandas writes zero as `0 days`
SAME_WITHIN_S = 0.0015
# Words that hint at a role, in a heading that `time_heading` does not know.
HINTS = {
    "start": {"start", "starts", "begin", "beginning", "onset", "offset", "from", "tmin", "t0"},
    "end": {"end", "ends", "stop", "finish", "offset", "to", "until", "tmax", "t1", "t2"},
    "duration": {"duration", "dur", "length", "len"},
}
MOMENTS = {"t", "time", "times", "timestamp", "timecode", "position", "span", "range", "interval"}

Segment = tuple[float | None, float | None]


class _Column(NamedTuple):
    heading: str
    unit_s: float | None


class Segments:
    """The segment of each row of a sheet, whose recordings are `files`."""

    def __init__(self, sheet: Sheet, roles: Roles, files: Sequence[str]) -> None:
        self._sheet, self._numbers = sheet, Numbers(sheet)
        self._cells = {heading: sheet.text(heading) for heading in sheet.columns}
        self._spare = [heading for heading in sheet.columns if heading not in roles.named.values()]
        self._columns = self._placed(roles)
        if "" not in (roles.named.get(role) for role in TIMES):
            self._refuse_unplaced(files)

    @property
    def unitless(self) -> list[str]:
        """The headings whose times are only presumed to be seconds."""
        return [column.heading for column in self._columns.values() if column.unit_s is None]

    def __getitem__(self, index: int) -> Segment:
        """Raises ValueError for a row whose times make no segment."""
        start_s, end_s, duration_s = (
            self._seconds(self._columns[role], index) if role in self._columns else None
            for role in TIMES
        )
        if duration_s is not None and end_s is None:
            end_s = round((start_s or 0) + duration_s, 9)
        elif duration_s is not None and end_s is not None and start_s is None:
            start_s = max(0, round(end_s - duration_s, 9))
        if end_s is not None and end_s <= (start_s or 0):
            raise ValueError(f"the segment ends at {end_s:g} s, which is not after its start")
        return start_s or None, end_s

    def _placed(self, roles: Roles) -> dict[str, _Column]:
        found: defaultdict[str, list[_Column]] = defaultdict(list)
        for heading in self._spare:
            if time := time_heading(heading_key(heading)):
                found[time.role].append(_Column(heading, time.unit_s))
        has = {role for role in TIMES if found[role] or roles.named.get(role)}
        if has and not has >= {"start", "end"}:
            found["end" if "start" in has else "start"] += found["offset"]
        if roles.named.get("duration") and "start" in has:
            found["end"] = []
        columns = {}
        for role in TIMES:
            if named := roles.named.get(role):
                columns[role] = _Column(named, roles.units_s.get(role) or _unit_s(named))
            elif role in roles.named or not found[role]:
                continue
            # Alone, a duration is that of the whole file. Beside both edges, it adds nothing.
            elif role != "duration" or len(columns) == 1:
                columns[role] = self._agreed(role, found[role])
        return columns

    def _agreed(self, role: str, rivals: Sequence[_Column]) -> _Column:
        """ELAN can write one time in several forms, side by side."""
        if plain := [each for each in rivals if heading_key(each.heading) == role]:
            rivals = plain
        for one, other in pairwise(rivals):
            pairs = zip(self._times(one), self._times(other), strict=True)
            if any(abs(a - b) > SAME_WITHIN_S or math.isnan(a) != math.isnan(b) for a, b in pairs):
                raise InputError(
                    f"{self._sheet.path}: {one.heading!r} and {other.heading!r} could each be the "
                    f"{role} of a segment: choose one with --column '{role}=HEADING'"
                )
        return rivals[0]

    def _refuse_unplaced(self, files: Sequence[str]) -> None:
        """Passing over a column of times would score the wrong sound."""
        placed = set(self._columns)
        if len(placed) > 1:
            return
        wanted = [role for role in TIMES if role not in placed and (placed or role != "duration")]
        used = {column.heading for column in self._columns.values()}
        spare = [heading for heading in self._spare if heading not in used]
        for heading in spare:
            for role in wanted:
                if HINTS[role] & set(_words(heading)) and self._holds_times(heading):
                    raise self._refusal(heading, role)
        if placed:
            return
        # A file that is listed again and again is in segments, under headings of any language.
        varying = [heading for heading in spare if _varies(files, self._cells[heading])]
        for heading in varying:
            if MOMENTS & set(_words(heading)):
                raise self._refusal(heading, "start")
        for first, second in pairwise(varying):
            starts, ends = (self._times(_Column(each, None)) for each in (first, second))
            if 10 * sum(a < b for a, b in zip(starts, ends, strict=True)) >= 9 * len(files):
                raise self._refusal(first, "start")

    def _refusal(self, heading: str, role: str) -> InputError:
        return InputError(
            f"{self._sheet.path}: the column {heading!r} may hold the times of segments. If it "
            f"does, name each such column, as in --column '{role}={heading}' for seconds or "
            f"'{role}_ms={heading}'. If not, add --column {role}="
        )

    def _holds_times(self, heading: str) -> bool:
        """Also in forms that cannot be read, such as the timecode 00:01:02:13."""
        cells = [cell for cell in self._cells[heading] if not is_missing(cell)]
        return 2 * sum(bool(TIME_LIKE.fullmatch(cell)) for cell in cells) > len(cells)

    def _times(self, column: _Column) -> list[float]:
        """NaN for a cell that holds none."""
        times = [math.nan] * len(self._sheet)
        for index in range(len(times)):
            with suppress(ValueError):
                if (time_s := self._seconds(column, index)) is not None:
                    times[index] = time_s
        return times

    def _seconds(self, column: _Column, index: int) -> float | None:
        """None for the edge of the file, which a `?` or a failed formula does not mean."""
        cell = self._cells[column.heading][index]
        if is_missing(cell) and not cell.startswith(("?", "#")):
            return None
        if clock := CLOCK.fullmatch(cell):
            days, hours, minutes, seconds = (float(p.replace(",", ".")) for p in clock.groups("0"))
            return 3600 * (24 * days + hours) + 60 * minutes + seconds
        parts = WITH_UNIT.fullmatch(cell)
        if parts and parts[2] in ("", *CELL_UNITS_S):
            value = self._numbers.number(parts[1])
            if value is not None and 0 <= value < math.inf:
                return round(value * CELL_UNITS_S.get(parts[2], column.unit_s or 1), 9)
        raise ValueError(
            f"{cell[:40]!r} under {column.heading!r} is not a time in seconds or as h:mm:ss"
        )


def _words(heading: str) -> list[str]:
    return heading_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)).split("_")


def _unit_s(heading: str) -> float | None:
    """The unit of a column that a user has named, if its heading shows one."""
    if time := time_heading(heading_key(heading)):
        return time.unit_s
    return UNITS_S.get(_words(heading)[-1])


def _varies(files: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether the rows of any one file differ in these cells."""
    pairs = {pair for pair in zip(files, cells, strict=True) if pair[0]}
    return len(pairs) > len({file for file, _ in pairs})
