"""Who speaks when in a whole recording, at the same cost for each minute however long it is."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Frames
from streamload.voices.clustering import likeliest, log_likelihoods
from streamload.voices.naming import NOBODY
from streamload.voices.prints import PIECE_FRAMES, Labels, Prints, voice_prints
from streamload.voices.roster import Roster

# The voices are found in at most an hour of speech, taken in minutes from all over the recording.
EXCERPT_PIECES, MOST_EXCERPTS = 240, 60
PATH_PIECES = 2400  # labelled at once
CHANGE_REACH = PIECE_FRAMES // 2


class Diariser:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._parts: list[Prints] = []
        self._pieces = 0

    def add(self, frames: Frames) -> None:
        """Take the next frames: whole pieces, but for the recording's last."""
        prints = voice_prints(frames, self._pieces)
        self._parts.append(replace(prints, rows=prints.rows.astype(np.float16)))
        self._pieces += len(frames) // PIECE_FRAMES

    def changes(self, is_spoken: NDArray[np.bool]) -> list[tuple[int, str]]:
        """Each frame at which someone takes over, from frame 0, and who it is."""
        if not any(map(len, self._parts)):
            return []
        prints, self._parts = Prints.joined(self._parts), []
        labels = speakers(prints, self._roster)
        names = dict(enumerate(self._roster.names))
        ids, found = self._roster.free_ids(), []
        for first in np.flatnonzero(np.diff(labels, prepend=-1)):
            name = names[labels[first]] = names.get(labels[first]) or next(ids)
            before, after = (int(prints.places[n]) * PIECE_FRAMES for n in (first - 1, first))
            found.append((_change(before + PIECE_FRAMES, after, is_spoken) if first else 0, name))
        return found


def speakers(prints: Prints, roster: Roster) -> Labels:
    """Each print's label. The enrolled have the lowest, in their order."""
    excerpts = np.arange(len(prints)) // EXCERPT_PIECES
    sample = prints[excerpts % (excerpts[-1] // MOST_EXCERPTS + 1) == 0]
    sample = replace(sample, rows=sample.rows.astype(np.float32))
    clusters = roster.cluster(sample)
    voices = sample.means(clusters)

    def labelled(at: int) -> Labels:
        part = prints[at : at + PATH_PIECES]
        if len(sample) == len(prints):
            own = clusters[at : at + PATH_PIECES]
        else:
            own = likeliest(part, log_likelihoods(part, voices))
        names = roster.recognise(part, own, voices)
        return np.where(names == NOBODY, own + len(roster.names), names)

    return np.concatenate([labelled(at) for at in range(0, len(prints), PATH_PIECES)])


def _change(stop: int, start: int, is_spoken: NDArray[np.bool]) -> int:
    """The middle of the longest silence around the end of one voice and the start of the next."""
    first = stop - CHANGE_REACH
    is_silent = ~is_spoken[first : start + CHANGE_REACH]
    silences = np.flatnonzero(np.diff(is_silent, prepend=False, append=False)).reshape(-1, 2)
    if not len(silences):
        return (stop + start) // 2
    return first + int(silences[np.diff(silences).argmax()].mean())
