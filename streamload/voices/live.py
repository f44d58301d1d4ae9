"""Who is speaking in a live stream, from its past alone and the same for any chunking."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, groupby

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Frames, no_frames
from streamload.voices import MOST_HELD_FRAMES, MOST_VOICES
from streamload.voices.beam import Beam
from streamload.voices.clustering import log_likelihoods, merged, starts
from streamload.voices.naming import NOBODY, REACH
from streamload.voices.prints import PIECE_FRAMES, Labels, Means, Prints, voice_prints
from streamload.voices.roster import ALLOWANCE, Roster

STEP_PIECES = 2  # a hop of the predictions, which so wait for nothing while one person goes on
STEP_FRAMES = STEP_PIECES * PIECE_FRAMES
HELD_PIECES = MOST_HELD_FRAMES // PIECE_FRAMES
OPEN_PIECES = 24  # the newest, whose labels a new beam reconsiders
LIVE_NAMED_AT = 2.0  # more than in a file, as a stranger may not have been noticed yet
KEPT_PIECES = 160  # of each voice
# All that is kept is clustered afresh, which mends mistakes, when this much has been added.
REVIEW_SHARE, LEAST_REVIEW_PIECES = 0.25, 60
ALLOWANCE_PIECES = 300  # the allowance for an expected voice halves once this much has been heard


class LiveVoices:
    """The recent prints of each voice of a stream, and what each is called.

    Until the count is reached, the beam has one voice to spare. It always finds some use for it, so
    the closest two voices count as one until the judge finds that all are different people.
    """

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self.prints = voice_prints(no_frames())
        self.labels: Labels = np.empty(0, np.intp)  # each print's voice
        self.means = Means.of([])
        self._restart(len(roster.names) if roster.is_closed else 1)
        if roster.is_closed:
            self._beam.expect(roster.enrolled)
        self._unreviewed = 0
        self._names = self.labels  # of the newest prints
        # Labels change with each step's account of the past, but a person's number lasts.
        self._numbers = self.labels  # of each print, fixed once the print can wait no longer
        self._ids: dict[int, str] = {}  # by number; given when first needed

    def add(self, new: Prints) -> None:
        self.prints = Prints.joined((self.prints, new))
        self._beam.follow(self.prints)
        self.labels = self._beam.labels
        self._unreviewed += len(new)
        if self._unreviewed >= max(LEAST_REVIEW_PIECES, REVIEW_SHARE * len(self.prints)):
            self._review()
        elif self.labels.max() == self._voices:
            self._judge_spare()
        self._number()
        self.means = self.prints.means(self.labels)
        self._names = self._roster.recognise(*self.newest(), self.means, LIVE_NAMED_AT)

    def newest(self) -> tuple[Prints, Labels]:
        """The prints that may not be released yet, after what their names rest on."""
        first = -REACH - HELD_PIECES - STEP_PIECES
        return self.prints[first:], self.labels[first:]

    def name(self, index: int) -> str | None:
        """Of a print's speaker. None for a stranger who has no id yet."""
        name = self._names[index - len(self.prints)]
        return self._ids.get(self._numbers[index]) if name == NOBODY else self._roster.names[name]

    def give_id(self, index: int) -> str:
        self._ids[self._numbers[index]] = name = next(self._roster.free_ids(self._ids.values()))
        return name

    def are_clear(self, first: int) -> NDArray[np.bool]:
        """For each print from `first` on, whether it points to its voice even taken alone."""
        scores = log_likelihoods(self.prints[first:], self.means)
        return scores.argmax(axis=1) == self.labels[first:]

    def _judge_spare(self) -> None:
        """An expected voice gets the benefit of the doubt, but is judged again at each step."""
        if not self._roster.are_apart(self.prints, self.labels, self._allowance()):
            self.labels = merged(self.prints, self.labels)
        elif self._roster.are_apart(self.prints, self.labels):
            self._restart(self._voices + 1)

    def _review(self) -> None:
        """Forget each voice's older prints, and cluster the rest afresh."""
        recent = (np.flatnonzero(self.labels == n)[-KEPT_PIECES:] for n in np.unique(self.labels))
        kept = np.sort(np.concatenate(list(recent)))
        self.prints = self.prints[kept]
        self._numbers = self._numbers[kept[kept < len(self._numbers)]]
        tried = self.labels[kept], next(starts(self.prints, self._roster.count or 1))
        self.labels = self._roster.best(self.prints, tried, self._allowance())
        self._restart(self.labels.max() + self._roster.are_apart(self.prints, self.labels))
        self._unreviewed = 0

    def _restart(self, voices: int) -> None:
        """With so many voices that are sure."""
        self._voices = voices
        most = min(voices + 1, self._roster.count or MOST_VOICES)
        self._beam = Beam(self.prints, self.labels[:-OPEN_PIECES], most)

    def _number(self) -> None:
        """Each voice takes the number under which most of its prints were released."""
        released = self._numbers[: max(0, len(self.labels) - HELD_PIECES)]
        numbers: dict[int, int] = {}
        shared = Counter(zip(self.labels.tolist(), released.tolist(), strict=False))
        for (voice, number), _ in shared.most_common():
            if number not in numbers.values():
                numbers.setdefault(voice, number)
        free = (number for number in count() if number not in numbers.values())
        by_voice = np.array(
            [numbers[n] if n in numbers else next(free) for n in range(self.labels.max() + 1)]
        )
        self._numbers = np.concatenate((released, by_voice[self.labels[len(released) :]]))

    def _allowance(self) -> float:
        return ALLOWANCE / (1 + len(self.prints) / ALLOWANCE_PIECES)


class Tracker:
    """Passes frames on with their speaker, who is None until someone has spoken.

    Speech that may be the start of someone else's turn waits for more evidence.
    """

    def __init__(self, roster: Roster) -> None:
        self._voices = LiveVoices(roster)
        self._held = no_frames()
        self._released = self._printed = 0  # in pieces
        self._to_hop = 0  # frames
        self._speaker: str | None = None

    def push(self, frames: Frames) -> Iterator[tuple[str | None, Frames]]:
        if self._to_hop:
            lead, frames = np.split(frames, [self._to_hop])
            self._to_hop -= len(lead)
            yield self._speaker, lead
        self._held = np.concatenate((self._held, frames))
        while len(step := self._unprinted()[:STEP_FRAMES]) == STEP_FRAMES:
            if len(new := voice_prints(step, self._printed)):
                self._voices.add(new)
            self._printed += STEP_PIECES
            yield from self._release(self._first_in_doubt())

    def flush(self) -> Iterator[tuple[str | None, Frames]]:
        """Release all that is held. The voices are remembered."""
        yield from self._release(self._printed)
        rest, self._held = self._held, no_frames()
        self._to_hop = (self._to_hop - len(rest)) % STEP_FRAMES
        yield self._speaker, rest

    def skip_to(self, frame: int) -> None:
        """After a flush. Steps keep to the stream's hops."""
        self._to_hop = -frame % STEP_FRAMES
        self._released = self._printed = self._printed + STEP_PIECES  # which reads as a pause

    def _unprinted(self) -> Frames:
        return self._held[(self._printed - self._released) * PIECE_FRAMES :]

    def _first_in_doubt(self) -> int:
        """The piece after the last that is clearly the present speaker's."""
        places = self._voices.prints.places
        oldest = max(self._released, self._printed - HELD_PIECES)
        first = int(np.searchsorted(places, oldest))
        if first < len(places):
            for index, is_clear in enumerate(self._voices.are_clear(first), first):
                if is_clear and self._speaker and self._voices.name(index) == self._speaker:
                    first = index + 1
        return int(places[first]) if first < len(places) else self._printed

    def _release(self, stop: int) -> Iterator[tuple[str | None, Frames]]:
        """Silence stays with whoever spoke last."""
        places = self._voices.prints.places
        indices = {places[n]: n for n in range(*np.searchsorted(places, [self._released, stop]))}
        speakers = []
        for piece in range(self._released, stop):
            if (index := indices.get(piece)) is not None:
                self._speaker = self._voices.name(index) or self._voices.give_id(index)
            speakers.append(self._speaker)
        for speaker, pieces in groupby(speakers):
            size = len(list(pieces))
            frames, self._held = np.split(self._held, [size * PIECE_FRAMES])
            self._released += size
            yield speaker, frames
