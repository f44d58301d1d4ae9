"""Which column of a sheet plays which role: as its heading suggests, or as `--column` says."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from streamload.corpora import headings
from streamload.corpora.dataset import Row, folder_name
from streamload.corpora.headings import TIMES
from streamload.corpora.layouts import recognise
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key, is_missing, listing
from streamload.errors import InputError

USUAL = {
    "file": headings.FILE,
    "speaker": headings.SPEAKER,
    "session": ("session",),
    "block": ("block",),
}

ColumnRoles = Sequence[str] | Mapping[str, str]
"""Texts such as "start=Onset", or a heading for each role."""


@dataclass(frozen=True)
class Roles:
    """The columns that a user has named. An empty heading says that no column has the role."""

    named: Mapping[str, str] = field(default_factory=dict)
    units_s: Mapping[str, float] = field(default_factory=dict)  # as in `start_ms=From`

    @classmethod
    def parse(cls, columns: ColumnRoles) -> "Roles":
        if isinstance(columns, Mapping):
            columns = [f"{role}={heading or ''}" for role, heading in columns.items()]
        named, units_s = {}, {}
        for text in [columns] if isinstance(columns, str) else columns:
            given, equals, heading = text.partition("=")
            role, _, unit = heading_key(given).partition("_")
            is_time = role in TIMES and unit in ("", *headings.UNITS_S)
            if not equals or not (is_time or (role in USUAL and not unit)):
                raise InputError(
                    f"--column {text!r} should be ROLE=HEADING, as in file=Recording or "
                    f"start_ms=From; the roles are {listing([*USUAL, *TIMES])}"
                )
            if role in named:
                raise InputError(f"--column names the {role} twice")
            named[role] = heading.strip()
            if unit:
                units_s[role] = headings.UNITS_S[unit]
        return cls(named, units_s)

    def check(self, present: Collection[str]) -> None:
        """Refuse a named heading that none of the sheets has."""
        keys = set(map(heading_key, present))
        for role, heading in self.named.items():
            if heading and heading_key(heading) not in keys:
                raise InputError(
                    f"--column {role}={heading}: there is no such column; "
                    f"there are {listing(present)}"
                )

    def within(self, sheet: Sheet) -> "Roles":
        """Those that apply to this sheet, spelled as it spells them."""
        found = {role: name and sheet.find(name) for role, name in self.named.items()}
        named = {role: name for role, name in found.items() if name is not None}
        return Roles(named, {role: s for role, s in self.units_s.items() if role in named})

    def speaker_among(self, found: Collection[str]) -> str | None:
        """The speaker's heading, as `heading_key` spells it."""
        wanted = (
            [heading_key(self.named["speaker"])] if "speaker" in self.named else USUAL["speaker"]
        )
        keys = set(map(heading_key, found))
        return next((key for key in wanted if key in keys), None)

    def find(self, sheet: Sheet, role: str) -> str | None:
        """The heading of the file, speaker, session or block."""
        if role in self.named:
            return self.named[role] or None
        taken = set(map(heading_key, self.named.values()))
        return sheet.find(*(key for key in USUAL[role] if key not in taken))


def described_rows(
    sheet: Sheet, names: Sequence[str], roles: Roles, features: Collection[str] = ()
) -> list[Row]:
    """Rows with their speaker, corpus and columns, but no path or label."""
    written = {name: sheet.text(name) for name in sheet.columns if name not in features}
    texts = {heading_key(name): cells for name, cells in written.items()}
    for role in ("speaker", "session", "block"):
        if (heading := roles.find(sheet, role)) or role in texts:
            texts[role] = sheet.text(heading)
    speakers = texts.get("speaker", sheet.text(None))
    layout = recognise([name for name in names if name])
    corpus = layout.name if layout else folder_name(sheet.path)
    return [
        Row(
            name=name or sheet.place(index),
            path=None,
            label=None,
            speaker=None if is_missing(speaker) else speaker,
            corpus=corpus,
            columns={key: cells[index] for key, cells in texts.items()},
            cells={name: cells[index] for name, cells in written.items()},
            decimal_mark=sheet.decimal_mark,
        )
        for index, (name, speaker) in enumerate(zip(names, speakers, strict=True))
    ]
