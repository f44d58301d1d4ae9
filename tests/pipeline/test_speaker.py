"""Thresholds, hysteresis and steadying, with a model whose logits the test dictates."""

import numpy as np
import pytest

from streamload.frontend.frames import FRAME
from streamload.messages import Prediction, Utterance
from streamload.models.score import Score
from streamload.pipeline.speaker import STEADYING
from streamload.pipeline.stream import Stream
from support.models import loudness_model

SILENCE = None


def play(levels, **options):
    """The messages for speech whose windows end at each of these log-odds of `high`, in turn."""
    frames = np.zeros(50 * len(levels), FRAME)
    frames["speech"] = np.repeat([level is not SILENCE for level in levels], 50)
    frames["mfcc"][:, 0] = np.repeat([level or 0 for level in levels], 50)
    stream = Stream("a", [loudness_model(**options)])
    return stream.push(frames, 0) + stream.flush()


def predictions(levels, **options):
    return [message for message in play(levels, **options) if isinstance(message, Prediction)]


def log_odds(probability):
    return np.log(probability / (1 - probability))


@pytest.mark.parametrize(
    ("high", "strangeness", "label"),
    [(0.81, 0, "high"), (0.79, 0, None), (0.39, 0, "low"), (0.41, 0, None), (0.99, 1.01, None)],
)
def test_each_label_needs_its_own_threshold_and_a_familiar_sound(high, strangeness, label):
    score = Score(np.log([high, 1 - high]), strangeness)
    assert loudness_model(thresholds=(0.8, 0.6)).choose(score).label == label


def test_a_label_that_is_showing_survives_a_dip_that_could_not_start_it():
    dip, clear = log_odds(0.75), log_odds(0.95)
    assert {each.label for each in predictions([dip] * 16)} == {None}
    held = predictions([clear] * 8 + [dip] * 16)[-1]
    assert held.probabilities["high"] == pytest.approx(0.75, abs=0.01)
    assert held.label == "high"
    assert predictions([clear] * 8 + [log_odds(0.65)] * 16)[-1].label is None


def test_a_change_is_followed_by_steps():
    said = [log_odds(each.probabilities["high"]) for each in predictions([0] * 12 + [2] * 3)]
    assert said[-4:] == pytest.approx([2 * (1 - STEADYING**n) for n in range(4)], abs=0.01)


def test_the_first_second_needs_more_evidence():
    said = predictions([log_odds(0.9)] * 8)
    assert [each.reason for each in said[:2]] == ["weak_evidence"] * 2
    assert (said[-1].label, said[-1].reason) == ("high", None)
    assert predictions([log_odds(0.99)] * 8)[0].label == "high"
    assert predictions([log_odds(0.1)] * 8)[0].label == "low"


@pytest.mark.parametrize(("hops", "label"), [(2, None), (8, "high")])
def test_so_does_an_utterance_as_short_as_a_word(hops, label):
    (utterance,) = (each for each in play([log_odds(0.9)] * hops) if isinstance(each, Utterance))
    assert utterance.label == label


def test_nothing_carries_over_into_the_next_utterance():
    messages = play([4] * 8 + [SILENCE] * 3 + [log_odds(0.75)] * 8)
    end = next(n for n, message in enumerate(messages) if isinstance(message, Utterance))
    later = [message for message in messages[end:] if isinstance(message, Prediction)]
    assert later[0].probabilities["high"] == pytest.approx(0.75, abs=0.001)
    assert {each.label for each in later} == {None}
