import numpy as np
import pytest

from streamload.audio.clock import Offset


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_a_drifting_clock_is_followed_for_a_day_through_jitter(drift):
    clock, true = Offset(memory_s=10), np.arange(0, 86_400, 0.5)
    theirs, arrivals = (
        true * (1 + drift),
        true + np.random.default_rng(0).exponential(0.02, len(true)),
    )
    found = [
        their + clock.update(their, came) for their, came in zip(theirs, arrivals, strict=True)
    ]
    assert np.abs(found - true)[20:].max() < 0.02


def test_a_backlog_after_a_long_stall_is_seen_as_old():
    clock = Offset(memory_s=10)
    clock.update(0, 5000)
    assert [clock.update(sent, 5600) for sent in range(1, 100)] == [5000] * 99


def test_a_clock_that_is_set_back_is_trusted_again():
    clock = Offset(memory_s=10)
    clock.update(0, 0)
    assert [clock.update(now - 3600, now) for now in range(1, 13)][-1] == 3600
