"""Whether the labels can be told from the background alone, with nobody speaking."""

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import scale

from streamload.corpora.spelling import listing
from streamload.frontend.frames import Floats, Frames
from streamload.pipeline.gate import HOLD_AT
from streamload_tools.extraction.examples import Examples
from streamload_tools.logistic import logistic_regression
from streamload_tools.metrics import uar
from streamload_tools.training.chance import beats_chance

MOST_CLIPS = 2000
QUIET_FRAMES = 10  # few, so that breaths and the echo of the last word stay out
COEFFICIENTS = 13  # the level and the broad shape of the spectrum
FOLDS = 5
SUSPECT_UAR = 0.75  # of one label against the rest


def background_caveats(examples: Examples) -> list[str]:
    """A warning if held-out clips give their label away in their pauses; else nothing."""
    if not examples.is_audio:
        return []
    rows = examples.dataset.rows
    sample = np.random.default_rng(0).permutation(len(rows))[:MOST_CLIPS].tolist()
    found = {i: own for i in sample if (own := _background(examples.frames(i))) is not None}
    if not found:
        return []
    labels = np.array([rows[index].label for index in found])
    groups = np.array(examples.groups)[list(found)]
    features = scale(np.array(list(found.values()), float))
    scores = {
        label: score
        for label in examples.dataset.labels
        if (score := _detection_uar(features, labels == label, groups)) >= SUSPECT_UAR
    }
    if not scores:
        return []
    return [
        f"The background alone, with nobody speaking, tells {listing(scores)} from the other "
        f"labels (UAR up to {100 * max(scores.values()):.0f} %, where chance is 50). A model may "
        "learn the room, microphone or gain in place of the voice: record every label in the "
        "same conditions."
    ]


def _background(frames: Frames) -> Floats | None:
    """The mean spectrum of the quietest frames without speech, if there are enough of them."""
    pauses = frames[frames["speech"] < HOLD_AT]
    if len(pauses) < QUIET_FRAMES:
        return None
    quietest = np.argsort(pauses["level_db"])[:QUIET_FRAMES]
    return pauses["mfcc"][quietest, :COEFFICIENTS].mean(axis=0)


def _detection_uar(features: NDArray, is_own: NDArray[np.bool_], groups: NDArray) -> float:
    """How well one label is told from the rest in unseen groups; 0.5 if that could be luck."""
    if min(len(set(groups[is_own])), len(set(groups[~is_own]))) < 2:
        return 0.5
    predicted = ~is_own  # a fold that cannot be learned counts as wrong
    for rest, held in GroupKFold(min(FOLDS, len(set(groups)))).split(features, groups=groups):
        if len(set(is_own[rest])) == 2:
            detector = logistic_regression().fit(features[rest], is_own[rest])
            predicted[held] = detector.predict(features[held])
    is_real = beats_chance(is_own, predicted, groups, is_cross_validated=True)
    return uar(is_own, predicted) if is_real else 0.5
