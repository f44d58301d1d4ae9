"""Which prints are one person's: start with too many voices, and merge until the rest differ."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats
from streamload.voices import MOST_VOICES
from streamload.voices.prints import (
    BY_ENCODER,
    BY_SPECTRUM,
    IDENTITY,
    LOG_PITCH,
    VOICE,
    Labels,
    Prints,
    unit,
)

EVIDENCE = 0.3  # neighbouring pieces are far from independent, so each counts for less
CHANGE_COST, CHANGE_COST_AT_PAUSE = 4.0, 1.6  # in log-likelihood
ROUNDS = 3
SEED_PIECES, MOST_SEEDS = 4, 500
FIRST_VOICES, PIECES_A_FURTHER_VOICE = 7, 600
SPARE_VOICES = 3  # beyond a count that is given

# Logistic weights of `pair_cues`, fitted to the counts of development conversations whose speakers
# the projection had not seen.
CUE_WEIGHTS = np.array([3.7, 2.7, 2.4, -4.2, -11.4, -4.7])
CUE_BIAS = -34.8


def merges(prints: Prints, at_least: int = 1) -> Iterator[Labels]:
    """Ever fewer voices, down to one. The first has `at_least` of them if the speech allows."""
    usual = min(FIRST_VOICES + len(prints) // PIECES_A_FURTHER_VOICE, MOST_VOICES)
    seeds = np.arange(len(prints)) // SEED_PIECES
    is_seed = seeds % (seeds[-1] // MOST_SEEDS + 1) == 0
    sample, seeds = prints[is_seed], renumbered(seeds[is_seed])
    groups = _ward(*sample.means(seeds), max(usual, at_least + SPARE_VOICES))
    labels = likeliest(prints, log_likelihoods(prints, sample.means(groups[seeds])[0]))
    while True:
        yield (labels := _settled(prints, renumbered(labels), at_least))
        if not labels.any():
            return
        labels = _ward(*prints.means(labels), labels.max())[labels]


def likeliest(prints: Prints, scores: Floats) -> Labels:
    """The Viterbi path through (pieces, voices) of scores, where each change of voice costs."""
    is_at_pause = prints.is_at_pause | (np.diff(prints.places, prepend=0) > 1)
    costs = np.where(is_at_pause, CHANGE_COST_AT_PAUSE, CHANGE_COST).tolist()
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


def log_likelihoods(prints: Prints, means: Floats) -> Floats:
    """(pieces, voices), but for a constant of each piece."""
    centres = means[:, VOICE]
    fits = prints.rows[:, VOICE] @ centres.T - np.square(centres).sum(axis=1) / 2
    return EVIDENCE * prints.weights[:, None] * fits


def odds_of_two(prints: Prints, labels: Labels, pairs: NDArray[np.intp]) -> Floats:
    """For (2, pairs) of labels, the log-odds that they are two people and not one."""
    return pair_cues(prints, labels, pairs) @ CUE_WEIGHTS + CUE_BIAS


def pair_cues(prints: Prints, labels: Labels, pairs: NDArray[np.intp]) -> Floats:
    """Two people lie far apart, with a clear gap between them and enough speech to show it.

    A difference in pitch counts against: someone who raises their voice also changes its sound.
    """
    means, totals = prints.means(labels)
    apart = means[pairs[0]] - means[pairs[1]]
    squares = np.square(apart) + 1e-9
    line = apart[:, VOICE] / np.sqrt(squares[:, VOICE].sum(axis=1, keepdims=True))
    along = prints.rows[:, VOICE] @ line.T - (means[:, VOICE] @ line.T)[labels]
    shares = (labels[:, None, None] == pairs).any(axis=1) * np.square(prints.weights)[:, None]
    identities = unit(means[:, IDENTITY])
    logged = (
        np.square(identities[pairs[0]] - identities[pairs[1]]).sum(axis=1) + 1e-9,
        squares[:, BY_ENCODER].sum(axis=1),
        squares[:, BY_SPECTRUM].sum(axis=1),
        (shares * np.square(along)).sum(axis=0) / shares.sum(axis=0) + 0.1,
        (1 / totals[pairs]).sum(axis=0) + 0.05,  # beyond 20 s, more speech adds little
    )
    return np.column_stack((*np.log(logged), np.abs(apart[:, LOG_PITCH])))


def renumbered(labels: Labels) -> Labels:
    """From 0, with no number unused."""
    return np.unique(labels, return_inverse=True)[1]


def _settled(prints: Prints, labels: Labels, at_least: int) -> Labels:
    """Alternate between the voices' means and the path through them."""
    for _ in range(ROUNDS):
        moved = renumbered(likeliest(prints, log_likelihoods(prints, prints.means(labels)[0])))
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
        merged = (totals[a] + totals) * costs[a] + (totals[b] + totals) * costs[b]
        merged = (merged - totals * costs[a, b]) / (totals[a] + totals[b] + totals)
        costs[a] = costs[:, a] = merged
        costs[b] = costs[:, b] = np.inf
        totals[a] += totals[b]
        groups[groups == b] = a
    return renumbered(groups)
