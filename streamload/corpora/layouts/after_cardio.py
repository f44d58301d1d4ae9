"""data_after_cardio: `audio/d01_P01_6_0_clip_1.wav`, rated in `general_information.csv`."""

from collections import defaultdict
from pathlib import Path

from streamload.corpora.layouts.layout import Columns, Layout
from streamload.corpora.sheets import read_sheet
from streamload.corpora.spelling import value_key
from streamload.errors import InputError

SPEECH = {"1": "read", "2": "breathing", "3": "spontaneous"}
LOADS = {"1": "low", "2": "low", "3": "high", "4": "high", "5": "high"}  # by exertion
SAME_PERSON = {"P32": "P08"}  # their questionnaires are identical
RATINGS, SESSION, EXERTION = "general_information.csv", "Session Name", "Exertion"


def _add_exertion(folder: Path, clips: list[Columns]) -> None:
    """A session whose repeated rows disagree is left without a label."""
    path = next(folder.rglob(RATINGS), folder.parent / RATINGS)
    if not path.is_file():
        raise InputError(f"{folder} holds data_after_cardio, but not its {RATINGS}")
    sheet = read_sheet(path, [SESSION, EXERTION])
    session = sheet.find(SESSION)
    exertion = sheet.find(EXERTION, *(name for name in sheet.columns if name.startswith(EXERTION)))
    if session is None or exertion is None:
        raise InputError(f"{path} needs the columns {SESSION!r} and {EXERTION!r}")
    ratings = defaultdict(set)
    for name, rating in zip(sheet.text(session), sheet.text(exertion), strict=True):
        if rating:
            ratings[value_key(name)].add(value_key(rating))
    for clip in clips:
        found = ratings[value_key(clip["session"])]
        clip["exertion"] = min(found) if len(found) == 1 else ""
        clip["physical_load"] = LOADS.get(clip["exertion"], "")


LAYOUT = Layout(
    name="data_after_cardio",
    pattern=r"(?P<session>d\d+_(?P<speaker>P\d+)_[^/]+)_clip_(?P<speech>[123])",
    folders=r"audio",
    decode=lambda found: {
        "speech": SPEECH[found["speech"]],
        "speaker": SAME_PERSON.get(found["speaker"], found["speaker"]),
    },
    annotate=_add_exertion,
)
