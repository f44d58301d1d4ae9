"""The fitted steps on either side of the members. Each is a few arrays."""

from dataclasses import dataclass

import numpy as np

from streamload.frontend.frames import Floats
from streamload.models.score import softmax

MAX_DEVIATIONS = 6  # one wild feature must not outvote the rest
PROBABILITY_FLOOR = 0.002  # nor one member that is certain and wrong


@dataclass(frozen=True)
class Projection:
    """Features to principal components."""

    mean: Floats  # (features,)
    scale: Floats  # (features,)
    components: Floats  # (features, components)

    def standardise(self, features: Floats) -> Floats:
        """A feature that could not be measured counts as average."""
        deviations = (features - self.mean) / self.scale
        deviations[np.isnan(deviations)] = 0
        return deviations.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)

    def project(self, features: Floats) -> Floats:
        return self.standardise(features) @ self.components


@dataclass(frozen=True)
class Novelty:
    """How unlike the training speech a sound is: far from all of it, or like known noises."""

    distance_limit: Floats  # a scalar: mean squared deviation
    noise_weights: Floats  # (features,)
    noise_bias: Floats  # a scalar

    def strangeness(self, standardised: Floats) -> Floats:
        """One number a row; above 1 is too strange to label."""
        distance = np.square(standardised).mean(axis=1) / self.distance_limit.item()
        return np.maximum(
            distance, 1 + np.tanh(standardised @ self.noise_weights + self.noise_bias.item())
        )


@dataclass(frozen=True)
class Blend:
    """A logistic regression on the logarithms of all members' probabilities."""

    weights: Floats  # (members * classes, classes)
    bias: Floats  # (classes,)

    @staticmethod
    def inputs(members: Floats) -> Floats:
        """(rows, members, classes) to (rows, members * classes)."""
        return np.log(members + np.float32(PROBABILITY_FLOOR)).reshape(len(members), -1)

    def logits(self, members: Floats) -> Floats:
        logits = self.inputs(members) @ self.weights + self.bias
        return logits - logits.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class ValueBlend:
    """A linear regression on all members' values."""

    weights: Floats  # (members * values, values)
    bias: Floats  # (values,)
    least: Floats  # (values,): the range of the ratings in training, which values never leave
    most: Floats

    def values(self, members: Floats) -> Floats:
        blended = members.reshape(len(members), -1) @ self.weights + self.bias
        return blended.clip(self.least, self.most)


@dataclass(frozen=True)
class Derivation:
    """Values from -1 to 1, by one linear map of the components and the labels' probabilities.

    Those are at even odds, so no choice of prior moves the values.
    """

    weights: Floats  # (components + classes, values)
    bias: Floats  # (values,)

    def values(self, components: Floats, logits: Floats) -> Floats:
        inputs = np.concatenate((components, softmax(logits)), axis=1)
        return np.tanh(inputs @ self.weights + self.bias)


@dataclass(frozen=True)
class Prior:
    """How common the classes are outside a balanced corpus, and the thresholds that suit that."""

    log_odds: Floats  # (classes,), added to the logits
    thresholds: Floats  # (classes,)


@dataclass(frozen=True)
class Decision:
    """When a class is probable enough to name at even odds, and how a baseline moves the scores."""

    thresholds: Floats  # (classes,)
    resting_logits: Floats  # (classes,): the average speaker at rest
    enrolment_share: Floats  # a scalar: how much of a speaker's difference from that to remove

    def offset(self, baseline_logits: Floats) -> Floats:
        return self.enrolment_share.item() * (self.resting_logits - baseline_logits)
