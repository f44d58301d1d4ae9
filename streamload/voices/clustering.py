"""Which prints are one person's: start with too many voices, and merge until the rest differ."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats
from streamload.voices import MOST_VOICES
from streamload.voices.odds import compared
from streamload.voices.prints import VOICE, Labels, Means, Prints

EVIDENCE = 0.22  # neighbouring pieces are far from independent, so each counts for less
CHANGE_COST, CHANGE_COST_AT_PAUSE = 4.0, 1.6  # in log-likelihood
ROUNDS = 3
# Merging never undoes a mistake, so it is tried from several starts: pieces a seed, and voices.
STARTS = ((4, 7), (7, 5), (3, 9), (5, 6))
MOST_SEEDS, PIECES_A_FURTHER_VOICE = 500, 600
SPARE_VOICES = 3  # beyond a count that is given
SIZE_POWER = 0.7  # how much the voices' sizes count in a merge; in Ward's method it is 1
LAG = 2  # pieces this far apart share a mood but no sound


def starts(prints: Prints, at_least: int = 1) -> Iterator[Labels]:
    """Ways to begin, each with too many voices: over `at_least`, if the speech allows."""
    for seed_pieces, voices in STARTS:
        usual = min(voices + len(prints) // PIECES_A_FURTHER_VOICE, MOST_VOICES)
        seeds = np.arange(len(prints)) // seed_pieces
        is_seed = seeds % (seeds[-1] // MOST_SEEDS + 1) == 0
        sample, seeds = prints[is_seed], renumbered(seeds[is_seed])
        groups = _ward(*sample.means(seeds), max(usual, at_least + SPARE_VOICES))
        yield renumbered(likeliest(prints, log_likelihoods(prints, sample.means(groups[seeds]))))


def merges(prints: Prints, labels: Labels, at_least: int = 1) -> Iterator[Labels]:
    """Ever fewer voices, down to one."""
    while (labels := _settled(prints, labels, at_least)).any():
        yield labels
        labels = merged(prints, labels)
    yield labels


def merged(prints: Prints, labels: Labels) -> Labels:
    """With the closest two voices as one. The less a voice has said, the closer it counts."""
    (rows, totals), pairs = prints.means(labels), all_pairs(labels)
    distances = np.square(rows[pairs[0], VOICE] - rows[pairs[1], VOICE]).sum(axis=1)
    kept, gone = pairs[:, (distances / (1 / totals[pairs]).sum(axis=0) ** SIZE_POWER).argmin()]
    return np.where(labels == gone, kept, labels - (labels > gone))


def all_pairs(labels: Labels) -> NDArray[np.intp]:
    """(2, pairs)."""
    return np.array(list(combinations(range(labels.max() + 1), 2))).T


def fit(prints: Prints, labels: Labels) -> float:
    """The log-likelihood of the labels, to compare with others of as many voices."""
    own = log_likelihoods(prints, prints.means(labels))[np.arange(len(labels)), labels]
    return own.sum() - change_costs(prints)[1:] @ (np.diff(labels) != 0)


def change_costs(prints: Prints) -> Floats:
    """What it costs for each print's voice not to be that of the print before."""
    is_at_pause = prints.is_at_pause | (np.diff(prints.places, prepend=0) > 1)
    return np.where(is_at_pause, CHANGE_COST_AT_PAUSE, CHANGE_COST)


def likeliest(prints: Prints, scores: Floats) -> Labels:
    """The Viterbi path through (pieces, voices) of scores, where each change of voice costs."""
    costs = change_costs(prints).tolist()
    # Plain lists: with a handful of voices, they are several times faster than arrays.
    totals, floors = scores.tolist(), [0.0]
    for step in range(1, len(totals)):
        floors.append(floor := max(totals[step - 1]) - costs[step])
        totals[step] = [
            own + (before if before > floor else floor)
            for own, before in zip(totals[step], totals[step - 1], strict=True)
        ]
    path, floor, voice = [], np.inf, 0
    for own, earlier_floor in zip(reversed(totals), reversed(floors), strict=True):
        if own[voice] < floor:
            voice = own.index(max(own))
        path.append(voice)
        floor = earlier_floor
    return np.array(path[::-1])


def log_likelihoods(prints: Prints, voices: Means) -> Floats:
    """(pieces, voices), but for a constant of each piece."""
    centres = voices.rows[:, VOICE]
    fits = prints.rows[:, VOICE] @ centres.T - np.square(centres).sum(axis=1) / 2
    return EVIDENCE * prints.weights[:, None] * fits


def pair_cues(prints: Prints, labels: Labels) -> Floats:
    """For all pairs of voices, how they compare, and how much each varies in itself.

    What varies from piece to piece is the words. What lasts is mood, which makes a gap mean less.
    """
    voices, pairs = prints.means(labels), all_pairs(labels)
    centres = voices.rows[:, VOICE]
    lines = centres[pairs[0]] - centres[pairs[1]]
    departures = (prints.rows[:, VOICE] - centres[labels]) * prints.weights[:, None]
    along = departures @ lines.T / np.sqrt(np.square(lines).sum(axis=1) + 1e-9)
    is_in = ((labels[:, None] == pairs[0]) | (labels[:, None] == pairs[1])).astype(np.float32)
    lasts = is_in[LAG:] * (labels[LAG:] == labels[:-LAG])[:, None]
    amounts = np.sort(voices.totals[pairs], axis=0)
    variations = (
        (is_in * np.square(along)).sum(axis=0),
        (lasts * along[LAG:] * along[:-LAG]).sum(axis=0),
        np.vecdot(departures[LAG:], departures[:-LAG]) @ lasts,
    )
    own = np.arcsinh(variations / (amounts.sum(axis=0) + 1))
    return np.column_stack((compared(voices, voices)[*pairs], *own, *np.log(amounts)))


def renumbered(labels: Labels) -> Labels:
    """From 0, with no number unused."""
    return np.unique(labels, return_inverse=True)[1]


def _settled(prints: Prints, labels: Labels, at_least: int) -> Labels:
    """Alternate between the voices' means and the path through them."""
    for _ in range(ROUNDS):
        moved = renumbered(likeliest(prints, log_likelihoods(prints, prints.means(labels))))
        if np.array_equal(moved, labels) or moved.max() + 1 < min(at_least, labels.max() + 1):
            break
        labels = moved
    return labels


def _ward(means: Floats, totals: Floats, count: int) -> Labels:
    """Group into `count`, always by the merge that adds least to the variance within groups."""
    centres, totals, groups = means[:, VOICE], totals.copy(), np.arange(len(totals))
    squares = np.square(centres).sum(axis=1)
    costs = (squares[:, None] + squares - 2 * centres @ centres.T) / (
        1 / totals[:, None] + 1 / totals
    )
    np.fill_diagonal(costs, np.inf)
    for _ in range(len(totals) - count):
        a, b = divmod(int(costs.argmin()), len(totals))
        # The Lance-Williams update, which keeps the infinite costs of merged groups.
        joint = (totals[a] + totals) * costs[a] + (totals[b] + totals) * costs[b]
        joint = (joint - totals * costs[a, b]) / (totals[a] + totals[b] + totals)
        costs[a] = costs[:, a] = joint
        costs[b] = costs[:, b] = np.inf
        totals[a] += totals[b]
        groups[groups == b] = a
    return renumbered(groups)
