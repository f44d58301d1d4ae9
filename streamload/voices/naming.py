"""Which speech is an enrolled person's. Each piece must earn its name, whatever its cluster.

Clustering can take two people for one, and a live stream notices a new voice late. So a name rests
on the speech just around a piece as well as on its whole voice.
"""

import numpy as np

from streamload.frontend.frames import Floats
from streamload.voices.clustering import likeliest
from streamload.voices.odds import Judge, compared
from streamload.voices.prints import Labels, Means, Prints

NOBODY = -1
SPANS = np.array([(-4, 1), (0, 5), (-16, 17)])  # of pieces, from each piece: behind, ahead, around
REACH = int(np.abs(SPANS).max())
NO_MATCH = -10.0
AMPLE_HEARD = 200  # pieces
PIECE_EVIDENCE = 2.0


def names_of(prints: Prints, odds: Floats, least_odds: float) -> Labels:
    """From (pieces, names) of log-odds, each piece's name, or NOBODY."""
    scores = np.column_stack((np.full(len(prints), least_odds), odds))
    return likeliest(prints, PIECE_EVIDENCE * prints.weights[:, None] * scores) + NOBODY


def name_cues(
    prints: Prints, labels: Labels, voices: Means, enrolled: Means, match: Judge
) -> Floats:
    """(pieces, names, cues): how well each span around a piece matches, and so does its voice.

    They are matched with the enrolment, with its best rival, and with the voice that is most like
    it, which shows how that person sounds in this room and mood.
    """
    by_voice = match(compared(voices, enrolled))
    best = by_voice.argmax(axis=0)
    spans = _spans(prints, labels)
    these = Means(*(np.concatenate((a, b[labels])) for a, b in zip(spans, voices, strict=True)))
    those = Means(*(np.concatenate((a, b[best])) for a, b in zip(enrolled, voices, strict=True)))
    odds = match(compared(these, those)).reshape(-1, len(prints), 2, len(best))
    own, anchored = odds[:, :, 0], odds[:, :, 1]
    is_self = np.eye(len(best), dtype=bool)
    rivals = np.where(is_self, NO_MATCH, own[:, :, None]).max(axis=-1)
    amounts = np.log(these.totals).reshape(-1, len(prints), 1)
    strangest, heard = by_voice.max(axis=1).min(), np.log(min(voices.totals.sum(), AMPLE_HEARD))
    others = by_voice.max(axis=0), strangest, heard, len(voices.totals) > 1, labels[:, None] == best
    return np.dstack(np.broadcast_arrays(*own, *anchored, *rivals, *amounts, *others))


def _spans(prints: Prints, labels: Labels) -> Means:
    """Each span of every piece, span by span. None reaches beyond its turn."""
    turns = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    first, stop = np.searchsorted(turns, turns), np.searchsorted(turns, turns, "right")
    edges = np.arange(len(prints)) + SPANS.T[:, :, None]
    starts, stops = np.clip(edges, first, stop).reshape(2, -1)
    sums = np.zeros((len(prints) + 1, prints.rows.shape[1] + 1), np.float32)
    sums[1:, :-1], sums[1:, -1] = prints.rows * prints.weights[:, None], prints.weights
    sums = sums.cumsum(axis=0)
    within = sums[stops] - sums[starts]
    return Means(within[:, :-1] / within[:, -1:], within[:, -1])
