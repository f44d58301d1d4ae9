"""Turns from elsewhere: RTTM, TextGrids, other annotations and tables."""

import glob
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from streamload.audio.folders import SUFFIXES
from streamload.corpora import Segment, read_segments
from streamload.corpora.headings import time_heading
from streamload.corpora.sheets import READERS, is_sheet
from streamload.corpora.spelling import heading_key, is_missing, listing, value_key
from streamload.errors import InputError, warn
from streamload.frontend.frames import FRAMES_PER_S
from streamload.names import as_name
from streamload.pipeline.turns import Turn, alone

EACH = "{name}"
RTTM = ".rttm"
AFTER_RTTM_NAME = re.compile(r"<?NA>?|-?\d*[.,]\d+", re.IGNORECASE)  # a confidence, or none
SPEAKER_TIERS = {"speaker", "speakers", "spk", "turn", "turns", "who", "diarisation", "diarization"}
SPEAKER_COLUMNS = ("speaker", "speaker_label", "who", "role")
NAMING_COLUMNS = ("label", "text", "name")  # in a table without any of those
OWN_TIER = re.compile(r"(.+) \S+ utterance")  # in our TextGrids: the person, then the task
LONGEST_NAME_WORDS = 3
LATEST_S = 1e12

# As aligners, detectors of speech and transcribers mark what is nobody's turn. The short forms
# count only as written, or in brackets: Sil and Pau are names, and SP is a standardised patient.
SHORT_SILENCES = {"sil", "SIL", "!SIL", "sp", "pau", "h#", "#", "_"}
SILENCE = re.compile(r"silent|silences?|pauses?|non? ?speech|no ?energy")
BRACKETED_SILENCE = re.compile(r"sil|sl|sp|pau|eps|p:?|\.|\d*\.\d+")  # or a pause's length
# These are no person either, but within someone's own tier they may be that person's sound.
SOUND = re.compile(r"noises?|music|laughter|applause|spn")
BRACKETED = re.compile(r"[<\[({](.+)[>\])}]")


def read_turns(path: Path, enrolled: Collection[str] = ()) -> dict[str, list[Turn]]:
    """Each recording's turns, by its stream name. With `{name}`, each has a file of its own.

    A speaker who is `enrolled`, in whichever case, is spelled as they are there.
    """
    doubtful: list[str] = []
    turns = {
        name: _turns(file, _of_people(file, segments, enrolled, doubtful), enrolled)
        for name, (file, segments) in _by_recording(path).items()
    }
    if doubtful:
        warn(
            f"{path}: took {listing(doubtful)} for silence or noise, and left those spans out: "
            "if that is someone's name, rename them"
        )
    return turns


def _by_recording(path: Path) -> dict[str, tuple[Path, list[Segment]]]:
    before, each, after = str(path).partition(EACH)
    if each:
        files = sorted(glob.glob(f"{glob.escape(before)}*{glob.escape(after)}"))  # noqa: PTH207
        if not files:
            raise InputError(f"no file matches {path}")
        names = (as_name(file.removeprefix(before).removesuffix(after)) for file in files)
        return {
            name: (Path(file), _segments(Path(file)))
            for name, file in zip(names, files, strict=True)
        }
    by_recording = defaultdict(list)
    for segment in _segments(path):
        by_recording[_recording(segment.cells.get("file") or path.stem)].append(segment)
    return {name: (path, segments) for name, segments in by_recording.items()}


def _recording(cell: str) -> str:
    file = PureWindowsPath(cell)  # which takes either slash
    return as_name(file.stem if file.suffix.lower() in SUFFIXES else file.name)


def _segments(path: Path) -> list[Segment]:
    if not path.is_file():
        raise InputError(f"cannot read turns from {path}: there is no such file")
    if not is_sheet(path) and path.suffix.lower() != RTTM:
        raise InputError(f"turns must be in one of {', '.join([RTTM, *READERS])}, not {path}")
    if not (segments := read_segments(path) if is_sheet(path) else _read_rttm(path)):
        raise InputError(f"{path} holds no turns")
    return segments


def _read_rttm(path: Path) -> list[Segment]:
    """Its SPEAKER lines. Those of other types say nothing about turns."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    segments = []
    for number, fields in enumerate(map(str.split, lines), 1):
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            _, file, _, start, duration, _, _, speaker, *rest = fields
            start_s, duration_s = (float(cell.replace(",", ".")) for cell in (start, duration))
            if not (0 <= start_s < LATEST_S and 0 <= duration_s < LATEST_S) or speaker == "<NA>":
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path} line {number} should be like "
                "'SPEAKER recording 1 START DURATION <NA> <NA> NAME', with times from 0 in seconds"
            ) from None
        # The format has no spaces in names, but people rename a voice to `Dr Smith`.
        speaker = " ".join([speaker, *takewhile(lambda x: not AFTER_RTTM_NAME.fullmatch(x), rest)])
        segments.append(Segment(start_s, start_s + duration_s, {"file": file, "speaker": speaker}))
    return segments


def _of_people(
    path: Path, segments: Sequence[Segment], enrolled: Collection[str], doubtful: list[str]
) -> list[tuple[Segment, str]]:
    """Each segment and its speaker, but for marks of silence. Bare ones join `doubtful`."""
    kept, marks, names = [], [], set(map(_name_key, enrolled))
    for segment, speaker in _with_speakers(path, segments):
        name, text = speaker.strip(), segment.cells.get("text", "").strip()
        if OWN_TIER.fullmatch(segment.cells.get("tier", "")):  # whose text is a model's answer
            kept.append((segment, speaker))
        elif _is_mark(name, SILENCE, SOUND) and _name_key(name) not in names:
            marks.append(name)
        elif text != name and _is_mark(text, SILENCE):
            marks.append(text)
        else:
            kept.append((segment, speaker))
    if not kept:
        raise InputError(f"{path} holds no turns, only marks of silence or noise: {listing(marks)}")
    doubtful.extend(mark for mark in marks if not BRACKETED.fullmatch(mark))
    return kept


def _is_mark(label: str, *words: re.Pattern[str]) -> bool:
    if inner := BRACKETED.fullmatch(label):
        label, words = inner[1], (*words, BRACKETED_SILENCE)
    key = re.sub("[_-]", " ", value_key(label))
    return label in SHORT_SILENCES or any(each.fullmatch(key) for each in words)


def _turns(path: Path, named: list[tuple[Segment, str]], enrolled: Collection[str]) -> list[Turn]:
    turns, spellings = [], {_name_key(name): name for name in enrolled}
    for segment, speaker in named:
        if is_missing(speaker):
            raise InputError(f"{path}: the turn at {segment.start_s:g} s has no speaker")
        if not segment.start_s and _lacks_start(segment):
            raise InputError(f"{path}: the turn that ends at {segment.end_s:g} s has no start")
        if (speaker := speaker.strip()) not in enrolled:
            speaker = spellings.setdefault(_name_key(speaker), speaker)
        start, stop = (round(min(time_s, LATEST_S) * FRAMES_PER_S) for time_s in segment[:2])
        turns += [Turn(start, stop, speaker)] if start < stop else []
    talk, apart = (
        sum(turn.stop - turn.start for turn in alone(own))
        for own in ((turn._replace(speaker="") for turn in turns), turns)
    )
    if not talk:
        raise InputError(f"{path} holds no turns")
    if 4 * apart < talk:
        speakers = listing(turn.speaker for turn in turns)
        raise InputError(
            f"{path}: {speakers} overlap nearly throughout, so they cannot be speakers. "
            "Keep one tier for each person, or add a tier 'speaker' with their names"
        )
    return turns


def _name_key(name: str) -> str:
    """`Ada:` from a transcript is `ada`."""
    return value_key(name).rstrip(".:")


def _lacks_start(segment: Segment) -> bool:
    """In a manifest that means the start of the file, but a turn would cover all before it."""
    times = ((time_heading(key), cell) for key, cell in segment.cells.items())
    return any(time and time.role == "start" and is_missing(cell) for time, cell in times)


def _with_speakers(path: Path, segments: Sequence[Segment]) -> list[tuple[Segment, str]]:
    """By a column of speakers, a tier of their names, a tier for each, or else the labels."""
    columns = ([segment.cells.get(key, "") for segment in segments] for key in SPEAKER_COLUMNS)
    if filled := [column for column in columns if any(column)]:
        # `participant` stands for `speaker`, but may name the whole interview in every row.
        names = next((column for column in filled if len(set(column)) > 1), filled[0])
        return list(zip(segments, names, strict=True))
    tiers = {segment.cells.get("tier", "") for segment in segments}
    if own := {tier: found[1] for tier in tiers if (found := OWN_TIER.fullmatch(tier))}:
        return [(each, own[each.cells["tier"]]) for each in segments if each.cells["tier"] in own]
    if naming := {tier for tier in tiers if heading_key(tier) in SPEAKER_TIERS}:
        segments = [segment for segment in segments if segment.cells["tier"] in naming]
    elif len(tiers) > 1:
        return [(segment, segment.cells["tier"]) for segment in segments]
    key = next((key for key in NAMING_COLUMNS if key in segments[0].cells), None)
    if key is None:
        raise InputError(f"{path} needs a column 'speaker' that says whose each turn is")
    if all(len(segment.cells[key].split()) <= LONGEST_NAME_WORDS for segment in segments):
        return [(segment, segment.cells[key]) for segment in segments]
    if naming or tiers == {""}:
        raise InputError(f"{path}: its labels look like what was said, not like speakers' names")
    return [(segment, segment.cells["tier"]) for segment in segments]
