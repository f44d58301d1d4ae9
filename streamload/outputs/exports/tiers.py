"""Messages laid along one time axis, for the formats that annotate or draw a recording."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from streamload import atomic
from streamload.messages import Marker, Message, Result, Scored
from streamload.outputs.exports.files import free_path

JUMP_S = 1.0  # a stream whose clock falls this far behind was paused


class TierInterval(NamedTuple):
    start_s: float
    end_s: float
    text: str  # the label, or else the state
    probabilities: dict[str, float]


class Tier(NamedTuple):
    stream: str
    task: str
    type: str


@dataclass
class Timeline:
    """Each tier's intervals are in order and never overlap."""

    tiers: dict[Tier, list[TierInterval]] = field(default_factory=dict)
    markers: list[tuple[float, str]] = field(default_factory=list)

    @property
    def end_s(self) -> float:
        ends = [intervals[-1].end_s for intervals in self.tiers.values()]
        return max(ends + [time_s for time_s, _ in self.markers], default=0.0)

    def names(self) -> dict[Tier, str]:
        """A tier is named for its stream only if there are several."""
        first = int(len({tier.stream for tier in self.tiers}) == 1)
        return {tier: " ".join(tier[first:]) for tier in self.tiers}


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
        self._places: dict[str, _Place] = {}
        self._scored: list[tuple[Tier, float, TierInterval]] = []
        self._markers: dict[tuple[float, str], None] = {}

    def add(self, message: Message | Result, file: str | None = None) -> None:
        if isinstance(message, Marker):
            self._markers[message.time, message.text] = None  # each stream may carry a copy
        elif isinstance(message, Scored):
            text, probabilities = message.label or message.state, message.probabilities or {}
            interval = TierInterval(message.start_s, message.end_s, text, probabilities)
            tier = Tier(message.stream, message.task, message.type)
            self._scored.append((tier, self._origin(message), interval))

    def _origin(self, message: Scored) -> float:
        """The Unix time of its stream's 0 s."""
        origin = 0.0 if isinstance(message, Result) else message.time - message.end_s
        known = self._places.setdefault(message.stream, _Place(message.run, origin, origin))
        if message.run != known.run:  # piped sound outruns the clock: the last run may reach here
            known.run, known.origin = message.run, max(origin, known.end - message.start_s)
        elif origin > known.origin + JUMP_S:
            known.origin = origin
        known.end = max(known.end, known.origin + message.end_s)
        return known.origin

    def close(self) -> None:
        atomic.write(free_path(self._path, self._replace), self._render(self._timeline()))

    def _timeline(self) -> Timeline:
        marked = sorted(self._markers)
        zero = min([origin for _, origin, _ in self._scored] + [t for t, _ in marked], default=0.0)
        timeline = Timeline(markers=[(round(time - zero, 3), text) for time, text in marked])
        for tier, origin, (start_s, end_s, text, probabilities) in self._scored:
            start_s, end_s = round(origin - zero + start_s, 3), round(origin - zero + end_s, 3)
            if earlier := timeline.tiers.get(tier):
                start_s = max(start_s, earlier[-1].end_s)  # a window keeps what is new in it
            if start_s < end_s:
                interval = TierInterval(start_s, end_s, text, probabilities)
                timeline.tiers.setdefault(tier, []).append(interval)
        return timeline
