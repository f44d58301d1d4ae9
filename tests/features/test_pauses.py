from itertools import pairwise

import numpy as np
import pytest

from streamload.features.pauses import pause_measures, speech_runs, spoken, without_short_gaps
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ


def pauses_after_inserting(sound, speech):
    """Put `sound` into the loudest vowel; return where, and the pauses that are then found."""
    at = int(np.abs(speech).argmax())
    runs = speech_runs(spoken(analyse(np.insert(speech, at, sound))))
    return at / RATE_HZ, [(before[1], after[0]) for before, after in pairwise(runs)]


@pytest.mark.parametrize("length_s", [0.2, 0.205, 0.45, 2])
def test_a_pause_is_found_to_40_ms(speech, length_s):
    at_s, pauses = pauses_after_inserting(np.zeros(round(length_s * RATE_HZ)), speech)
    assert pytest.approx((at_s, at_s + length_s), abs=0.04) in pauses


def test_a_stop_consonant_is_no_pause(speech):
    at_s, pauses = pauses_after_inserting(np.zeros(round(0.12 * RATE_HZ)), speech)
    assert not any(start_s < at_s + 0.06 < end_s for start_s, end_s in pauses)


def test_a_loud_hiss_without_speech_is_part_of_a_pause(speech):
    hiss = np.random.default_rng(0).normal(0, speech.std() / 3, RATE_HZ // 2)
    at_s, pauses = pauses_after_inserting(np.pad(hiss, RATE_HZ // 2), speech)
    assert pytest.approx((at_s, at_s + 1.5), abs=0.04) in pauses


def test_statistics():
    runs = without_short_gaps([(5, 6), (6.1, 7), (8, 12), (15, 17)])
    assert pause_measures(runs) == pytest.approx(
        {
            "pause_ratio": 1 / 3,
            "pauses_per_min": 10,
            "pause_mean_s": 2,
            "pause_sd_s": 1,
            "pause_max_s": 3,
            "run_mean_s": 8 / 3,
            "run_sd_s": np.std([2, 4, 2]),
            "run_max_s": 4,
        }
    )


def test_unbroken_speech_has_pauses_of_zero():
    measures = pause_measures([(1, 3)])
    assert {measures[name] for name in measures if name.startswith("pause")} == {0}
