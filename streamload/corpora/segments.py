"""Where a manifest's rows start and end. A time that cannot be placed stops the run."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from streamload.corpora.headings import TIMES, UNITS_S, time_heading
from streamload.corpora.roles import Roles, described_rows
from streamload.corpora.sheets import read_sheet
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key, is_missing, listing
from streamload.errors import InputError

CLOCK = re.compile(r"(?:(\d+) days?,? \+?)?(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
WITH_UNIT = re.compile(r"(.*?) ?([a-z]*)")
TIME_LIKE = re.compile(r"0 days.*|\d[\d:;., -]*[a-z]{0,3}")  # also the timecode 00:01:02:13
CELL_UNITS_S = UNITS_S | {"day": 86_400.0, "days": 86_400.0}  # pandas writes zero as `0 days`
# Words that hint at a role, in a heading that `time_heading` does not know.
HINTS = {
    "start": {"start", "starts", "begin", "beginning", "onset", "offset", "from", "tmin", "t0"},
    "end": {"end", "ends", "stop", "finish", "offset", "to", "until", "tmax", "t1", "t2"},
    "duration": {"duration", "dur", "length", "len"},
}
MOMENTS = {"t", "time", "times", "timestamp", "timecode", "position", "span", "range", "interval"}


class Segment(NamedTuple):
    start_s: float
    end_s: float
    cells: dict[str, str]  # by `heading_key`; `speaker` stands for any of its usual headings


def read_segments(path: Path) -> list[Segment]:
    """The spans in a TextGrid, ELAN's export, Audacity's labels or a table of one recording.

    Annotations have `text` and, but for Audacity's, `tier`. A row that is no span is refused.
    """
    sheet, roles = read_sheet(path, ["begin", "onset", "tmin"]), Roles()
    names = sheet.text(roles.find(sheet, "file"))
    times, found = Segments(sheet, roles, names), []
    if len(times.headings) < 2:
        raise InputError(f"{path} needs a start and an end; it has {listing(sheet.columns)}")
    for index, row in enumerate(described_rows(sheet, names, roles)):
        try:
            start_s, end_s = times[index]
            if end_s is None:
                raise ValueError("the segment has no end")
        except ValueError as fault:
            raise InputError(f"{sheet.place(index)}: {fault}") from None
        found.append(Segment(start_s or 0.0, end_s, dict(row.columns)))
    return found


class Segments:
    """The segment of each row of a sheet, whose recordings are `files`."""

    def __init__(self, sheet: Sheet, roles: Roles, files: Sequence[str]) -> None:
        self._sheet = sheet
        self.headings = _time_columns(sheet, roles)  # by role
        self._cells = {role: sheet.text(heading) for role, heading in self.headings.items()}
        self.units_s = {  # None where seconds are only presumed
            role: roles.units_s.get(role) or _unit_s(heading)
            for role, heading in self.headings.items()
        }
        if len(self.headings) < 2 and "" not in map(roles.named.get, TIMES):
            _refuse_unplaced(sheet, {**self.headings, **roles.named}, files)

    def __getitem__(self, index: int) -> tuple[float | None, float | None]:
        """Raises ValueError for a row whose times make no segment."""
        start_s, end_s, duration_s = (self._seconds(role, index) for role in TIMES)
        if duration_s is not None and end_s is None:
            end_s = round((start_s or 0) + duration_s, 9)
        elif duration_s is not None and end_s is not None and start_s is None:
            start_s = max(0, round(end_s - duration_s, 9))
        if end_s is not None and end_s <= (start_s or 0):
            raise ValueError(f"the segment ends at {end_s:g} s, which is not after its start")
        return start_s or None, end_s

    def _seconds(self, role: str, index: int) -> float | None:
        """None for the edge of the file, which a `?` or a failed formula does not mean."""
        cell = self._cells[role][index] if role in self._cells else ""
        if is_missing(cell) and not cell.startswith(("?", "#")):
            return None
        if clock := CLOCK.fullmatch(cell):
            days, hours, minutes, seconds = (float(p.replace(",", ".")) for p in clock.groups("0"))
            return 3600 * (24 * days + hours) + 60 * minutes + seconds
        parts = WITH_UNIT.fullmatch(cell)
        if parts and parts[2] in ("", *CELL_UNITS_S):
            value = self._sheet.number(parts[1])
            if value is not None and 0 <= value < math.inf:
                return round(value * CELL_UNITS_S.get(parts[2], self.units_s[role] or 1), 9)
        raise ValueError(
            f"{cell[:40]!r} under {self.headings[role]!r} is not a time in seconds or as h:mm:ss"
        )


def _time_columns(sheet: Sheet, roles: Roles) -> dict[str, str]:
    found = defaultdict(list)
    for heading in sheet.columns:
        if heading not in roles.named.values() and (time := time_heading(heading_key(heading))):
            found[time.role].append(heading)
    has = {role for role in TIMES if found[role] or roles.named.get(role)}
    if has and not has >= {"start", "end"}:
        found["end" if "start" in has else "start"] += found["offset"]
    if roles.named.get("duration") and "start" in has:
        found["end"] = []
    columns = {role: roles.named[role] for role in TIMES if roles.named.get(role)}
    for role in (role for role in TIMES if found[role] and role not in roles.named):
        # Alone, a duration is that of the whole file. Beside both edges, it adds nothing.
        if role == "duration" and len(columns) != 1:
            continue
        rivals = [each for each in found[role] if heading_key(each) == role] or found[role]
        # ELAN writes one time in several forms, such as `Begin Time - msec`.
        if len({each.partition(" - ")[0] for each in rivals}) > 1:
            raise InputError(
                f"{sheet.path}: {listing(rivals)} could each be the {role} of a segment: "
                f"choose one with --column '{role}=HEADING'"
            )
        columns[role] = rivals[0]
    return columns


def _refuse_unplaced(sheet: Sheet, placed: dict[str, str], files: Sequence[str]) -> None:
    """Passing over a column of times would score the wrong sound."""
    spare = [name for name in sheet.columns if name not in placed.values() and _timed(sheet, name)]
    wanted = [role for role in TIMES if role not in placed]
    doubts = []
    if len(wanted) == len(TIMES):
        wanted.remove("duration")
        # A file that is listed again and again is in segments, under headings of any language.
        varying = [name for name in spare if _varies(files, sheet.text(name))]
        doubts += [(name, "start") for name in varying if MOMENTS & set(_words(name))]
        for first, second in pairwise(varying):
            if (sheet.numbers(first).values >= sheet.numbers(second).values).mean() <= 0.1:
                doubts.append((first, "start"))
    hinted = [(name, role) for name in spare for role in wanted if HINTS[role] & set(_words(name))]
    for heading, role in hinted + doubts:
        raise InputError(
            f"{sheet.path}: the column {heading!r} may hold the times of segments. If it "
            f"does, name each such column, as in --column '{role}={heading}' for seconds or "
            f"'{role}_ms={heading}'. If not, add --column {role}="
        )


def _timed(sheet: Sheet, heading: str) -> bool:
    cells = [cell for cell in sheet.text(heading) if not is_missing(cell)]
    return 2 * sum(bool(TIME_LIKE.fullmatch(cell)) for cell in cells) > len(cells)


def _words(heading: str) -> list[str]:
    return heading_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)).split("_")


def _unit_s(heading: str) -> float | None:
    """The unit of a column, if its heading shows one."""
    if time := time_heading(heading_key(heading)):
        return time.unit_s
    return UNITS_S.get(_words(heading)[-1])


def _varies(files: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether the rows of any one file differ in these cells."""
    pairs = {pair for pair in zip(files, cells, strict=True) if pair[0]}
    return len(pairs) > len({file for file, _ in pairs})
