import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from streamload.onnx_session import session
from streamload_tools.logistic import logistic_regression
from streamload_tools.method_b import MEMBERS
from streamload_tools.method_b.crbm import Crbm
from streamload_tools.method_b.linear import one_against_all

SETTINGS = [(name, setting) for name, member in MEMBERS.items() for setting in member.grid]


def blobs(sizes, seed, spread=4):
    centres = spread * np.eye(len(sizes), 8)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(seed).standard_normal((len(labels), 8))
    return (centres[labels] + noise).astype(np.float32), labels


def exported(classifier, rows):
    return session(classifier.onnx()).run(None, {"components": rows})[0]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("name", "setting"), SETTINGS, ids=str)
def test_a_member_learns_and_its_export_matches(name, setting, classes):
    classifier = MEMBERS[name].fit(*blobs([80] * classes, 0), 0, **setting)
    rows, labels = blobs([40] * classes, 1)
    original = classifier.probabilities(rows)
    assert (original.argmax(axis=1) == labels).mean() > 0.85
    np.testing.assert_allclose(exported(classifier, rows), original, atol=1e-4)


@pytest.mark.parametrize("name", MEMBERS)
def test_a_rare_class_is_not_ignored(name):
    member = MEMBERS[name]
    classifier = member.fit(*blobs([600, 40], 0, spread=2), 0, **member.grid[0])
    rows, labels = blobs([200, 200], 1, spread=2)
    assert (classifier.probabilities(rows).argmax(axis=1) == 1)[labels == 1].mean() > 0.7


def test_the_exported_svm_ranks_classes_as_its_machines_do():
    rows, labels = blobs([60] * 3, 0, spread=1)
    margins = [m.decision_function(rows) for m in one_against_all(rows, labels, 0, 0.003)]
    probabilities = exported(MEMBERS["svm"].fit(rows, labels, 0, c=0.003), rows)
    np.testing.assert_array_equal(probabilities.argsort(axis=1), np.argsort(margins, axis=0).T)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_exported_gda_matches_scikit_learn(classes):
    rows, labels = blobs([60] * classes, 0, spread=1)
    original = LinearDiscriminantAnalysis("lsqr", 0.2).fit(rows, labels).predict_proba(rows)
    probabilities = exported(MEMBERS["gda"].fit(rows, labels, 0, shrinkage=0.2), rows)
    np.testing.assert_allclose(probabilities, original, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_exported_logistic_regression_matches_scikit_learn(classes):
    rows, labels = blobs([60] * classes, 0, spread=1)
    original = logistic_regression(0.2, tol=1e-3).fit(rows, labels).predict_proba(rows)
    probabilities = exported(MEMBERS["logistic"].fit(rows, labels, 0, c=0.2), rows)
    np.testing.assert_allclose(probabilities, original, atol=1e-4)


def test_the_exported_forest_parts_values_that_are_one_float_apart():
    low = np.nextafter(np.float32(1000), np.float32(2000))
    rows = np.repeat([[low], [np.nextafter(low, np.float32(2000))]], 20, axis=0)
    labels = np.repeat([0, 1], 20)
    forest = MEMBERS["forest"].fit(rows, labels, 0, leaves=16, space="components")
    np.testing.assert_allclose(exported(forest, rows), np.eye(2)[labels], atol=1e-6)


def test_the_crbm_sums_over_every_hidden_state():
    torch.manual_seed(0)
    machine, x = Crbm(5, 4, 3), torch.randn(6, 5)
    states = torch.cartesian_prod(*[torch.tensor([0.0, 1.0])] * 4)
    goodness = (machine.to_hidden(x)[:, None] + machine.u) @ states.T + machine.d[:, None]
    torch.testing.assert_close(machine(x), goodness.logsumexp(dim=2))


@pytest.mark.filterwarnings("error")
def test_the_penalty_is_the_same_with_every_scikit_learn():
    rows, labels = blobs([60, 60], 0, spread=1)
    fitted = logistic_regression(0.01, tol=1e-8).fit(rows.astype(float), labels)
    misses = labels - fitted.predict_proba(rows)[:, 1]
    np.testing.assert_allclose(fitted.coef_[0], 0.01 * misses @ rows, atol=1e-5)
