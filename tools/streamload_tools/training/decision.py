"""Fitting when to say `uncertain`, and how far a baseline moves the scores."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices
from streamload.models.score import softmax
from streamload.models.stages import Decision, Novelty, Projection
from streamload_tools.logistic import logistic_regression
from streamload_tools.training.windows import Windows

RESTING_ODDS = 2.0  # real speech is at rest far more often than a balanced corpus is
BASELINE_CLIPS = 6  # about 15 s
DISTANCE_MARGIN = 1.3  # other rooms and languages are far off too, and should get a label
SPEECH_TAKEN_FOR_NOISE = 0.003
LEAST_NOISE_LOG_ODDS = -2.0  # the voices of strangers need room too


def fit_decision(clips: Windows, logits: Floats, resting: int | None, seed: int) -> Decision:
    """`logits` are out of fold, one row for each of `clips`."""
    thresholds, classes = fit_thresholds(clips.labels, logits, resting), logits.shape[1]
    if resting is None:
        return Decision(thresholds, np.zeros(classes, np.float32), np.zeros((), np.float32))
    at_rest = logits[clips.labels == resting].mean(axis=0)
    share = _enrolment_share(clips, logits, at_rest, resting, seed)
    return Decision(thresholds, at_rest, np.array(share, np.float32))


def fit_thresholds(labels: Indices, logits: Floats, resting: int | None) -> Floats:
    """Label the surest clips, as far down as that gains more than it costs. 1 means never."""
    probabilities = softmax(logits)
    best, classes = probabilities.argmax(axis=1), logits.shape[1]
    # Demand the same odds of every label, counting those of rest as higher than they look.
    favour = np.where(np.arange(classes) == resting, np.log(RESTING_ODDS), 0)
    confidence = probabilities.max(axis=1).clip(1e-6, 1 - 1e-6)
    log_odds = np.log(confidence / (1 - confidence)) + favour[best]
    order = np.argsort(-log_odds)
    # A right label gains 1. This cost breaks even halfway between chance and certainty.
    error_cost = (classes + 1) / (classes - 1)
    weights = 1 / np.bincount(labels)[labels]  # or guessing the commonest label would gain
    gains = np.cumsum((np.where(best == labels, 1, -error_cost) * weights / weights.mean())[order])
    gains -= np.sqrt(error_cost * np.arange(1, len(gains) + 1))  # a standard error, for luck
    last = int(gains.argmax())
    if gains[last] <= 1:
        return np.ones(classes, np.float32)
    least_log_odds = log_odds[order[last]]
    if last == len(order) - 1:  # no clip was too unsure, so even odds will do
        least_log_odds = min(least_log_odds, 0)
    return (1 / (1 + np.exp(favour - least_log_odds))).astype(np.float32)


def _enrolment_share(
    clips: Windows, logits: Floats, at_rest: Floats, resting: int, seed: int
) -> float:
    """Enrol each held-out speaker on a few resting clips, and see what suits their other clips."""
    offsets, is_scored = np.zeros_like(logits), np.zeros(len(clips), bool)
    for group in np.unique(clips.groups):
        own = clips.groups == group
        calm = own & (clips.labels == resting)
        baseline = clips.sample(calm, min(BASELINE_CLIPS, calm.sum() // 2), seed)
        if baseline.any():
            offsets[own] = at_rest - logits[baseline].mean(axis=0)
            is_scored |= own & ~baseline
    if not is_scored.any():
        return 0.0

    def loss(share: float) -> float:
        return _balanced_loss((logits + share * offsets)[is_scored], clips.labels[is_scored])

    return float(minimize_scalar(loss, bounds=(0, 1), method="bounded").x)


def _balanced_loss(logits: Floats, labels: Indices) -> float:
    logs = log_softmax(logits, axis=1)[np.arange(len(labels)), labels]
    return -float(np.average(logs, weights=1 / np.bincount(labels)[labels]))


def fit_novelty(projection: Projection, speech: Floats, noise: Floats | None) -> Novelty:
    """Both are rows of features. Without `noise`, only distance makes a sound strange."""
    standardised = projection.standardise(speech)
    farthest = np.quantile(np.square(standardised).mean(axis=1), 0.999)
    limit = np.array(DISTANCE_MARGIN * max(farthest, 1), np.float32)
    if noise is None:
        return Novelty(limit, np.zeros(speech.shape[1], np.float32), np.array(-10, np.float32))
    rows = np.concatenate((standardised, projection.standardise(noise)))
    is_noise = np.arange(len(rows)) >= len(speech)
    detector = logistic_regression(0.01).fit(rows, is_noise)
    # Whatever passes the speech gate is more like a voice than the noises learned here, so the
    # boundary lies as close to speech as it can without costing more than a sliver of it.
    edge = np.quantile(detector.decision_function(standardised), 1 - SPEECH_TAKEN_FOR_NOISE)
    bias = detector.intercept_[0] - max(edge, LEAST_NOISE_LOG_ODDS)
    return Novelty(limit, detector.coef_[0], bias)
