"""The three linear members: a support vector machine, logistic regression and GDA."""

import numpy as np
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from streamload.frontend.frames import Floats
from streamload_tools.logistic import logistic_regression
from streamload_tools.method_b.member import FromTorch, Labels, Member

MARGIN_LOGITS = 2.0  # a margin is no probability; the blend corrects this guess at its scale


def one_against_all(components: Floats, labels: Labels, seed: int, c: float) -> list[LinearSVC]:
    """One machine a class, with the larger side down-sampled to the smaller."""
    rng, machines = np.random.default_rng(seed), []
    for label in range(labels.max() + 1):
        sides = np.flatnonzero(labels == label), np.flatnonzero(labels != label)
        size = min(map(len, sides))
        rows = np.concatenate([rng.choice(side, size, replace=False) for side in sides])
        machine = LinearSVC(C=c, dual=False, tol=1e-2, intercept_scaling=10)
        machines.append(machine.fit(components[rows], labels[rows] == label))
    return machines


def _svm(components: Floats, labels: Labels, seed: int, *, c: float) -> FromTorch:
    machines = one_against_all(components, labels, seed, c)
    weight = np.concatenate([machine.coef_ for machine in machines])
    bias = np.concatenate([machine.intercept_ for machine in machines])
    return _affine(MARGIN_LOGITS * weight, MARGIN_LOGITS * bias)


def _logistic(components: Floats, labels: Labels, seed: int, *, c: float) -> FromTorch:
    regression = logistic_regression(c, tol=1e-3)
    return _from_scikit_learn(regression.fit(components, labels))


def _gda(components: Floats, labels: Labels, seed: int, *, shrinkage: float) -> FromTorch:
    classes = labels.max() + 1
    analysis = LinearDiscriminantAnalysis("lsqr", shrinkage, priors=np.full(classes, 1 / classes))
    return _from_scikit_learn(analysis.fit(components, labels))


def _from_scikit_learn(fitted: LogisticRegression | LinearDiscriminantAnalysis) -> FromTorch:
    missing = len(fitted.classes_) - len(fitted.coef_)  # of two classes, the first has no logit
    weight = np.pad(fitted.coef_, ((missing, 0), (0, 0)))
    return _affine(weight, np.pad(fitted.intercept_, (missing, 0)))


def _affine(weight: np.ndarray, bias: np.ndarray) -> FromTorch:
    layer = torch.nn.Linear(*weight.T.shape)
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return FromTorch(layer, weight.shape[1])


SVM = Member(_svm, [{"c": c} for c in (0.00003, 0.0003, 0.003, 0.03)])
LOGISTIC = Member(_logistic, [{"c": c} for c in (0.0001, 0.0005, 0.003, 0.02, 0.2)])
GDA = Member(_gda, [{"shrinkage": shrinkage} for shrinkage in (0.6, 0.2, 0.03)])
