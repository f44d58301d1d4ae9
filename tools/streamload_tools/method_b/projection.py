"""Scaling and PCA, fitted on training rows alone."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from streamload.frontend.frames import Floats
from streamload.models.stages import Projection

COMPONENTS = 256


def fit_projection(features: Floats, seed: int, components: int = COMPONENTS) -> Projection:
    with np.errstate(invalid="ignore", divide="ignore"):  # a column may be missing throughout
        scaler = StandardScaler().fit(features)
    mean = np.nan_to_num(scaler.mean_).astype(np.float32)
    scale = np.nan_to_num(scaler.scale_, nan=1).astype(np.float32)
    standardised = Projection(mean, scale, np.empty(0, np.float32)).standardise(features)
    count = min(components, len(features) - 1, features.shape[1])
    axes = PCA(count, random_state=seed).fit(standardised).components_
    return Projection(mean, scale, np.ascontiguousarray(axes.T))
