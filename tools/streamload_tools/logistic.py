"""Logistic regression, as every part of training uses it."""

from sklearn.linear_model import LogisticRegression


def logistic_regression(c: float = 1, *, tol: float = 1e-4) -> LogisticRegression:
    """The classes count equally. A smaller `c` is a stronger penalty."""
    regression = LogisticRegression(class_weight="balanced", tol=tol, max_iter=500)
    # scikit-learn 1.10 replaces C with its inverse, and Python 3.11 cannot have 1.10.
    strength = {"alpha": 1 / c} if "alpha" in regression.get_params() else {"C": c}
    return regression.set_params(**strength)
