from collections import Counter

import pytest

from streamload.features.pauses import PAUSE_MEASURES
from streamload.models.folder import load
from streamload.models.shipped import find
from streamload_tools.corpora import load as load_data
from streamload_tools.load.physical import live_labels, passes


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


def test_the_shipped_model_hears_only_pauses_and_says_so():
    model = load("physical_load")
    assert (model.encoder, tuple(model.spec.measures)) == (None, PAUSE_MEASURES)
    card = " ".join((find("physical_load") / "CARD.md").read_text().split())
    assert "has not been tested on audio of exertion" in card


def test_the_shipped_model_mostly_calls_readers_at_rest_low(corpora):
    rows = load_data([corpora / "librispeech"], label=None, where=["split=train"]).rows[::4]
    labels = live_labels(load("physical_load"), rows)
    assert labels["low"] > labels.total() / 2 > 100
