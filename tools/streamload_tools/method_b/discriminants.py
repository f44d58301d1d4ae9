"""The few directions that part the classes, for members that drown in many components."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from streamload.frontend.frames import Floats
from streamload_tools.method_b.member import Labels

SHRINKAGE = 0.3
SPACES = ("discriminants", "components")


def axes_of(space: str, components: Floats, labels: Labels) -> Floats:
    """The matrix (components, axes) that leads into one of `SPACES`."""
    if space == "components":
        return np.eye(components.shape[1], dtype=np.float32)
    classes = labels.max() + 1
    analysis = LinearDiscriminantAnalysis("eigen", SHRINKAGE, priors=np.full(classes, 1 / classes))
    try:
        return analysis.fit(components, labels).scalings_[:, : classes - 1].astype(np.float32)
    except np.linalg.LinAlgError:  # no class has any spread
        return axes_of("components", components, labels)
