"""Which of a table's columns of numbers are features, and which only describe a row."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from streamload.corpora import headings
from streamload.corpora.roles import Roles
from streamload.corpora.sheets.numbers import Parsed
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError, StreamloadWarning
from streamload.features.prosody import MEASURES

MAX_CODES = 12  # the most values of a rating scale or a fold number
DESCRIBING = re.compile(
    r"""
    (.+_)?(id|ids|idx|fold|split|partition|label|labels|class|target|rating|vote)(_\d+)?
    |(label|rating|tlx|nasa_tlx|unnamed|index_level)(_.+)?
    |(index|row|no|nr|number|y|set|group|order|session|block|trial|take|item|sentence|repetition
      |task|level|condition|age|sex|gender|date|time|timestamp|frame_?time|frame_?index
      |emotion|arousal|valence|dominance|stress|load|workload|cognitive_load|physical_load
      |difficulty|exertion|borg|rpe|pulse|pulse_bpm|heart_?rate|score)(_(no|nr|num|number|index|code))?
    """,
    re.VERBOSE,
)


def choose(
    sheet: Sheet,
    numeric: Mapping[str, Parsed],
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
            candidates += [name for name in found if name in numeric and not describes(name)]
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


def describes(heading: str) -> bool:
    key = heading_key(heading)
    time = headings.time_heading(key)
    is_edge = time is not None and time.role != "duration"
    return not key or is_edge or key in headings.KNOWN or bool(DESCRIBING.fullmatch(key))


def _codes(sheet: Sheet, heading: str | None) -> np.ndarray | None:
    if heading is None:
        return None
    return np.unique([cell.casefold() for cell in sheet.text(heading)], return_inverse=True)[1]


def _doubt(
    name: str, column: Parsed, labels: np.ndarray | None, speakers: np.ndarray | None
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
