"""A beam search for who said each print, which keeps several accounts of the past open.

A voice is the mean of its prints. One that has said little is known only roughly, so a print may
lie further from it. That lets a new voice compete with the old ones from its first print.
"""

import numpy as np

from streamload.frontend.frames import Floats
from streamload.voices import MOST_VOICES
from streamload.voices.clustering import EVIDENCE, change_costs, renumbered
from streamload.voices.prints import VOICE, Labels, Means, Prints

PATHS, CANDIDATES = 12, 36
# A voice starts as so many pieces of the stream's mean, and that as so many of the usual voice.
VOICE_PRIOR, STREAM_PRIOR = 3.0, 20.0
ENROLMENT_PRIOR = 20.0  # in pieces; more would trust a voice at rest too far
DIMENSIONS = 12.5  # the effective number of them in which one voice's prints scatter
# Paths that differ in only so many of their recent labels would crowd out real alternatives.
RECENT, ALIKE = 60, 3
IMPOSSIBLE = 1e6


class Beam:
    """It finds up to `most_voices`, including those of the first `prints`' `fixed` labels."""

    def __init__(self, prints: Prints, fixed: Labels, most_voices: int) -> None:
        self._voices, fixed = np.arange(most_voices), renumbered(fixed)
        shares = (fixed == self._voices[:, None]) * prints.weights[: len(fixed)]
        # Each path has a row, and the likeliest is first.
        self._sums = (shares @ prints.rows[: len(fixed), VOICE])[None]
        self._totals = shares.sum(axis=1)[None]
        self._paths, self._scores = fixed[None], np.zeros(1)
        self.follow(prints)

    @property
    def labels(self) -> Labels:
        """Of the likeliest path."""
        return renumbered(self._paths[0])

    def expect(self, enrolled: Means) -> None:
        """Before any print, add a path on which every voice sounds as it was enrolled.

        It wins if they were enrolled in this room, and soon drops out if not.
        """
        self._sums = np.vstack((self._sums, ENROLMENT_PRIOR * enrolled.rows[None, :, VOICE]))
        self._totals = np.vstack((self._totals, self._totals + ENROLMENT_PRIOR))
        self._paths, self._scores = self._paths.repeat(2, axis=0), self._scores.repeat(2)

    def follow(self, prints: Prints) -> None:
        """`prints` begin with all those that have labels already."""
        new = slice(self._paths.shape[1], None)
        rows, costs = prints.rows[new, VOICE], change_costs(prints)[new]
        for row, weight, cost in zip(rows, prints.weights[new], costs, strict=True):
            self._extend(row, weight, cost)

    def _extend(self, row: Floats, weight: float, change_cost: float) -> None:
        scores = self._scores[:, None] + self._log_likelihoods(row, weight)
        if self._paths.size:
            scores -= change_cost * (self._voices != self._paths[:, -1:])
        best = np.argsort(-scores, axis=None)[:CANDIDATES]
        best = best[scores.flat[best] > scores.max() - IMPOSSIBLE / 2]
        parents, voices = np.divmod(best, len(self._voices))
        paths = np.column_stack((self._paths[parents], voices))
        kept = _distinct(paths)[:PATHS]
        parents, voices, self._paths = parents[kept], voices[kept], paths[kept]
        self._scores = scores[parents, voices]
        self._sums, self._totals = self._sums[parents], self._totals[parents]
        self._sums[np.arange(len(kept)), voices] += weight * row
        self._totals[np.arange(len(kept)), voices] += weight

    def _log_likelihoods(self, row: Floats, weight: float) -> Floats:
        """(paths, voices). New voices come in the order of their numbers."""
        usual = self._sums[0].sum(axis=0) / (self._totals[0].sum() + STREAM_PRIOR)
        amounts = self._totals + VOICE_PRIOR
        gaps = (self._sums + VOICE_PRIOR * usual) / amounts[..., None] - row
        spreads = 1 / weight + 1 / amounts
        fits = EVIDENCE * np.vecdot(gaps, gaps) / spreads + DIMENSIONS * np.log(spreads)
        is_early = self._voices > np.count_nonzero(self._totals, axis=1, keepdims=True)
        return -fits / 2 - IMPOSSIBLE * is_early


def _distinct(paths: Labels) -> Labels:
    """The rows that are not like an earlier one. Like rows end in the same two labels."""
    # Only the places where some paths differ matter, and they are few.
    recent = paths[:, -RECENT:].T
    disputed = recent[(recent != recent[:, :1]).any(axis=1)]
    endings = recent[-1] * MOST_VOICES + recent[-2:][0]
    differences = (disputed[:, :, None] != disputed[:, None]).sum(axis=0, dtype=np.uint8)
    is_alike = (differences <= ALIKE) & (endings[:, None] == endings)
    return np.flatnonzero(is_alike.argmax(axis=1) == np.arange(len(paths)))
