import numpy as np
import pytest

from streamload.audio.microphone import CALLBACK_SAMPLES, CALLBACKS_PER_S, held_back_s
from streamload.audio.resample import Conditioner


@pytest.mark.parametrize("rate_hz", [16_000, 22_050, 32_000, 44_100, 48_000, 96_000])
def test_the_resampler_never_makes_a_window_wait_for_another_callback(rate_hz):
    conditioner, callback = Conditioner(rate_hz), np.zeros(rate_hz // CALLBACKS_PER_S, np.float32)
    owed = np.cumsum([CALLBACK_SAMPLES - len(conditioner.push(callback)) for _ in range(1000)])
    assert owed.max() <= held_back_s(rate_hz) * 16_000
