"""What the encoder learns to tell of each clip: its label, and what the teacher heard."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices
from streamload_tools.encoder.holdout import corpus_of
from streamload_tools.extraction.offsets import voice_offsets
from streamload_tools.logistic import logistic_regression

COMPONENTS = 256
TEACHER_C = 0.003
TEACHER_SHARE = 0.5  # of a labelled clip's target
SMOOTHING = 0.1
LEAST_ODDS = 1e-4  # of a class that a corpus lacks


class Targets(NamedTuple):
    probabilities: Floats  # (clips, classes); all 0 for ordinary speech
    log_odds: Floats  # (clips, classes), in the clip's corpus: added to the student's logits
    features: Floats  # (clips, components), with a mean square of 1


def make_targets(
    teacher_features: Floats,
    labels: Sequence[str | None],
    speakers: Sequence[str],
    resting_label: str | None,
) -> Targets:
    """Turn the teacher's features into targets that say nothing of speaker or microphone.

    Ordinary speech (label None) has only features to learn, with each reader's average moved to
    the resting class. A label would teach that its kind of recording is at rest whatever is said.
    The student is told each corpus's odds, so it gains nothing by telling corpora apart.
    """
    names = sorted({label for label in labels if label is not None})
    is_labelled = np.array([label is not None for label in labels])
    resting = names.index(resting_label) if resting_label in names else len(names)
    classes = np.array([resting if label is None else names.index(label) for label in labels])
    voices = np.unique(speakers, return_inverse=True)[1]
    features = scale(teacher_features.astype(np.float64))
    features -= voice_offsets(features, classes, voices, is_labelled)[voices]

    known, heard = classes[is_labelled], features[is_labelled]
    corpora = np.unique([corpus_of(speaker) for speaker in speakers], return_inverse=True)[1]
    probabilities, log_odds = np.zeros((2, len(labels), len(names)))
    odds = _odds(known, corpora[is_labelled], len(names))
    log_odds[is_labelled] = np.log(odds + LEAST_ODDS)
    taught = logistic_regression(TEACHER_C).fit(heard, known).predict_proba(heard)
    given = np.eye(len(names))[known] * (1 - SMOOTHING) + SMOOTHING / len(names)
    mixed = TEACHER_SHARE * taught + (1 - TEACHER_SHARE) * given
    mixed *= odds > 0
    probabilities[is_labelled] = mixed / mixed.sum(axis=1, keepdims=True)
    parts = probabilities, log_odds, _condensed(features)
    return Targets(*(part.astype(np.float32) for part in parts))


def _odds(classes: Indices, corpora: Indices, count: int) -> NDArray[np.float64]:
    """For each labelled clip, how common the classes are in its own corpus."""
    sizes = np.zeros((corpora.max() + 1, count))
    np.add.at(sizes, (corpora, classes), 1)
    return sizes[corpora] / sizes[corpora].max(axis=1, keepdims=True)


def _condensed(features: NDArray) -> NDArray:
    """Principal components, half whitened so that the largest few do not take all the loss."""
    pca = PCA(min(COMPONENTS, *features.shape), svd_solver="covariance_eigh")
    components = pca.fit_transform(features) / (pca.explained_variance_ + 1e-6) ** 0.25
    return components / components.std()
