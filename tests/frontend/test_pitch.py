import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.frontend.blocks import blocks
from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES
from streamload.frontend.pitch import PITCH_SAMPLES, PitchTracker


def framed(samples):
    return blocks(samples.astype(np.float32), PITCH_SAMPLES, STEP_SAMPLES)


def buzz(pitch_hz, first_harmonic=1):
    time_s = np.arange(RATE_HZ // 4) / RATE_HZ
    harmonics = np.arange(first_harmonic, 3500 // pitch_hz)[:, None]
    return (np.sin(2 * np.pi * pitch_hz * harmonics * time_s) / harmonics).sum(axis=0)


@given(st.floats(66, 590))
def test_a_steady_voice_is_measured_to_one_percent(pitch_hz):
    found_hz, _ = PitchTracker().push(framed(buzz(pitch_hz)))
    assert found_hz == pytest.approx(pitch_hz, rel=0.01)


def test_a_telephone_voice_keeps_its_missing_fundamental():
    found_hz, _ = PitchTracker().push(framed(buzz(120, first_harmonic=3)))
    assert found_hz == pytest.approx(120, rel=0.01)


@pytest.mark.parametrize("scale", [0, 0.1], ids=["silence", "noise"])
def test_no_voice_no_pitch(scale):
    found_hz, voicing = PitchTracker().push(
        framed(np.random.default_rng(0).normal(0, scale, 32_000))
    )
    assert not found_hz.any()
    assert ((voicing >= 0) & (voicing < 0.5)).all()


@given(st.lists(st.integers(0, 300), max_size=20))
def test_chunking_changes_nothing(speech, cuts):
    whole, tracker = framed(speech)[:300], PitchTracker()
    pieces = [tracker.push(piece) for piece in np.split(whole, sorted(cuts))]
    np.testing.assert_array_equal(np.concatenate(pieces, axis=1), PitchTracker().push(whole))


def test_gain_changes_nothing(speech):
    loud_hz, _ = PitchTracker().push(framed(speech))
    quiet_hz, _ = PitchTracker().push(framed(speech / 128))
    assert np.count_nonzero(loud_hz) > len(loud_hz) / 3
    np.testing.assert_allclose(quiet_hz, loud_hz, rtol=1e-4)
