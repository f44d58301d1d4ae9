"""Published corpora, known by their file names. To add one, add a `Layout` to `LAYOUTS`."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from streamload.corpora.sheets import read_sheet
from streamload.corpora.spelling import value_key
from streamload.errors import InputError

# Public corpora of ordinary speech, which have no labels to decode and are known by their folder.
NAMED_CORPORA = ("librispeech", "speechocean")
SAMPLE_NAMES = 200

Cells = dict[str, str]  # by heading


@dataclass(frozen=True, eq=False)
class Layout:
    name: str
    pattern: str  # the end of a path without its suffix; named groups become columns
    folders: str  # the names of the makers' own folders, which are not labels
    codes: Mapping[str, str] = field(default_factory=dict)  # "CODE=meaning ..." for a column
    is_male: Callable[[int], bool] | None = None  # by the speaker's number
    annotate: Callable[[Path, list[Cells]], None] | None = None  # adds labels kept in a sheet

    def describe(self, path: str) -> Cells | None:
        """What the name of a file says, or None if it is not one of this corpus's."""
        found = re.search(rf"(?:^|/){self.pattern}(?:\.\w+)?$", path, re.IGNORECASE)
        if not found:
            return None
        cells = found.groupdict("")
        for column, codes in self.codes.items():
            meanings = dict(pair.split("=") for pair in codes.split())
            cells[column] = meanings.get(cells[column].upper(), cells[column])
        if self.is_male:
            cells["sex"] = "male" if self.is_male(int(cells["speaker"])) else "female"
        return cells


def _add_exertion(folder: Path, clips: list[Cells]) -> None:
    """A session whose repeated rows disagree is left without a label."""
    name = "general_information.csv"
    path = next(folder.rglob(name), folder.parent / name)
    if not path.is_file():
        raise InputError(f"{folder} holds data_after_cardio, but not its {name}")
    sheet = read_sheet(path, ["Session Name", "Exertion"])
    session = sheet.find("Session Name")
    exertion = sheet.find("Exertion", *(h for h in sheet.columns if h.startswith("Exertion")))
    if session is None or exertion is None:
        raise InputError(f"{path} needs the columns 'Session Name' and 'Exertion'")
    ratings = defaultdict(set)
    for rated, rating in zip(sheet.text(session), sheet.text(exertion), strict=True):
        if rating:
            ratings[value_key(rated)].add(value_key(rating))
    loads = {"1": "low", "2": "low", "3": "high", "4": "high", "5": "high"}
    for clip in clips:
        found = ratings[value_key(clip["session"])]
        clip["exertion"] = min(found) if len(found) == 1 else ""
        clip["physical_load"] = loads.get(clip["exertion"], "")


# Where two layouts fit as many names, the first counts.
LAYOUTS = (
    Layout(
        "crema-d",  # AudioWAV/1001_DFA_ANG_XX.wav
        r"(?P<speaker>1\d{3})_(?P<sentence>[A-Z]{3})_(?P<emotion>ANG|DIS|FEA|HAP|NEU|SAD)"
        r"_(?P<level>[A-Z]{1,2})",
        folders=r"AudioWAV|AudioMP3|VideoFlash",
        codes={"emotion": "ANG=anger DIS=disgust FEA=fear HAP=happiness NEU=neutral SAD=sadness"},
    ),
    Layout(
        "emodb",  # wav/03a01Fa.wav, where the capital is the initial of the emotion in German
        r"(?P<speaker>\d\d)(?P<sentence>[ab]\d\d)(?P<emotion>[WLEAFTN])(?P<take>[a-z])",
        folders=r"wav",
        codes={"emotion": "W=anger L=boredom E=disgust A=fear F=happiness T=sadness N=neutral"},
        is_male=lambda speaker: speaker in (3, 10, 11, 12, 15),
    ),
    Layout(
        "ravdess",  # Actor_01/03-01-05-02-01-01-01.wav; names that start with 02 are video alone
        r"0[13]-0(?P<channel>[12])-0(?P<emotion>[1-8])-0(?P<intensity>[12])"
        r"-0(?P<sentence>[12])-0(?P<repetition>[12])-(?P<speaker>\d\d)",
        folders=r".*(actor|speech|song).*",
        codes={
            "channel": "1=speech 2=song",
            "emotion": "1=neutral 2=calm 3=happiness 4=sadness 5=anger 6=fear 7=disgust 8=surprise",
            "intensity": "1=normal 2=strong",
        },
        is_male=lambda speaker: speaker % 2 == 1,
    ),
    Layout(
        "bangla",  # 03-01-02-01-03-02-01.wav: named as RAVDESS is, with other codes
        r"03-01-0(?P<emotion>[1-5])-0(?P<intensity>[12])"
        r"-0(?P<sentence>[1-3])-0(?P<repetition>[1-3])-(?P<speaker>\d\d)",
        folders=r".*(actor|bangla).*",
        codes={"emotion": "1=happiness 2=sadness 3=anger 4=surprise 5=neutral"},
        is_male=lambda speaker: speaker % 2 == 1,
    ),
    Layout(
        "rml",  # s1/an1.avi, or s2/f1eng/an1.avi for someone who spoke several languages
        r"(?P<speaker>s\d+)/(?:f(?P<part>\d+)[ _-]?(?P<language>[^/]*)/)?"
        r"(?P<emotion>an|di|fe|ha|sa|su)(?P<take>\d+)",
        folders=r"s\d+",
        codes={"emotion": "AN=anger DI=disgust FE=fear HA=happiness SA=sadness SU=surprise"},
    ),
    Layout(
        "data_after_cardio",  # audio/d01_P01_6_0_clip_1.wav
        r"(?P<session>d\d+_(?P<speaker>P\d+)_[^/]+)_clip_(?P<speech>[123])",
        folders=r"audio",
        # The questionnaires of P32 and P08 are identical.
        codes={"speech": "1=read 2=breathing 3=spontaneous", "speaker": "P32=P08"},
        annotate=_add_exertion,
    ),
)


def recognise(paths: Sequence[str]) -> Layout | None:
    """The corpus that most of these files belong to, whatever their folder is now called."""
    sample = paths[:: max(1, len(paths) // SAMPLE_NAMES)]
    fits = {each: sum(each.describe(path) is not None for path in sample) for each in LAYOUTS}
    best = max(fits, key=fits.__getitem__)
    return best if 2 * fits[best] > len(sample) else None


def is_published(corpus: str) -> bool:
    return corpus in NAMED_CORPORA or any(layout.name == corpus for layout in LAYOUTS)


def published_speaker(path: str) -> str | None:
    """The speaker's id, such as "emodb/03", if the file is named as in a published corpus."""
    for layout in LAYOUTS:
        if cells := layout.describe(path):
            return f"{layout.name}/{cells['speaker']}"
    return None
