import math

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from streamload.features.prosody import MEASURES, MODEL_MEASURES, measure
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ


@pytest.fixture(scope="module")
def frames(speech):
    return analyse(speech)


def test_only_loudness_depends_on_gain(speech, frames):
    loud, faint = measure(frames), analyse(speech / 10)
    assert measure(faint)["pause_ratio"] == pytest.approx(loud["pause_ratio"], abs=0.02)
    faint["speech"] = frames["speech"]  # the detector alone hears the level, a little
    quiet = measure(faint)
    assert loud["loudness_db"] - quiet["loudness_db"] == pytest.approx(20, abs=0.1)
    for name in MODEL_MEASURES:
        assert quiet[name] == pytest.approx(loud[name], rel=0.03), name


def test_faster_playback_raises_pitch_and_rate(speech, frames):
    usual, fast = measure(frames), measure(analyse(soxr.resample(speech, 1.2, 1)))
    assert fast["pitch_hz"] / usual["pitch_hz"] == pytest.approx(1.2, rel=0.03)
    assert fast["syllables_per_s"] / usual["syllables_per_s"] == pytest.approx(1.2, rel=0.1)


def test_silence_around_speech_is_not_a_pause(speech, frames):
    padded = measure(analyse(np.pad(speech, 2 * RATE_HZ)))
    for name in ("pause_ratio", "pause_max_s", "syllables_per_s"):
        assert padded[name] == pytest.approx(measure(frames)[name], rel=0.1), name


@pytest.mark.parametrize("scale", [0, 0.1], ids=["silence", "noise"])
def test_nothing_is_measured_without_speech(scale):
    sound = np.random.default_rng(0).normal(0, scale, 3 * RATE_HZ).astype(np.float32)
    assert all(map(math.isnan, measure(analyse(sound)).values()))


def test_a_whisper_has_pauses_but_no_pitch_or_rate(frames):
    whispered = frames.copy()
    whispered["pitch_hz"] = 0
    measures = measure(whispered)
    assert measures["pause_ratio"] > 0
    assert np.isnan([measures["pitch_hz"], measures["syllables_per_s"]]).all()


@given(start=st.integers(0, 1300), size=st.integers(0, 60) | st.integers(0, 1300))
def test_any_span_gives_every_measure_within_its_bounds(frames, start, size):
    span = frames[start : start + size]
    before = span.copy()
    measures = measure(span)
    assert tuple(measures) == MEASURES
    assert not any(value < 0 or math.isinf(value) for value in map(measures.get, MODEL_MEASURES))
    assert not measures["pause_ratio"] >= 1
    assert span.tobytes() == before.tobytes()
