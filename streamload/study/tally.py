"""Totals for each group of a study, weighted by time. Each moment of speech counts once."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product, takewhile
from pathlib import Path
from typing import NamedTuple

from streamload.corpora.headings import SPEAKER
from streamload.corpora.spelling import value_key
from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.frames import FRAMES_PER_S
from streamload.models.spec import LONGEST_WINDOW_S
from streamload.outputs.exports.tables import OWN_PREFIX, Row
from streamload.study.conditions import Cells
from streamload.study.outline import Outline
from streamload.study.records import Record, read_twice

MOST_NEW_S = 1.5  # of speech at one hop: a phrase's first comes less than this after its start
MOST_HOPS = round(3 * LONGEST_WINDOW_S)  # in a window, which may stretch by half
NOT_AVERAGED = frozenset(("version", "seq", "time", "start_s", "end_s", "speech_s", "cluster"))
SUMMED = ("speaking_s", "turns")
OF_VOICES = ("participant", "speaker")  # the columns that can name a numbered voice
TOLD = ("stream", "speaker", "baseline")  # the keys of a message that can make a group

Group = tuple[str, ...]


class Sums(dict[str, float]):
    def __missing__(self, name: str) -> float:
        return 0


@dataclass
class Totals:
    speech_s: float = 0.0
    is_too_short: bool = False
    answers: Sums = field(default_factory=Sums)  # weight by label, or `uncertain`
    sums: Sums = field(default_factory=Sums)  # of weight times value
    weights: Sums = field(default_factory=Sums)  # where the value is known
    counts: Sums = field(default_factory=Sums)  # of `SUMMED`
    episodes: Sums = field(default_factory=Sums)

    def add(self, fields: Row, weight: float) -> None:
        self.answers[fields.get("label") or "uncertain"] += weight
        for name, value in fields.items():
            if name in SUMMED and value is not None:
                self.counts[name] += round(value) if name == "turns" else value
            elif type(value) in (float, int) and name not in NOT_AVERAGED:
                self.sums[name] += weight * value
                self.weights[name] += weight

    def __iadd__(self, other: "Totals") -> "Totals":
        self.speech_s += other.speech_s
        self.is_too_short |= other.is_too_short
        for name in ("answers", "sums", "weights", "counts", "episodes"):
            own = getattr(self, name)
            own |= {key: own[key] + value for key, value in getattr(other, name).items()}
        return self


class Cell(NamedTuple):
    group: Group
    recording: int  # from 1, if the group names a numbered voice, which holds only there; else 0
    participant: str
    task: str  # "" for prosody alone


def manifest_key(key: str) -> str:
    """A manifest's `task` outranks a result's. Its `speaker` gives way to voices told apart."""
    return key if key == "speaker" else OWN_PREFIX + key


class Tally:
    """What all the files have in common."""

    def __init__(self, keys: list[str]) -> None:
        self.keys = keys
        self.totals: defaultdict[Cell, Totals] = defaultdict(Totals)
        self.spellings: list[dict[str, str]] = [{"": ""} for _ in keys]  # by `value_key`
        self.people: dict[str, str] = {}  # the same for participants
        self.recordings: list[str] = []  # the names of those that cells refer to
        self.known: dict[str, None] = {}  # the columns that have a value somewhere
        self.labels: dict[str, dict[str, None]] = {}  # by task
        self.episodes: dict[str, None] = {}
        self.is_live = False

    def group(self, cells: Cells) -> Group:
        group = []
        for key, spellings in zip(self.keys, self.spellings, strict=True):
            cell = cells.get(manifest_key(key), cells.get(key, ""))
            group.append(value_key(cell))
            spellings.setdefault(group[-1], cell)
        return tuple(group)


class Session:
    """One file: its markers, and how far each of its streams has been counted."""

    def __init__(self, path: Path, name: str, tally: Tally) -> None:
        briefs, self._records = read_twice(path, tally.keys)
        self._outline = Outline(briefs, name)
        self._name, self._tally = name, tally
        self._periods = self._outline.periods
        self._counted_s: dict[tuple[object, ...], float] = {}
        self._heard: defaultdict[tuple[object, ...], deque[tuple[float, float]]]
        self._heard = defaultdict(lambda: deque(maxlen=MOST_HOPS))
        self._found: dict[tuple[object, ...], Cell] = {}
        self._recordings: dict[tuple[object, ...], int] = {}

    def read(self) -> None:
        results, voices, streams = [], {}, {}
        for marked in self._periods.settled():  # conditions keep their order, with speech or not
            self._tally.group(marked)
        for record in self._records:
            fields, kind = record.fields, record.fields["type"]
            if "task" in fields:
                labels = self._tally.labels.setdefault(fields["task"], {})
                labels |= {name[2:]: None for name in fields if name.startswith("p_")}
            self._tally.is_live |= kind in ("prediction", "utterance", "episode")
            if kind == "result":
                results.append((self._cell(record, self._periods.at(0)), record))
            elif kind in ("prediction", "utterance", "prosody"):
                voices[fields["stream"], fields.get("speaker"), fields.get("baseline")] = record
                self._add_live(record)
            elif kind == "episode" and fields["phase"] == "start":
                self._tally.episodes[fields["name"]] = None
                cell = self._cell(record, self._periods.at(fields.get("time", 0)))
                self._tally.totals[cell].episodes[fields["name"]] += 1
            elif kind == "status":
                streams[fields["stream"]] = record
        for cell, record in sorted(results, key=lambda each: each[1].fields["start_s"]):
            self._add_result(cell, record)
        silent = [streams[name] for name in streams if name not in {voice[0] for voice in voices}]
        self._add_empty([*voices.values(), *silent])

    def _add_live(self, record: Record) -> None:
        """An utterance adds only the speech that none of its predictions covered."""
        fields = record.fields
        for end_s, length_s in self._new_speech(fields):
            time = fields.get("time", 0) - (fields["end_s"] - end_s)
            for marked, part_s in self._periods.split(time, length_s):
                totals = self._tally.totals[self._cell(record, marked)]
                totals.add(fields, part_s)
                totals.speech_s += part_s

    def _new_speech(self, fields: Row) -> list[tuple[float, float]]:
        """The end and the length of each piece of speech that a live message adds.

        A pooled window reaches back over pauses, breaks and other people's turns. The speaker's
        prosody, which came at each hop of their speech, shows which of that was speech.
        """
        end_s, new_s = fields["end_s"], self._new_s(fields, fields.get("run"))
        heard = self._heard[fields["stream"], fields.get("speaker"), fields.get("run")]
        pieces, start_s = [], end_s - new_s
        is_pooled = round((end_s - fields["start_s"]) * FRAMES_PER_S) > WINDOW_FRAMES
        if is_pooled and fields["type"] != "utterance":
            since = takewhile(lambda piece: piece[0] > start_s, reversed(heard))
            pieces = [(at_s, min(each_s, at_s - start_s)) for at_s, each_s in since if at_s < end_s]
            new_s = min(end_s - pieces[0][0] if pieces else new_s, MOST_NEW_S)
        if fields["type"] == "prosody":
            heard.append((end_s, new_s))
        return [*reversed(pieces), (end_s, new_s)]

    def _add_result(self, cell: Cell, record: Record) -> None:
        fields, totals = record.fields, self._tally.totals[cell]
        length_s = fields["end_s"] - fields["start_s"]
        if fields["state"] in ("no_speech", "too_short"):
            totals.is_too_short |= fields["state"] == "too_short"
        elif not length_s:  # a row of a feature table has no time, so each counts alike
            totals.add(fields, 1)
        else:
            share = self._new_s(fields, cell, record.cells.get("file")) / length_s
            speech_s = share * (fields.get("speech_s") or length_s)
            totals.add(fields, speech_s)
            totals.speech_s += speech_s

    def _new_s(self, fields: Row, *within: object) -> float:
        """How much of a span lies beyond those before it."""
        key = fields["stream"], fields.get("task"), fields.get("speaker"), *within
        start_s = max(fields["start_s"], self._counted_s.get(key, 0))
        self._counted_s[key] = max(start_s, fields["end_s"])
        return self._counted_s[key] - start_s

    def _add_empty(self, voices: Iterable[Record]) -> None:
        """A condition in which nobody spoke is a group too."""
        for record, marked in product(voices, self._periods.settled()):
            if all(marked.get(key) for key in self._tally.keys if key in self._periods.columns):
                self._tally.totals[self._cell(record, marked)] += Totals()

    def _cell(self, record: Record, marked: Cells) -> Cell:
        fields = record.fields
        told = [fields.get(key) or "" for key in TOLD]
        key = (id(marked), fields.get("task"), fields.get("run"), *told, *record.cells.items())
        if key not in self._found:
            cells = {
                "log": self._name,
                **dict(zip(TOLD, told, strict=True)),
                **marked,
                **record.cells,
            }
            own = marked | record.cells
            is_anonymous = self._outline.is_anonymous(cells["speaker"], own)
            cells["participant"] = self._outline.participant(cells["stream"], cells["speaker"], own)
            cells["speaker"] = cells["speaker"] or next(filter(None, map(cells.get, SPEAKER)), "")
            who = self._tally.people.setdefault(
                value_key(cells["participant"]), cells["participant"]
            )
            self._tally.known |= {name: None for name, cell in cells.items() if cell}
            is_apart = is_anonymous and any(name in OF_VOICES for name in self._tally.keys)
            recording = self._recording(record) if is_apart else 0
            self._found[key] = Cell(
                self._tally.group(cells), recording, who, fields.get("task", "")
            )
        return self._found[key]

    def _recording(self, record: Record) -> int:
        """Each run numbers its voices afresh: a manifest's row, or a daemon that has restarted."""
        stream, names = record.fields["stream"], self._tally.recordings
        key = record.cells.get("file"), stream, record.fields.get("run")
        if key not in self._recordings:
            names.append(self._outline.recording(stream, record.cells))
            self._recordings[key] = len(names)
        return self._recordings[key]
