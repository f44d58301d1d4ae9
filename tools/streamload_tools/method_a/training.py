"""Training the HMMs of every subset that a selection calls for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from streamload.features.window import Window
from streamload.models.method_a import MethodA
from streamload.models.method_a.hmm import HmmMember
from streamload.models.method_a.states import Indices
from streamload_tools.method_a.calibration import calibrate
from streamload_tools.method_a.classifiers import ClassHmms, Effort
from streamload_tools.method_a.sample import Mask, Sample
from streamload_tools.method_a.selection import SIZES, Selection

WINDOWS = 1800
CALIBRATION_FOLDS = 4  # one of them is held out
SHARED = Effort(sequences=400, iterations=10)
FIRST = Effort(sequences=500, iterations=4)
FINAL = Effort(sequences=1500, iterations=2)


def train(
    selection: Selection,
    windows: Sequence[Window],
    labels: NDArray,
    groups: NDArray,
    *,
    seed: int = 0,
) -> MethodA:
    """Each distinct subset's HMMs learn from all states' windows. `seed` moves their start."""
    phase = np.random.default_rng(seed).random()
    sample = Sample.of(selection.space, windows, labels, groups, WINDOWS)
    sample = replace(sample, classes=selection.classes)  # a fold may lack the last class
    held = sample.folds(CALIBRATION_FOLDS) == 0
    members = [
        _member(selection.rankings[:, :size], sample, held, phase) for size in (*SIZES, None)
    ]
    return MethodA(selection.space, selection.centroids, selection.rankings[:, :3], tuple(members))


def _member(by_state: Indices, sample: Sample, held: Mask, phase: float) -> HmmMember:
    """Calibrate on the `held` windows before the HMMs see them, then finish on all windows."""
    subsets, subset_of_state = np.unique(np.sort(by_state), axis=0, return_inverse=True)
    rest, held_out = sample if held.all() else sample.where(~held), sample.where(held)
    classifiers = ClassHmms(subsets, rest, SHARED, phase).learn(rest, FIRST)
    fitted = [calibrate(evidence, held_out) for evidence in classifiers.evidence(held_out)]
    scale, offsets, score = (np.array(part, np.float32) for part in zip(*fitted, strict=True))
    hmms = classifiers.learn(sample, FINAL).hmms
    return HmmMember(subsets, subset_of_state.ravel(), scale, offsets, score, hmms)
