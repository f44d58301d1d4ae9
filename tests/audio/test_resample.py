import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from streamload.audio.resample import Conditioner
from streamload.errors import InputError
from support.chunking import chunked, cuts
from support.media import error_db


def conditioned(chunks, rate_hz=16_000, channel=None):
    conditioner = Conditioner(rate_hz, channel)
    return np.concatenate([*map(conditioner.push, chunks), conditioner.flush()])


@given(cuts, st.sampled_from([8_000, 16_000, 44_100, 48_000]), st.integers(1, 4))
def test_any_chunking_gives_the_same_samples(fractions, rate_hz, channels):
    sound = np.random.default_rng(0).normal(0, 0.1, (20_011, channels)).astype(np.float32)
    sound[5_000:12_000, -1] = -sound[5_000:12_000, 0]
    whole = conditioned([sound], rate_hz)
    assert len(whole) == pytest.approx(len(sound) * 16_000 / rate_hz, abs=1)
    np.testing.assert_array_equal(conditioned(chunked(sound, fractions), rate_hz), whole)


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
@pytest.mark.parametrize("channel", [None, 2, "each"])
def test_samples_that_wait_until_they_are_wanted_come_no_later(rate_hz, channel):
    sound = np.random.default_rng(0).normal(0, 0.1, (rate_hz, 2)).astype(np.float32)
    eager, lazy, given_out, parts = (
        Conditioner(rate_hz, channel),
        Conditioner(rate_hz, channel),
        0,
        [],
    )
    for chunk in np.array_split(sound, 97):
        given_out += len(eager.push(chunk))
        lazy.hold(chunk)
        parts.append(lazy.release(1600 - sum(map(len, parts)) % 1600))
        assert sum(map(len, parts)) // 1600 == given_out // 1600
    assert sum(map(bool, map(len, parts))) < len(parts) / 3
    whole = conditioned([sound], rate_hz, channel)
    np.testing.assert_array_equal(np.concatenate([*parts, lazy.flush()]), whole)


def test_a_stream_equals_resampling_the_whole(speech):
    heard = conditioned(np.array_split(speech, 50), 44_100)
    np.testing.assert_array_equal(heard, soxr.resample(speech, 44_100, 16_000))


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("u1", [0, 128, 192]),
        ("i1", [-128, 0, 64]),
        ("<i2", [-(2**15), 0, 2**14]),
        (">i2", [-(2**15), 0, 2**14]),
        ("i4", [-(2**31), 0, 2**30]),
        ("f2", [-1, 0, 0.5]),
        ("f8", [-1, 0, 0.5]),
    ],
)
def test_samples_are_scaled_by_their_type(dtype, values):
    heard = conditioned([np.array(values, dtype)])
    assert (heard.dtype, heard.tolist()) == (np.float32, [-1, 0, 0.5])


@pytest.mark.parametrize(
    "gains",
    [(1, 1), (1, 0), (0, 1), (1, -1), (1, -0.5), (0.3, 1), (0, 0, 1, -1), (0, 0, 1, 0, 0, 0, 0, 0)],
)
def test_silent_and_inverted_channels_leave_the_voice_as_it_is(speech, gains):
    hiss = np.random.default_rng(0).normal(0, 1e-5, (len(speech), len(gains)))
    heard = conditioned(np.array_split(np.outer(speech, gains) + hiss, 1000))
    assert error_db(heard, speech) < -50


def test_a_mix_follows_a_cable_that_is_turned_round(speech):
    stereo = np.concatenate([np.outer(speech, (1, -1)), np.outer(speech, (1, 1))])
    assert error_db(conditioned([stereo])[-160_000:], speech[-160_000:]) < -50


def test_both_sides_of_a_call_are_heard_or_one_is_chosen(speech):
    silence = np.zeros(len(speech) + 32_000, np.float32)
    call = np.stack([np.r_[speech, silence], np.r_[silence, speech]], axis=1)
    assert error_db(conditioned([call]), call.sum(axis=1)) < -50
    np.testing.assert_array_equal(conditioned([call], channel=2), call[:, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e30, 1e300])
def test_a_bad_sample_does_not_spread(speech, bad):
    stereo = np.outer(speech, (1.0, -1.0))
    clean = conditioned([stereo], 48_000)
    stereo[20_000, 0] = bad
    conditioner = Conditioner(48_000)
    assert error_db(np.r_[conditioner.push(stereo), conditioner.flush()], clean) < -30
    assert conditioner.bad_samples == 1


@pytest.mark.parametrize(
    ("chunks", "options", "cause"),
    [
        ([np.zeros(9)], {"rate_hz": 48}, "sample rate"),
        ([np.zeros(9)], {"rate_hz": np.nan}, "sample rate"),
        ([np.zeros(9)], {"channel": 2}, "only channel 1"),
        ([np.zeros((9, 2))], {"channel": 0}, "channels 1 to 2"),
        ([np.zeros((2, 999))], {}, r"\(samples, channels\)"),
        ([np.zeros((9, 2)), np.zeros(9)], {}, "2 channels got a chunk with 1"),
        ([np.zeros(9, np.int64)], {}, "int64"),
        ([np.zeros(9, complex)], {}, "complex"),
    ],
)
def test_what_cannot_be_sound_is_refused(chunks, options, cause):
    with pytest.raises(InputError, match=cause):
        conditioned(chunks, **options)
