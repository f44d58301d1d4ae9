"""Messages laid along one time axis, for the formats that annotate or draw a recording."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from streamload import atomic
from streamload.messages import HIGH_AROUSAL, Episode, Marker, Message, Prosody, Result, Scored
from streamload.outputs.exports.files import free_path
from streamload.outputs.exports.tables import About

JUMP_S = 1.0  # a stream whose clock falls this far behind was paused
SCORED_TYPES = ("prediction", "utterance", "result")  # from the finest to the coarsest
EPISODE_TYPES = ("episode", HIGH_AROUSAL)  # two tiers, since a label and high arousal overlap


class TierInterval(NamedTuple):
    start_s: float
    end_s: float
    text: str  # the label, the episode's name, or else the state
    probabilities: Mapping[str, float] = {}
    values: Mapping[str, float | None] = {}  # a model's, or the measures of prosody
    reason: str | None = None


class Person(NamedTuple):
    stream: str
    speaker: str | None


class Tier(NamedTuple):
    person: Person
    task: str  # empty for prosody
    type: str


Intervals = list[TierInterval]


@dataclass
class Timeline:
    """Each tier's intervals are in order and never overlap."""

    tiers: dict[Tier, Intervals] = field(default_factory=dict)
    markers: list[tuple[float, str]] = field(default_factory=list)
    recording: str | None = None  # its name, if the messages are about one

    @property
    def end_s(self) -> float:
        ends = [intervals[-1].end_s for intervals in self.tiers.values()]
        return max(ends + [time_s for time_s, _ in self.markers], default=0.0)

    @cached_property
    def people(self) -> dict[Person, str]:
        """Each person's name, of the stream and the speaker where they tell people apart."""
        people = list(dict.fromkeys(tier.person for tier in self.tiers))
        voices = Counter(person.stream for person in people)
        names = {}
        for person in people:
            parts = [person.stream] if len(voices) > 1 else []
            parts += [person.speaker or "unknown"] if voices[person.stream] > 1 else []
            names[person] = " ".join(parts)
        return names

    def of(self, *types: str) -> dict[Tier, Intervals]:
        """The tiers of these types, person by person."""
        found = [tier for tier in self.tiers if tier.type in types]
        found.sort(key=lambda tier: list(self.people).index(tier.person))
        return {tier: self.tiers[tier] for tier in found}

    def first_of(self, *types: str) -> dict[Tier, Intervals]:
        """For each person and task, the tier of the first of these types that it has."""
        return {
            tier: intervals
            for tier, intervals in self.of(*types).items()
            if not any(
                tier._replace(type=better) in self.tiers
                for better in types[: types.index(tier.type)]
            )
        }

    def turns(self) -> dict[Person, list[tuple[float, float]]]:
        """Each person's utterances under any task, joined where they touch."""
        spans: dict[Person, list[tuple[float, float]]] = {}
        for tier, intervals in self.first_of("utterance", "prediction", "result").items():
            spans.setdefault(tier.person, []).extend(each[:2] for each in intervals)
        return {person: _joined(own) for person, own in spans.items()}


def _joined(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for start_s, end_s in sorted(spans):
        if joined and start_s <= joined[-1][1]:
            start_s, end_s = joined[-1][0], max(joined.pop()[1], end_s)
        joined.append((start_s, end_s))
    return joined


@dataclass
class _Place:
    """Where a stream's newest run lies, in Unix seconds."""

    run: str
    origin: float
    end: float


class TimelineWriter:
    """Collects a timeline, and renders it at the end. Zero is the first stream's start."""

    def __init__(self, render: Callable[[Timeline], bytes], path: Path, replace: bool) -> None:
        self._render, self._path, self._replace = render, path, replace
        self._is_recording = False  # whose segments, in any order, are on its own clock already
        self._file: str | None = None
        self._places: dict[str, _Place] = {}
        self._entries: list[tuple[Tier, float, TierInterval]] = []  # each with its origin
        self._open_episodes: dict[Tier, tuple[float, TierInterval]] = {}
        self._markers: dict[tuple[float, str], None] = {}

    def add(self, message: Message | Result, about: About = None) -> None:
        self._is_recording, self._file = bool(about), (about or {}).get("file")
        match message:
            case Marker():
                self._markers[message.time, message.text] = None  # each stream may carry a copy
            case Scored():
                tier = Tier(Person(message.stream, message.speaker), message.task, message.type)
                self._entries.append((tier, self._origin(message), _scored_interval(message)))
            case Prosody():
                tier = Tier(Person(message.stream, message.speaker), "", message.type)
                interval = TierInterval(message.start_s, message.end_s, "", {}, message.measures)
                self._entries.append((tier, self._origin(message), interval))
            case Episode():
                self._add_episode(message)

    def _add_episode(self, episode: Episode) -> None:
        kind = HIGH_AROUSAL if episode.name == HIGH_AROUSAL else episode.type
        tier = Tier(Person(episode.stream, episode.speaker), episode.task, kind)
        interval = TierInterval(episode.start_s, episode.end_s or episode.start_s, episode.name)
        # Its own time is when it was decided, which is later, so other messages place it better.
        guess = episode.time - interval.end_s
        place = self._places.setdefault(episode.stream, _Place("", guess, -math.inf))
        origin, _ = self._open_episodes.pop(tier, (place.origin, None))
        if episode.phase == "start":
            self._open_episodes[tier] = place.origin, interval
        else:
            self._entries.append((tier, origin, interval))

    def _origin(self, message: Scored | Prosody) -> float:
        """The Unix time of its stream's 0 s."""
        is_placed = self._is_recording or isinstance(message, Result)
        origin = 0.0 if is_placed else message.time - message.end_s
        known = self._places.setdefault(message.stream, _Place(message.run, origin, origin))
        if message.run != known.run and not is_placed:
            # Piped sound outruns the clock, so the last run may reach here.
            known.run, known.origin = message.run, max(origin, known.end - message.start_s)
        elif origin > known.origin + JUMP_S:
            known.origin = origin
        known.end = max(known.end, known.origin + message.end_s)
        return known.origin

    def close(self) -> None:
        atomic.write(free_path(self._path, self._replace), self._render(self._timeline()))

    def _timeline(self) -> Timeline:
        entries, marked = list(self._entries), sorted(self._markers)
        for tier, (origin, interval) in self._open_episodes.items():  # they last to the end
            end_s = self._places[tier.person.stream].end - origin
            entries.append((tier, origin, interval._replace(end_s=end_s)))
        zero = min([origin for _, origin, _ in entries] + [t for t, _ in marked], default=0.0)
        timeline = Timeline(markers=[(round(time - zero, 3), text) for time, text in marked])
        timeline.recording = Path(self._file).stem if self._file else None
        first_came = {tier: rank for rank, tier in enumerate(dict.fromkeys(x[0] for x in entries))}
        entries.sort(key=lambda entry: (first_came[entry[0]], entry[1] + entry[2].start_s))
        for tier, origin, interval in entries:
            start_s, end_s = (round(origin - zero + time_s, 3) for time_s in interval[:2])
            if earlier := timeline.tiers.get(tier):
                start_s = max(start_s, earlier[-1].end_s)  # a window keeps what is new in it
            if start_s < end_s:
                placed = interval._replace(start_s=start_s, end_s=end_s)
                timeline.tiers.setdefault(tier, []).append(placed)
        return timeline


def _scored_interval(scored: Scored) -> TierInterval:
    probabilities, values = scored.probabilities or {}, scored.values or {}
    text = scored.label or scored.state
    if text == scored.state == "ok":  # a model of numbers alone
        text = ", ".join(f"{name} {value:z.2f}" for name, value in values.items())
    return TierInterval(scored.start_s, scored.end_s, text, probabilities, values, scored.reason)
