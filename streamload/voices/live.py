"""Who is speaking in a live stream, from its past alone and the same for any chunking."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Frames, no_frames
from streamload.voices import MOST_HELD_FRAMES, MOST_VOICES
from streamload.voices.clustering import likeliest, log_likelihoods, pair_cues, renumbered, starts
from streamload.voices.naming import NOBODY, REACH
from streamload.voices.prints import PIECE_FRAMES, Labels, Means, Prints, voice_prints
from streamload.voices.roster import ALLOWANCE, Roster

STEP_PIECES = 2  # a hop of the predictions, which so wait for nothing while one person goes on
STEP_FRAMES = STEP_PIECES * PIECE_FRAMES
OPEN_PIECES = 12  # the newest, whose labels each step reconsiders
NEWCOMER_PIECES = 6  # the newest, which are tried as a new voice
# The log-odds from which two voices are two people. A newcomer needs more, as every step is a try.
APART_AT, NEWCOMER_AT = 0.6, 1.2
KEPT_PIECES = 160  # of each voice
# All that is kept is clustered afresh, which mends mistakes, when this much has been added.
REVIEW_SHARE, LEAST_REVIEW_PIECES = 0.25, 8
ALLOWANCE_PIECES = 300  # the allowance for an expected voice halves once this much has been heard


class LiveVoices:
    """The recent prints of each voice of a stream, and what each is called."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self.prints = voice_prints(no_frames())
        self.labels: Labels = np.empty(0, np.intp)  # each print's voice
        self._names: Labels = np.empty(0, np.intp)  # of the newest prints
        self._ids: list[str | None] = [None]  # by voice; given when first needed
        self.means = Means.of([])
        self._unreviewed = 0

    def add(self, new: Prints) -> None:
        self.prints = Prints.joined((self.prints, new))
        self._follow()
        self._try_newcomer()
        self._unreviewed += len(new)
        is_due = self._unreviewed >= max(LEAST_REVIEW_PIECES, REVIEW_SHARE * len(self.prints))
        if is_due or len(self._ids) > (self._roster.count or MOST_VOICES):
            self._review()
        self.means = self.prints.means(self.labels)
        self._names = self._roster.recognise(*self.newest(), self.means)

    def newest(self) -> tuple[Prints, Labels]:
        """The prints that may not be released yet, after what their names rest on."""
        first = -REACH - MOST_HELD_FRAMES // PIECE_FRAMES - STEP_PIECES
        return self.prints[first:], self.labels[first:]

    def name(self, index: int) -> str | None:
        """Of a print's speaker. None for a stranger who has no id yet."""
        name = self._names[index - len(self.prints)]
        return self._ids[self.labels[index]] if name == NOBODY else self._roster.names[name]

    def give_id(self, index: int) -> str:
        self._ids[self.labels[index]] = name = next(self._roster.free_ids(self._ids))
        return name

    def are_clear(self, first: int) -> NDArray[np.bool]:
        """For each print from `first` on, whether it points to its voice even taken alone."""
        scores = log_likelihoods(self.prints[first:], self.means)
        return scores.argmax(axis=1) == self.labels[first:]

    def _follow(self) -> None:
        """Label the newest prints by the voices known so far."""
        known = len(self.labels)
        if len(self._ids) == 1:
            self.labels = np.zeros(len(self.prints), np.intp)
            return
        fixed = max(0, known - OPEN_PIECES)
        newest = self.prints[fixed:]
        scores = log_likelihoods(newest, self.means)
        scores[0, self.labels[fixed]] += 1e3  # the path goes on from what is fixed
        labels = np.concatenate((self.labels[:fixed], likeliest(newest, scores)))
        self._ids = [self._ids[voice] for voice in np.unique(labels)]
        self.labels = renumbered(labels)

    def _try_newcomer(self) -> None:
        """One beyond the count shows that two of the others are one, so it brings a review."""
        voices = len(self._ids)
        if voices == self._roster.count and self._unreviewed < LEAST_REVIEW_PIECES:
            return
        labels = self.labels.copy()
        labels[-NEWCOMER_PIECES:] = voices
        if voices >= MOST_VOICES or not np.bincount(labels).all():
            return
        pairs = np.array([range(voices), [voices] * voices])
        odds = self._roster.judges.apart(pair_cues(self.prints, labels, pairs))
        allowance = self._allowance() if self._roster.expects(self.prints, labels) else 0
        if odds.min() + allowance > NEWCOMER_AT:
            self.labels, self.means = labels, self.prints.means(labels)
            self._ids.append(None)
            self._follow()

    def _review(self) -> None:
        """Each new cluster takes over the id of the old one with which it shares most."""
        recent = [np.flatnonzero(self.labels == n)[-KEPT_PIECES:] for n in range(len(self._ids))]
        kept = np.sort(np.concatenate(recent))
        self.prints, before = self.prints[kept], self.labels[kept]
        tried = before, next(starts(self.prints, self._roster.count or 1))
        self.labels = self._roster.best(self.prints, tried, APART_AT, self._allowance())
        ids: list[str | None] = [None] * (self.labels.max() + 1)
        shared = Counter(zip(before.tolist(), self.labels.tolist(), strict=True))
        for (old, new), _ in shared.most_common():
            if ids[new] is None and self._ids[old] not in ids:
                ids[new] = self._ids[old]
        self._ids, self._unreviewed = ids, 0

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
