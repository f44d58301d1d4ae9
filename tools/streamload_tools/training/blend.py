"""Fitting the blend on the members' out-of-fold probabilities."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices
from streamload.models.stages import Blend

# Ridge penalties, weighed against a loss summed over clips. A free matrix overfits a small corpus,
# so most of the blend is one weight a member, and the rest has to earn its place.
MEMBER_PENALTY = 20.0
MATRIX_PENALTY = 20_000.0
BIAS_PENALTY = 30.0
# Held-out speakers share their corpus's microphones, words and style of acting, and strangers do
# not. On a corpus that was left out whole, logits are too large by about this factor.
STRANGER_TEMPERATURE = 1.2
# A stranger's changes look smaller than those that were learned, so too many would pass for rest.
STRANGERS_REST_LOG_ODDS = -0.65


def fit_blend(
    members: Floats,
    labels: Indices,
    clips: int,
    *,
    for_strangers: bool,
    unchanged: int | None = None,
) -> Blend:
    """`members` is (windows, members, classes), from `clips` clips. Classes count equally.

    A blend `for_strangers` only weighs its members. Whatever else it could learn corrects how they
    lean on these corpora, and they lean otherwise on the next. If the members judge changes from a
    baseline, `unchanged` is the resting label.
    """
    count, classes = members.shape[1:]
    inputs = Blend.inputs(members).astype(np.float64)
    usual = inputs.mean(axis=0) * (not for_strangers)
    centred = inputs - usual
    sizes = np.bincount(labels, minlength=classes)
    weights = clips / np.count_nonzero(sizes) / sizes[labels, None]
    truth = np.eye(classes)[labels]
    parts = [count, count * classes * classes, classes]
    penalty = np.repeat([MEMBER_PENALTY, MATRIX_PENALTY, BIAS_PENALTY], parts)

    def unfold(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        trust, free, bias = np.split(parameters, np.cumsum(parts[:2]))
        return np.kron(trust[:, None], np.eye(classes)) + free.reshape(-1, classes), bias

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        matrix, bias = unfold(parameters)
        logs = log_softmax(centred @ matrix + bias, axis=1)
        errors = weights * (np.exp(logs) - truth)
        by_matrix = centred.T @ errors
        by_trust = np.einsum("mcc->m", by_matrix.reshape(count, classes, classes))
        gradient = np.concatenate((by_trust, by_matrix.ravel(), errors.sum(axis=0)))
        total = penalty @ parameters**2 / 2 - (weights * truth * logs).sum()
        return total / clips, (gradient + penalty * parameters) / clips

    bounds = [(0, None)] * count + [(0, 0) if for_strangers else (None, None)] * sum(parts[1:])
    best = minimize(loss, np.zeros(sum(parts)), jac=True, method="L-BFGS-B", bounds=bounds).x
    matrix, bias = unfold(best / STRANGER_TEMPERATURE if for_strangers else best)
    if for_strangers and unchanged is not None:
        bias[unchanged] += STRANGERS_REST_LOG_ODDS
    return Blend(matrix.astype(np.float32), (bias - usual @ matrix).astype(np.float32))


def blend_out_of_fold(
    fit: Callable[[Floats, Indices, int], Blend],
    members: Floats,
    labels: Indices,
    clips: int,
    folds: Indices,
) -> Floats:
    """Each window's logits, from a blend fitted on the other folds, if there are any."""
    if len(set(folds)) == 1:
        return fit(members, labels, clips).logits(members)
    logits = np.zeros(members.shape[::2], np.float32)
    for fold in np.unique(folds):
        held = folds == fold
        blend = fit(members[~held], labels[~held], max(1, round(clips * (~held).mean())))
        logits[held] = blend.logits(members[held])
    return logits
