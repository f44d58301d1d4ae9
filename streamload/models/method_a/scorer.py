"""Scoring one stream's windows, paying only for the frames that are new.

The forward algorithm is a product of one small matrix a frame. A window is cut at multiples of
`HOP_FRAMES`, and the product over each block is kept for the windows that follow.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload.features.window import HISTORY_FRAMES, HOP_FRAMES, Window
from streamload.frontend.frames import Floats
from streamload.models.method_a.hmm import (
    GAUSSIANS,
    HIDDEN,
    HmmMember,
    densities,
    probabilities,
    terms,
)
from streamload.models.method_a.states import Space, nearest

MEMBERS = ("hmm_top3", "hmm_top6", "hmm_all", "hmm_ensemble")

Doubles = NDArray[np.float64]


class HmmScore(NamedTuple):
    cluster: int
    features: list[str]  # the state's top three
    probabilities: Doubles  # (MEMBERS, classes)


class Transfer(NamedTuple):
    """What a block of frames does to each HMM's state distribution, and to its log-likelihood."""

    matrices: Doubles  # (hmms, HIDDEN, HIDDEN)
    log_scale: Doubles  # (hmms,)


class Panel:
    """The HMMs of one subset from each member, laid out to be scored as one batch."""

    def __init__(self, members: Sequence[HmmMember], chosen: Sequence[int], features: int) -> None:
        picks = list(zip(members, chosen, strict=True))
        self._scale = np.array([member.scale[at] for member, at in picks])
        self._offsets = np.array([member.offsets[at] for member, at in picks])
        scores = np.array([member.score[at] for member, at in picks], float)
        self._shares = scores / scores.sum()
        hmms = [(member.hmms.start[at], member.hmms.transitions[at]) for member, at in picks]
        self._start, self._transitions = (
            np.concatenate(part, dtype=float) for part in zip(*hmms, strict=True)
        )
        # For each pair of states, the matrix of two frames that are spent in them.
        pairs = np.einsum("ia,hij,hjk->hijak", np.eye(HIDDEN), self._transitions, self._transitions)
        self._pair_steps = pairs.reshape(-1, HIDDEN**2, HIDDEN**2)
        # Features outside a subset keep a coefficient of zero.
        wide = np.zeros((*self._offsets.shape, HIDDEN * GAUSSIANS, 1 + 2 * features), np.float32)
        for rows, (member, at) in zip(wide, picks, strict=True):
            own = 1 + member.subsets[at]
            rows[..., [0, *own, *(own + features)]] = member.hmms.coefficients()[at]
        # One Gaussian of all the HMMs, then the next: numpy is fastest along long rows.
        self._coefficients = np.moveaxis(wide, 2, 0).reshape(-1, wide.shape[-1])

    def transfer(self, features: Floats) -> Transfer:
        """For a block (features, frames) of at most `HOP_FRAMES` frames."""
        hmms, frames = len(self._start), features.shape[1]
        log_densities = self._coefficients @ terms(features)
        mixtures, best = densities(log_densities.reshape(HIDDEN * GAUSSIANS, -1))
        emissions = mixtures.sum(axis=1).reshape(HIDDEN, hmms, frames)
        first, second = (emissions[..., at : frames - 1 + at : 2].astype(float) for at in (0, 1))
        pairs = (first[:, None] * second).reshape(HIDDEN**2, hmms, frames // 2)
        steps = pairs.transpose(1, 2, 0) @ self._pair_steps
        steps = steps.reshape(hmms, frames // 2, HIDDEN, HIDDEN).swapaxes(0, 1)
        if frames % 2:
            steps = np.concatenate((steps, [emissions[..., -1].T[..., None] * self._transitions]))
        while len(steps) > 1:  # neighbours in pairs: a few large calls instead of one a frame
            if len(steps) % 2:
                steps[-2] = steps[-2] @ steps[-1]
            steps = steps[:-1:2] @ steps[1::2]
        return Transfer(steps[0], best.reshape(hmms, frames).sum(axis=1, dtype=float))

    def log_likelihoods(self, transfers: Sequence[Transfer]) -> Doubles:
        """(members, classes) for consecutive blocks."""
        belief, total = self._start[:, None], np.zeros(len(self._start))
        for matrices, log_scale in transfers:
            belief = belief @ matrices
            mass = belief.sum(axis=2, keepdims=True)
            belief /= mass
            total += log_scale + np.log(mass.ravel())
        return total.reshape(self._offsets.shape)

    def probabilities(self, evidence: Doubles) -> Doubles:
        each = probabilities(evidence, self._scale, self._offsets)
        return np.concatenate((each, [self._shares @ each]))


@dataclass
class _Block:
    features: Floats
    total: Floats
    transfers: dict[Panel, Transfer] = field(default_factory=dict)

    def transfer(self, panel: Panel) -> Transfer:
        if panel not in self.transfers:
            self.transfers[panel] = panel.transfer(self.features)
        return self.transfers[panel]


class HmmScorer:
    """Remembers the blocks of the last window it scored, and nothing else."""

    def __init__(
        self, space: Space, centroids: Floats, panels: Sequence[Panel], best: Sequence[list[str]]
    ) -> None:
        self._space, self._centroids, self._panels, self._best = space, centroids, panels, best
        self._kept: dict[tuple[int, bytes], _Block] = {}

    def score(self, window: Window) -> HmmScore:
        blocks = self._blocks(window)
        means = np.sum([block.total for block in blocks], axis=0) / window.size
        state = int(nearest(self._centroids, means))
        panel = self._panels[state]
        evidence = panel.log_likelihoods([block.transfer(panel) for block in blocks]) / window.size
        return HmmScore(state, list(self._best[state]), panel.probabilities(evidence))

    def _blocks(self, window: Window) -> list[_Block]:
        cuts = range(HOP_FRAMES - window.start % HOP_FRAMES, window.size, HOP_FRAMES)
        # The levels in a key tell apart recordings that share frame numbers.
        levels = window.context["level_db"].copy()
        spans = {
            (window.start + start, levels[start : stop + HISTORY_FRAMES].tobytes()): (start, stop)
            for start, stop in pairwise([0, *cuts, window.size])
        }
        new = {key: span for key, span in spans.items() if key not in self._kept}
        if new:
            first, _ = min(new.values())
            features = self._space.features(window.context[first:])
            for key, (start, stop) in new.items():
                own = features[:, start - first : stop - first]
                self._kept[key] = _Block(own, own.sum(axis=1))
        self._kept = {key: self._kept[key] for key in spans}
        return list(self._kept.values())
