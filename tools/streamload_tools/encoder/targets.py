"""What the encoder learns to tell of each clip: its label, and what the teacher heard."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from streamload.frontend.frames import Floats
from streamload_tools.logistic import logistic_regression

COMPONENTS = 256
TEACHER_C = 0.003
TEACHER_SHARE = 0.5  # of a labelled clip's target
SMOOTHING = 0.1
PRIOR_CLIPS = 2  # a speaker's offset is shrunk as if this many more clips had shown none

Indices = NDArray[np.intp]


class Targets(NamedTuple):
    probabilities: Floats  # (clips, classes)
    weights: Floats  # (clips,), on the probabilities only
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
    """
    names = sorted({label for label in labels if label is not None})
    is_labelled = np.array([label is not None for label in labels])
    resting = names.index(resting_label) if resting_label in names else len(names)
    classes = np.array([resting if label is None else names.index(label) for label in labels])
    voices = np.unique(speakers, return_inverse=True)[1]
    features = without_voices(
        scale(teacher_features.astype(np.float64)), classes, voices, is_labelled
    )

    known = classes[is_labelled]
    teacher = logistic_regression(TEACHER_C)
    probabilities = teacher.fit(features[is_labelled], known).predict_proba(features)
    given = np.eye(len(names))[known] * (1 - SMOOTHING) + SMOOTHING / len(names)
    probabilities[is_labelled] += (1 - TEACHER_SHARE) * (given - probabilities[is_labelled])
    weights = np.zeros(len(labels))
    weights[is_labelled] = len(known) / len(names) / np.bincount(known)[known]
    parts = probabilities, weights, _condensed(features)
    return Targets(*(part.astype(np.float32) for part in parts))


def without_voices(
    features: NDArray, classes: Indices, voices: Indices, is_labelled: NDArray[np.bool_]
) -> NDArray:
    """Subtract from each voice how far, on average, its clips lie from their classes' means.

    Unlike subtracting the voice's own mean, this leaves someone who was only ever angry angry.
    """
    residuals = features.copy()
    for index in np.unique(classes[is_labelled]):
        members = classes == index
        residuals[members] -= features[members & is_labelled].mean(axis=0)
    offsets = np.zeros((voices.max() + 1, features.shape[1]))
    np.add.at(offsets, voices, residuals)
    return features - (offsets / (np.bincount(voices)[:, None] + PRIOR_CLIPS))[voices]


def _condensed(features: NDArray) -> NDArray:
    """Principal components, half whitened so that the largest few do not take all the loss."""
    pca = PCA(min(COMPONENTS, *features.shape), svd_solver="covariance_eigh")
    components = pca.fit_transform(features) / (pca.explained_variance_ + 1e-6) ** 0.25
    return components / components.std()
