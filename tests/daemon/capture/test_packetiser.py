from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.audio.chunk import AudioChunk
from streamload.audio.sources import SourceSpec
from streamload.daemon.capture.packetiser import Packetiser
from streamload.frontend.analyser import analyse
from streamload.steps import finish


def live_packetiser(**spec):
    return Packetiser(
        SourceSpec("mic", "mic", **spec), SimpleNamespace(live=True, rate_hz=16_000), "a"
    )


@given(st.lists(st.integers(0, 20_000), max_size=5).map(sorted))
def test_any_blocks_give_the_same_packets_each_ending_on_a_hop(talk, cuts):
    packetiser, samples, received, packets = live_packetiser(), talk[:20_000], 0, []
    for part in np.split(samples, cuts):
        received += len(part)
        packets += finish(packetiser.pushing(AudioChunk(part, 100 + received / 16_000)))
    packets += finish(packetiser.pushing(AudioChunk(time=101.25, last=True)))
    assert [packet.first_frame for packet in packets] == [0, 50, 100]
    assert [packet.time for packet in packets] == pytest.approx([100.515, 101.015, 101.25])
    frames = np.concatenate([packet.frames for packet in packets])
    np.testing.assert_allclose(frames["mfcc"], analyse(samples)["mfcc"], atol=1e-3)


@pytest.mark.parametrize(("is_paused", "dropped"), [(False, 300), (True, 0)])
def test_positions_follow_the_clock_over_a_gap_and_only_a_loss_counts(talk, is_paused, dropped):
    packetiser = live_packetiser()
    finish(packetiser.pushing(AudioChunk(talk[:8_240], 100.0)))
    if is_paused:
        packetiser.interrupt()
    (packet,) = finish(packetiser.pushing(AudioChunk(talk[:8_240], 103.5, after_gap=not is_paused)))
    assert (packet.first_frame, packet.dropped_frames) == (350, dropped)


def test_live_sound_keeps_to_the_clock_after_a_restart(talk):
    packetiser = live_packetiser(first_frame=700, sent_frames=700, sent_time=100.0)
    (packet,) = finish(packetiser.pushing(AudioChunk(talk[:8_240], 102.5)))
    assert packet.first_frame == 900
