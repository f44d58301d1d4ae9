import numpy as np
import pytest

from streamload.features.frame_features import frame_features
from streamload.features.prosody import measure
from streamload.features.window import FEATURES_VERSION
from streamload.frontend.analyser import analyse

# The demo clip's sums of logarithms: of its prosody measures, and of its frame features' spreads.
KNOWN = {2: (17.40, 73.56)}


def test_a_change_to_the_features_raises_their_version(speech):
    frames = analyse(speech)
    sums = [
        np.log(np.abs(values)).sum()
        for values in (list(measure(frames).values()), frame_features(frames).std(axis=1))
    ]
    assert sums == pytest.approx(KNOWN[FEATURES_VERSION], abs=0.02)
