"""Learning which features each state should use.

The state is a window's cluster and the action is a feature to add to those already chosen. The
reward is what that adds to the log-probability of the truth, by single-feature HMMs that never
heard the window's speaker. A feature that repeats a chosen one therefore earns nothing.

No action changes which window comes next. Q-learning with visits counted by state and action,
replayed until it settles, thus ends at each action's mean reward plus a constant for the state.
That mean is computed directly. Nothing else is drawn at random either: the last places of a
subset are close contests, and a seed would decide them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamload.features.frame_features import POOL
from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices, Space, nearest
from streamload_tools.method_a.classifiers import ClassHmms, Effort
from streamload_tools.method_a.clustering import find_states
from streamload_tools.method_a.sample import Sample, fit_space

SIZES = (3, 6)  # of the selected subsets
WINDOWS = 2400
FRAME_STEP = 4  # neighbouring frames say much the same about one feature
FOLDS = 4
EFFORT = Effort(sequences=1000, iterations=3)
SCALES = np.geomspace(0.5, 16, 11, dtype=np.float32)  # from log-likelihood a frame to logits
POOLED_WINDOWS = 1000  # a state's own windows outweigh the pooled ones once it has this many


@dataclass(frozen=True)
class Selection:
    space: Space
    centroids: Floats  # (states, features)
    q_table: Floats  # (states, features), in nats
    rankings: Indices  # (states, features): positions in `feature_names`, best first
    pooled: Indices  # (features,): one ranking for all states
    elbow: dict[int, float]  # the squared error of k-means at each k
    classes: int

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.space.names


def select(
    windows: Sequence[Window],
    labels: NDArray,
    groups: NDArray,
    *,
    clusters: int | None = None,
) -> Selection:
    """Find the states and rank the pool for each. `labels` count from 0; `groups` are speakers."""
    space = fit_space(POOL, windows)
    sample = Sample.of(space, windows, labels, groups, WINDOWS).thinned(FRAME_STEP)
    centroids, errors = find_states(sample.means, clusters)
    evidence = held_out_evidence(sample)

    balance, states = sample.balance(), nearest(centroids, sample.means)
    borrowed = POOLED_WINDOWS / len(states)
    learnt = [
        rank(evidence, sample.labels, balance * ((states == state) + borrowed))
        for state in range(len(centroids))
    ]
    rankings, q_table = map(np.array, zip(*learnt, strict=True))
    pooled, _ = rank(evidence, sample.labels, balance)
    return Selection(space, centroids, q_table, rankings, pooled, errors, sample.classes)


def held_out_evidence(sample: Sample) -> Floats:
    """(features, windows, classes), from single-feature HMMs trained on the other folds."""
    singles = np.arange(sample.means.shape[1])[:, None]
    evidence = np.zeros((len(singles), len(sample.labels), sample.classes), np.float32)
    folds = sample.folds(FOLDS)
    for fold in np.unique(folds):
        held = folds == fold
        if not held.all():
            rest = sample.where(~held)
            classifiers = ClassHmms(singles, rest, EFFORT).learn(rest, EFFORT)
            evidence[:, held] = classifiers.evidence(sample.where(held))
    return evidence


def rank(evidence: Floats, labels: Indices, weights: NDArray) -> tuple[Indices, Floats]:
    """Follow the best action until the largest subset is full. Returns the ranking and Q.

    A chosen feature's Q is its mean reward when it was chosen; any other's, at the last choice.
    """
    truth = np.take_along_axis(evidence, labels[None, :, None], axis=-1)
    margins = np.ascontiguousarray((evidence - truth).mT)  # (features, classes, windows)
    weights = (weights / weights.sum()).astype(np.float32)
    values = np.zeros(len(evidence), np.float32)
    chosen: list[int] = []
    free, reached = list(range(len(evidence))), -np.log(evidence.shape[-1])
    for _ in range(max(SIZES)):
        scores = _log_score(margins[free] + margins[chosen].sum(axis=0), weights)
        values[free], reached = scores - reached, scores.max()
        chosen.append(free.pop(scores.argmax()))
    return np.array(chosen + sorted(free, key=lambda feature: -values[feature])), values


def _log_score(margins: Floats, weights: Floats) -> Floats:
    """Each candidate's mean log-probability of the truth, at the scale that suits it best."""
    losses = [np.log(np.exp((scale * margins).clip(-30, 30)).sum(axis=1)) for scale in SCALES]
    return -(np.array(losses) @ weights).min(axis=0)
