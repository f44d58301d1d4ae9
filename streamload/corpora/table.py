"""Feature tables: a row holds numbers that were measured elsewhere, in place of a recording."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import numpy as np

from streamload.corpora import headings
from streamload.corpora.dataset import DataArgument, Dataset
from streamload.corpora.manifest import columns_of_recordings
from streamload.corpora.roles import Roles, described_rows
from streamload.corpora.sheets.sheet import Numbers, Sheet
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError, StreamloadWarning
from streamload.features.prosody import MEASURES

WIDER_THAN_A_MANIFEST = 20  # columns of fractions
MAX_STRAY_CELLS, MAX_STRAY_SHARE = 2, 0.02
WITH_UNIT = re.compile(r"[-+(]?\d+([.,]\d+[ %)-]?|[ %)-])[^\W\d]{0,4}")
MAX_CODES = 12  # the most values of a rating scale or a fold number
DESCRIBING = re.compile(
    r"""
    (.+_)?(id|ids|idx|fold|split|partition|label|labels|class|target|vote)(_\d+)?
    |(label|unnamed|index_level)(_.+)?
    |(.+_)?(ratings?|rated|arousal|valence|dominance|workload|tlx|sam|vas|kss|stai|panas)(_.+)?
    |(mental|physical|temporal)_demands?|performance|effort|frustration|activation|pleasure
    |(index|row|no|nr|number|y|set|group|order|session|block|trial|take|item|sentence|repetition
      |task|level|condition|age|sex|gender|date|time|timestamp|frame_?time|frame_?index
      |emotion|stress|load|cognitive_load|physical_load
      |difficulty|exertion|borg|rpe|pulse|pulse_bpm|heart_?rate|score)(_(no|nr|num|number|index|code))?
    """,
    re.VERBOSE,
)


def file_column(sheet: Sheet, roles: Roles, label: str | None, audio: Path | None) -> str | None:
    """The column of recordings that makes a sheet a manifest, or None for a feature table."""
    # Tools such as openSMILE put a `file` column before the features, so that is no proof.
    if _is_wide(sheet):
        return None
    if (heading := roles.find(sheet, "file")) or "file" in roles.named:
        return heading
    taken = {label and sheet.find(label), roles.find(sheet, "speaker"), *roles.named.values()}
    found = [name for name in columns_of_recordings(sheet, audio) if name not in taken]
    if not found:
        return None
    measures = [
        name
        for name in sheet.columns
        if name not in (*taken, *found)
        and not (_describes(name) or headings.time_heading(heading_key(name)))
        and _is_numeric(sheet, name, sheet.numbers(name))
    ]
    if measures or len(found) > 1:
        raise InputError(
            f"{sheet.path} has no 'file' column, but there are recordings under {listing(found)}: "
            f"add --column 'file={found[0]}' to use their sound, or --column file= to use the "
            "table's numbers as features"
        )
    return found[0]


def _is_wide(sheet: Sheet) -> bool:
    columns = (sheet.numbers(heading).values for heading in sheet.columns)
    fractions = (1 for values in columns if (values[np.isfinite(values)] % 1).any())
    most = WIDER_THAN_A_MANIFEST
    return len(sheet.columns) > most and sum(islice(fractions, most)) == most


def read_table(
    sheet: Sheet, roles: Roles, label: str | None, wanted: Sequence[str]
) -> DataArgument:
    parsed = {heading: sheet.numbers(heading) for heading in sheet.columns}
    numeric = {name: each for name, each in parsed.items() if _is_numeric(sheet, name, each)}
    names = _features(sheet, numeric, roles, label, wanted)
    if not names:
        raise InputError(
            f"{sheet.path} has neither a 'file' column nor columns of features; "
            f"its columns are {listing(sheet.columns)} (name one with --column file=HEADING)"
        )
    with np.errstate(over="ignore"):
        features = np.stack([parsed[name].values for name in names], axis=1, dtype=np.float32)
    features[~np.isfinite(features)] = np.nan
    faults = dict.fromkeys(np.flatnonzero(np.isnan(features).all(axis=1)).tolist(), "no numbers")
    for name in names:
        faults |= _unreadable(sheet, name, parsed[name].unreadable)
    name_heading = roles.named.get("file") or sheet.find(*headings.NAME)
    row_names = [name.strip("'") for name in sheet.text(name_heading)]
    if len(set(row_names)) == 1:  # openSMILE's placeholder
        row_names = sheet.text(None)
    rows = described_rows(sheet, row_names, roles, frozenset(names))
    return DataArgument(sheet.path, Dataset(rows, (), tuple(names), features), faults)


def _is_numeric(sheet: Sheet, heading: str, column: Numbers) -> bool:
    """Measures with their units count, so that they are refused and not silently passed over."""
    cells = sheet.columns[heading][column.unreadable].tolist()
    words = sum(not WITH_UNIT.fullmatch(cell) for cell in cells)
    return words <= np.isfinite(column.values).sum() + len(cells) - words


def _unreadable(sheet: Sheet, heading: str, indices: Sequence[int]) -> dict[int, str]:
    """A few stray cells cost their rows. Dropping more could bias the rest."""
    faults = {
        index: f"{sheet.columns[heading][index][:40]!r} under {heading!r} is not a number "
        f"(line {sheet.lines[index]})"
        for index in indices
    }
    if len(faults) > max(MAX_STRAY_CELLS, MAX_STRAY_SHARE * len(sheet)):
        raise InputError(
            f"{sheet.path}: {faults[indices[0]]}, nor are {len(faults) - 1} more cells: "
            f"correct them, or add --features '!{heading}'"
        )
    return faults


def _features(
    sheet: Sheet,
    numeric: Mapping[str, Numbers],
    roles: Roles,
    label: str | None,
    wanted: Sequence[str],
) -> list[str]:
    """The features among the `numeric` columns.

    `wanted` holds names, which are taken as they are and in that order; patterns such as
    `mfcc*`, which narrow the usual choice; and either of those after `!`, to leave columns out.
    """
    label_heading = sheet.find(label) if label else None
    speaker_heading = roles.find(sheet, "speaker")
    banned = {label_heading, speaker_heading, *roles.named.values()}
    banned.update(name for w in wanted if w.startswith("!") for name in _matching(sheet, w[1:]))
    named, candidates = [], []
    for each in [each for each in wanted if not each.startswith("!")] or ["*"]:
        found = _matching(sheet, each)
        if not found:
            raise InputError(f"{sheet.path} has no feature column {each!r}")
        if "*" in each:
            candidates += [name for name in found if name in numeric and not _describes(name)]
        else:
            named += found
    candidates = [name for name in candidates if name not in banned and name not in named]
    labels, speakers = (_codes(sheet, heading) for heading in (label_heading, speaker_heading))
    doubts = {name: _doubt(name, numeric[name], labels, speakers) for name in candidates}
    _warn(sheet, doubts)
    chosen = [*named, *(name for name in candidates if not doubts[name])]
    return [name for name in dict.fromkeys(chosen) if name not in banned]


def _matching(sheet: Sheet, wanted: str) -> list[str]:
    if "*" in wanted:
        pattern = wanted.casefold().replace("[", "[[]")  # openSMILE's names hold brackets
        return [name for name in sheet.columns if fnmatchcase(name.casefold(), pattern)]
    heading = wanted if wanted in sheet.columns else sheet.find(wanted)
    return [heading] if heading else []


def _describes(heading: str) -> bool:
    key = heading_key(heading)
    time = headings.time_heading(key)
    is_edge = time is not None and time.role != "duration"
    return not key or is_edge or key in headings.KNOWN or bool(DESCRIBING.fullmatch(key))


def _codes(sheet: Sheet, heading: str | None) -> np.ndarray | None:
    if heading is None:
        return None
    return np.unique([cell.casefold() for cell in sheet.text(heading)], return_inverse=True)[1]


def _doubt(
    name: str, column: Numbers, labels: np.ndarray | None, speakers: np.ndarray | None
) -> str | None:
    """Why these numbers look like something other than a measure of the sound."""
    values, present = column.values, np.isfinite(column.values)
    if not present.any():
        return None if column.unreadable else "they are empty"
    distinct, codes = np.unique(values[present], return_inverse=True)
    if name in MEASURES or len(distinct) == 1:
        return None
    is_whole = bool((distinct == distinct.round()).all())
    if is_whole and (distinct[-1] - distinct[0] < len(values) == len(distinct)):
        return "they number the rows"
    if is_whole and len(distinct) > MAX_CODES and (np.diff(values[present]) >= 0).all():
        return "they number the rows"
    if 3 * len(distinct) > 2 * len(codes):
        return None
    if speakers is not None and _decides(speakers[present], codes):
        return "they are fixed for each speaker"
    if labels is not None and 3 * len(distinct) <= len(codes) and _decides(codes, labels[present]):
        return "they give the label away"
    return "they look like codes or ratings" if is_whole and len(distinct) <= MAX_CODES else None


def _decides(causes: np.ndarray, effects: np.ndarray) -> bool:
    return len(np.unique(causes * (effects.max() + 1) + effects)) == len(np.unique(causes))


def _warn(sheet: Sheet, doubts: Mapping[str, str | None]) -> None:
    names = defaultdict(list)
    for name, doubt in doubts.items():
        if doubt:
            names[doubt].append(name)
    for doubt, columns in names.items():
        warnings.warn(
            f"{sheet.path.name}: columns left out of the features because {doubt}: "
            f"{listing(columns)} (to use one, add --features '*,NAME')",
            StreamloadWarning,
            stacklevel=2,
        )
