from collections import Counter

import pytest

from streamload.corpora import load
from streamload.features.pauses import PAUSE_MEASURES
from streamload_tools.extraction.examples import extract
from streamload_tools.studies.exertion import read_exertion, windows
from streamload_tools.studies.physical_load import OPTIONS, live_labels, passes
from streamload_tools.training import fit


@pytest.mark.parametrize(
    ("uar", "low", "high", "uncertain", "is_shipped"),
    [
        (0.62, 60, 20, 20, True),
        (0.619, 100, 0, 0, False),
        (0.9, 59, 0, 41, False),
        (0.9, 79, 21, 0, False),
        (0.9, 0, 0, 0, False),
    ],
)
def test_the_model_must_pass_all_three_limits(uar, low, high, uncertain, is_shipped):
    assert passes(uar, Counter({"low": low, "high": high, None: uncertain})) == is_shipped


def test_the_weak_model_of_marked_pauses_calls_readers_at_rest_low_or_uncertain(corpora):
    model = fit(extract(read_exertion(corpora / "exertion", windows), OPTIONS), OPTIONS).model
    assert (model.encoder, tuple(model.spec.measures)) == (None, PAUSE_MEASURES)
    rows = load([corpora / "librispeech"], label=None, where=["split=train"]).rows[::4]
    labels = live_labels(model, rows)
    assert labels[None] > labels.total() / 2 > 100
    assert labels["low"] > 3 * labels["high"]
