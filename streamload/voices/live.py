"""Who is speaking in a live stream, from its past alone and the same for any chunking."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Frames, no_frames
from streamload.voices import MOST_HELD_FRAMES, MOST_VOICES
from streamload.voices.clustering import likeliest, log_likelihoods, renumbered
from streamload.voices.prints import PIECE_FRAMES, Labels, Prints, voice_prints
from streamload.voices.roster import Roster

STEP_PIECES = 2  # a hop of the predictions, which so wait for nothing while one person goes on
STEP_FRAMES = STEP_PIECES * PIECE_FRAMES
OPEN_PIECES = 12  # the newest, whose labels each step reconsiders
NEWCOMER_PIECES = (4, 8)  # the newest that are tried as a new voice
KEPT_PIECES = 160  # of each voice
# All that is kept is clustered afresh, which mends mistakes, when this much has been added.
REVIEW_SHARE, LEAST_REVIEW_PIECES = 0.25, 8
# With a count, a voice needs less evidence. The allowance halves once this much has been heard.
EXPECTED_ODDS, EXPECTED_PIECES = 13.0, 150


class _Voices:
    """The recent prints of each voice of a stream, and what each is called."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self.prints = voice_prints(no_frames())
        self._labels: Labels = np.empty(0, np.intp)  # each print's voice
        self._closest: Labels = np.empty(0, np.intp)  # and the enrolled person it is most like
        self._ids: list[str | None] = [None]  # by voice; given when first needed
        self._are_enrolled = np.zeros(1, bool)  # by voice
        self._unreviewed = 0

    def add(self, new: Prints) -> None:
        self.prints = Prints.joined((self.prints, new))
        self._follow()
        self._try_newcomer()
        self._closest = self._recognised()
        self._unreviewed += len(new)
        if self._unreviewed >= max(LEAST_REVIEW_PIECES, REVIEW_SHARE * len(self.prints)):
            self._review()
        self._are_enrolled = self._roster.are_enrolled(self.prints, self._labels)

    def name(self, index: int) -> str | None:
        """Of a print's speaker. None for a stranger who has no id yet."""
        voice = self._labels[index]
        if self._are_enrolled[voice]:
            return self._roster.names[self._closest[index]]
        return self._ids[voice]

    def give_id(self, index: int) -> str:
        self._ids[self._labels[index]] = name = next(self._roster.free_ids(self._ids))
        return name

    def are_clear(self, first: int) -> NDArray[np.bool]:
        """For each print from `first` on, whether it points to its voice even taken alone."""
        scores = log_likelihoods(self.prints[first:], self.prints.means(self._labels)[0])
        return scores.argmax(axis=1) == self._labels[first:]

    def _follow(self) -> None:
        """Label the newest prints by the voices known so far."""
        known = len(self._labels)
        if len(self._ids) == 1:
            self._labels = np.zeros(len(self.prints), np.intp)
            return
        fixed = max(0, known - OPEN_PIECES)
        newest = self.prints[fixed:]
        scores = log_likelihoods(newest, self.prints[:known].means(self._labels)[0])
        scores[0, self._labels[fixed]] += 1e3  # the path goes on from what is fixed
        labels = np.concatenate((self._labels[:fixed], likeliest(newest, scores)))
        self._ids = [self._ids[voice] for voice in np.unique(labels)]
        self._labels = renumbered(labels)

    def _recognised(self) -> Labels:
        if len(self._roster.names) < 2:
            return np.zeros(len(self.prints), np.intp)
        fixed = max(0, len(self._closest) - OPEN_PIECES)
        lead = min(fixed, OPEN_PIECES)  # context for the path
        newest = self._roster.closest(
            self.prints[fixed - lead :], self.prints[:fixed], self._closest[:fixed]
        )
        return np.concatenate((self._closest[:fixed], newest[lead:]))

    def _try_newcomer(self) -> None:
        voices = len(self._ids)
        if voices >= (self._roster.count or MOST_VOICES):
            return
        pairs = np.array([range(voices), [voices] * voices])
        for size in NEWCOMER_PIECES:
            labels = self._labels.copy()
            labels[-size:] = voices
            if not np.bincount(labels).all():
                return
            if self._roster.odds(self.prints, labels, pairs).min() > self._least_odds():
                self._labels = labels
                self._ids.append(None)
                self._follow()
                return

    def _review(self) -> None:
        """Each new cluster takes over the id of the old one with which it shares most."""
        recent = [np.flatnonzero(self._labels == n)[-KEPT_PIECES:] for n in range(len(self._ids))]
        kept = np.sort(np.concatenate(recent))
        self.prints, self._closest = self.prints[kept], self._closest[kept]
        before = self._labels[kept]
        self._labels = self._roster.cluster(self.prints, self._least_odds())
        ids: list[str | None] = [None] * (self._labels.max() + 1)
        shared = Counter(zip(before.tolist(), self._labels.tolist(), strict=True))
        for (old, new), _ in shared.most_common():
            if ids[new] is None and self._ids[old] not in ids:
                ids[new] = self._ids[old]
        self._ids, self._unreviewed = ids, 0

    def _least_odds(self) -> float:
        if not self._roster.count:
            return 0.0
        return -EXPECTED_ODDS / (1 + len(self.prints) / EXPECTED_PIECES)


class Tracker:
    """Passes frames on with their speaker, who is None until someone has spoken.

    Speech that may be the start of someone else's turn waits for more evidence.
    """

    def __init__(self, roster: Roster) -> None:
        self._voices = _Voices(roster)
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
        oldest = max(self._released, self._printed - MOST_HELD_FRAMES // PIECE_FRAMES)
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
