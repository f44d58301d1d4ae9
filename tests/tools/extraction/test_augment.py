import numpy as np
import pytest

from streamload.frontend.frames import RATE_HZ
from streamload_tools.extraction import augment
from streamload_tools.extraction.augment import Acoustics


def rng(seed=0):
    return np.random.default_rng(seed)


def tone(hz):
    return np.sin(2 * np.pi * hz * np.arange(RATE_HZ) / RATE_HZ).astype(np.float32)


def ratio_db(samples, reference):
    return 10 * np.log10(np.square(samples).sum() / np.square(reference).sum())


@pytest.mark.parametrize("noises", [[], [tone(100)[:999]], [np.zeros(50, np.float32)]])
def test_noise_is_ten_decibels_down(speech, noises):
    added = augment.noise(speech, rng(), Acoustics(noises)) - speech
    assert ratio_db(added, speech) == pytest.approx(-10, abs=0.01)


def test_the_room_is_as_loud_as_the_direct_sound_and_decays_in_half_a_second():
    click = np.zeros(RATE_HZ, np.float32)
    click[0] = 1
    heard = augment.room(click, rng(), Acoustics())
    assert ratio_db(heard[1:], heard[:1]) == pytest.approx(0, abs=0.1)
    assert ratio_db(heard[4001:6001], heard[1:2001]) == pytest.approx(-30, abs=1)


def test_the_telephone_passes_only_its_band():
    gains_db = {
        hz: ratio_db(augment.telephone(tone(hz), rng(), Acoustics()), tone(hz))
        for hz in (100, 1000, 3000, 4100)
    }
    assert gains_db[1000] == pytest.approx(0, abs=0.1)
    assert gains_db[3000] == pytest.approx(0, abs=0.1)
    assert max(gains_db[100], gains_db[4100]) < -30


def test_quiet_is_twenty_decibels_down(speech):
    assert ratio_db(augment.quiet(speech, rng(), Acoustics()), speech) == pytest.approx(
        -20, abs=0.01
    )


def test_speed_moves_pitch_and_length_together():
    faster = augment.at_speed(tone(400), 1.25)
    assert len(faster) == RATE_HZ / 1.25
    assert np.abs(np.fft.rfft(faster, RATE_HZ)).argmax() == 500


@pytest.mark.parametrize("samples", [tone(300), tone(300)[:1], np.zeros(900, np.float32)])
def test_a_channel_keeps_length_and_type_and_follows_its_seed(samples):
    for seed in range(20):
        heard = augment.channel(samples, rng(seed), Acoustics([tone(50)]))
        assert (heard.shape, heard.dtype) == (samples.shape, np.float32)
        assert np.isfinite(heard).all()
        assert np.array_equal(heard, augment.channel(samples, rng(seed), Acoustics([tone(50)])))


def test_suppression_lowers_the_floor_and_leaves_the_voice():
    bands = np.full((100, 80), -60, np.float32)
    bands[30:70] = -20
    change = augment.suppress(bands, rng()) - bands
    assert change[:25].max() <= -5
    assert not change[35:65].any()


def test_a_measured_room_starts_at_its_direct_sound_and_keeps_the_level():
    click, impulse = np.zeros((2, 4000), np.float32)
    click[100], impulse[[900, 1400]] = 1, (0.4, 0.3)
    echoed = augment.room(click, rng(), Acoustics(rooms=[impulse]))
    direct = 100 + augment.BEFORE_DIRECT_SAMPLES
    assert echoed[[direct, direct + 500]] == pytest.approx([0.8, 0.6], abs=1e-4)
