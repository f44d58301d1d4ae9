import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.features.frame_features import FEATURES, POOL, frame_features
from streamload.frontend.analyser import analyse
from support.made_up_frames import noise_frames, window_of


def named(frames):
    return dict(zip(FEATURES, frame_features(window_of(frames).context), strict=True))


def test_only_mfcc_0_follows_the_gain(speech):
    hiss = np.random.default_rng(0).normal(0, 1e-2, len(speech)).astype(np.float32)
    loud, quiet = (named(analyse(gain * (speech + hiss))) for gain in (8, 1))
    moved = {name for name in FEATURES if np.abs(loud[name] - quiet[name]).max() > 0.01}
    assert moved == {"mfcc_0"} == set(FEATURES) - set(POOL)


@given(start=st.integers(0, 399), size=st.integers(1, 300), silent=st.integers(0, 120))
def test_a_frame_has_the_same_features_in_any_window(start, size, silent):
    frames = noise_frames(700, np.random.default_rng(0))
    frames["pitch_hz"][max(0, start - silent) : start + 5] = 0
    whole = frame_features(window_of(frames).context)
    part = frame_features(window_of(frames, start, start + size).context)
    np.testing.assert_allclose(part, whole[:, start : start + size], atol=1e-4)


def test_steady_changes_give_their_slopes():
    frames, time = noise_frames(100, np.random.default_rng(0)), np.arange(100)
    frames["mfcc"][:, 3] = 2 * time
    frames["pitch_hz"] = 150 * 2 ** (0.1 * time / 12)
    frames["level_db"] = -60 + 0.5 * time
    last = {name: values[-1] for name, values in named(frames).items()}
    expected = {
        "delta_3": 2,
        "pitch": 9.9,
        "delta_pitch": 0.4,
        "relative_pitch": 2.5,
        "energy": 12.5,
        "energy_range": 25,
        "energy_rise": 6,
    }
    assert {name: last[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_digital_silence_has_finite_single_precision_features():
    features = frame_features(window_of(analyse(np.zeros(16_000, np.float32))).context)
    assert np.isfinite(features).all()
    assert features.dtype == np.float32
