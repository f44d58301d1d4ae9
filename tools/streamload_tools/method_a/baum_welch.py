"""Baum-Welch for many GMM-HMMs at once.

Sequences are arrays (models, features, frames, sequences): each model has its own features, and
all sequences have one length, so a step of the recursion is one call for the whole batch.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats
from streamload.models.method_a.hmm import (
    GAUSSIANS,
    HIDDEN,
    RAREST_TRANSITION,
    Hmms,
    densities,
    terms,
)

VARIANCE_FLOOR = 0.02  # features are standardised
PRIOR_FRAMES = 16.0  # the weight of the prior model in every Gaussian and every row of transitions
SETTLED = 2e-3  # gain in log-likelihood a frame below which training stops
SLAB_DENSITIES = 1_000_000  # at once: more would leave the processor's cache


class Counts(NamedTuple):
    """Expected counts, for each model."""

    start: Floats
    transitions: Floats
    moments: Floats  # (models, HIDDEN * GAUSSIANS, terms)
    log_likelihood: Floats


def initial(sequences: Floats, phase: float = 0.5) -> Hmms:
    """Sticky states that lie along the data's main axis, with Gaussians on evenly spaced frames.

    `phase`, from 0 to 1, says where in its share of the frames each Gaussian starts.
    """
    models, width = sequences.shape[:2]
    frames = sequences.reshape(models, width, -1)
    main_axis = np.linalg.eigh(frames @ frames.mT).eigenvectors[:, None, :, -1]
    order = (main_axis @ frames).argsort(axis=-1)
    quantiles = (np.arange(HIDDEN * GAUSSIANS) + phase) / (HIDDEN * GAUSSIANS)
    drawn = order[..., (quantiles * order.shape[-1]).astype(int)]
    means = np.take_along_axis(frames, drawn, axis=-1).mT.reshape(models, HIDDEN, GAUSSIANS, width)
    sticky = 0.75 * np.eye(HIDDEN, dtype=np.float32) + 0.25 / HIDDEN
    return Hmms(
        start=np.full((models, HIDDEN), 1 / HIDDEN, np.float32),
        transitions=np.tile(sticky, (models, 1, 1)),
        weights=np.full((models, HIDDEN, GAUSSIANS), 1 / GAUSSIANS, np.float32),
        means=means,
        variances=np.full_like(means, min(1, 0.1 * width)),
    )


def fit(hmms: Hmms, sequences: Floats, prior: Hmms, iterations: int) -> Hmms:
    """Improve `hmms`. Whatever the data never visit stays as it is in `prior`."""
    slabs = list(_slabs(sequences))
    reached = np.full(len(sequences), -np.inf)
    for _ in range(iterations):
        parts = [_expect(hmms, slab) for slab in slabs]
        counts = Counts(*(np.sum(part, axis=0) for part in zip(*parts, strict=True)))
        hmms = _maximise(counts, prior)
        if (counts.log_likelihood - reached).max() < SETTLED * sequences[0, 0].size:
            break
        reached = counts.log_likelihood
    return hmms


def log_likelihoods(hmms: Hmms, sequences: Floats) -> Floats:
    """(models, classes, sequences), for `hmms` of shape (models, classes)."""
    found, coefficients = [], hmms.coefficients()
    for slab in _slabs(sequences, copies=hmms.start.shape[1]):
        _, emissions, best = _emit(coefficients, slab[:, None])
        _, scales = _forward(hmms, emissions)
        found.append(best + np.log(scales).sum(axis=(0, -2)))
    return np.concatenate(found, axis=-1)


def _slabs(sequences: Floats, copies: int = 1) -> Iterator[Floats]:
    """The terms of a few sequences at a time: (models, terms, frames, sequences)."""
    models, width, length, count = sequences.shape
    step = max(32, SLAB_DENSITIES // (models * copies * HIDDEN * GAUSSIANS * length))
    for first in range(0, count, step):
        flat = sequences[..., first : first + step].reshape(models, width, -1)
        yield terms(flat).reshape(models, 1 + 2 * width, length, -1)


def _emit(coefficients: Floats, slab: Floats) -> tuple[Floats, Floats, Floats]:
    """Each Gaussian's density, each state's with time first, and each sequence's log scale."""
    mixtures, best = densities(coefficients @ slab.reshape(*slab.shape[:-2], -1))
    mixtures = mixtures.reshape(*mixtures.shape[:-1], *slab.shape[-2:])
    emissions = np.ascontiguousarray(np.moveaxis(mixtures.sum(axis=-3), -2, 0))
    return mixtures, emissions, best.reshape(*best.shape[:-1], *slab.shape[-2:]).sum(axis=-2)


def _forward(hmms: Hmms, emissions: Floats) -> tuple[Floats, Floats]:
    """Filtered beliefs (frames, ..., HIDDEN, sequences), and what each was divided by."""
    beliefs, scales = np.empty_like(emissions), np.empty_like(emissions[..., :1, :])
    expected, onward = hmms.start[..., None], np.ascontiguousarray(hmms.transitions.mT)
    for emission, belief, scale in zip(emissions, beliefs, scales, strict=True):
        np.multiply(expected, emission, out=belief)
        belief /= np.add.reduce(belief, axis=-2, keepdims=True, out=scale)
        expected = onward @ belief
    return beliefs, scales


def _expect(hmms: Hmms, slab: Floats) -> Counts:
    mixtures, emissions, best = _emit(hmms.coefficients(), slab)
    beliefs, scales = _forward(hmms, emissions)
    future, arriving = np.ones_like(beliefs), emissions / scales
    for frame in range(len(beliefs) - 1, 0, -1):
        arriving[frame] *= future[frame]
        np.matmul(hmms.transitions, arriving[frame], out=future[frame - 1])
    occupancy = beliefs * future
    mixtures *= np.moveaxis(occupancy / emissions, 0, -2)[:, :, None]
    portions = mixtures.reshape(len(slab), HIDDEN * GAUSSIANS, -1)
    return Counts(
        start=occupancy[0].sum(axis=-1),
        transitions=hmms.transitions * (beliefs[:-1] @ arriving[1:].mT).sum(axis=0),
        moments=portions @ slab.reshape(*slab.shape[:2], -1).mT,
        log_likelihood=best.sum(axis=-1) + np.log(scales).sum(axis=(0, 2, 3)),
    )


def _maximise(counts: Counts, prior: Hmms) -> Hmms:
    moments = counts.moments.reshape(*prior.weights.shape, -1)
    frames, sums, squares = np.split(moments, [1, 1 + prior.means.shape[-1]], axis=-1)
    frames = frames + PRIOR_FRAMES
    means: NDArray = (sums + PRIOR_FRAMES * prior.means) / frames
    squares = (squares + PRIOR_FRAMES * (prior.variances + prior.means**2)) / frames
    return Hmms(
        start=shares(counts.start + PRIOR_FRAMES * prior.start),
        transitions=shares(counts.transitions + PRIOR_FRAMES * prior.transitions),
        weights=shares(frames[..., 0]),
        means=means,
        variances=np.maximum(squares - means**2, VARIANCE_FLOOR),
    )


def shares(counts: Floats) -> Floats:
    """Counts as probabilities, none of them too rare for the scorer."""
    counts = counts + 10 * RAREST_TRANSITION * counts.sum(axis=-1, keepdims=True)
    return counts / counts.sum(axis=-1, keepdims=True)
