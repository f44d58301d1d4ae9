"""The people on one channel, as the user describes them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from streamload.errors import InputError
from streamload.frontend.frames import Frames
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.turns import Turn

if TYPE_CHECKING:
    from streamload.voices.roster import Roster


class Labeller(Protocol):
    """Passes on each of a stream's frames, in order but perhaps later, with its speaker."""

    def push(self, frames: Frames) -> Iterable[tuple[str | None, Frames]]: ...

    def flush(self) -> Iterable[tuple[str | None, Frames]]: ...

    def skip_to(self, frame: int) -> None: ...


@dataclass(frozen=True, eq=False)
class Voices:
    """A `count` of people, those `enrolled` and any strangers, or with neither any number."""

    count: int | None = None
    enrolled: tuple[Baseline, ...] = ()
    marked: Mapping[str, Sequence[Turn]] | None = None  # turns from elsewhere, by recording
    is_for_any: bool = False  # whether they are of one recording, and need not name it

    @cached_property
    def roster(self) -> "Roster":
        from streamload.voices.prints import voice_prints
        from streamload.voices.roster import Roster

        return Roster(self.count, {each.name: voice_prints(each.frames) for each in self.enrolled})

    def tracker(self) -> Labeller:
        from streamload.voices.live import Tracker

        return Tracker(self.roster)

    def baseline(self, speaker: str | None) -> Baseline | None:
        return next((each for each in self.enrolled if each.name == speaker), None)

    def marked_turns(self, recording: str) -> Sequence[Turn] | None:
        if self.marked is None:
            return None
        if self.is_for_any:
            return next(iter(self.marked.values()))
        self.check_marked([recording])
        return self.marked[recording]

    def check_marked(self, recordings: Collection[str]) -> None:
        """Refuse a batch in which one recording would get another's turns, or none."""
        if self.marked is None or (self.is_for_any and len(set(recordings)) == 1):
            return
        for name in recordings:
            if name not in self.marked:
                raise InputError(
                    f"--turns has no turns for {name}: each recording needs its own, under its "
                    "name or in a file of its own, as in --turns 'marks/{name}.TextGrid'"
                )
