from contextlib import suppress

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from streamload.frontend.analyser import MAX_SAMPLE, analyse
from streamload.frontend.frames import FRAME
from streamload.transport import wire

VALUES = FRAME.itemsize // 4
GOOD = {"stream": "mic", "take": "a", "live": True, "first_frame": 0, "time": 1.0, "sent": 1.0}

frame_data = arrays(
    "<f4", st.tuples(st.integers(0, 3), st.just(VALUES)), elements=st.floats(-999, 999, width=32)
).map(np.ndarray.tobytes)
packets = st.builds(
    wire.Packet,
    stream=st.from_regex(r"[a-zé0-9][a-z0-9_.-]{0,63}", fullmatch=True),
    take=st.text(max_size=20),
    live=st.booleans(),
    first_frame=st.integers(0, 10**10),
    data=frame_data,
    time=st.floats(0, 4e9),
    sent=st.floats(0, 4e9),
    problem=st.none() | st.text(max_size=50),
    last=st.booleans(),
)


def assert_refused_or_harmless(data):
    with suppress(wire.Refused):
        packet = wire.decode(data)
        assert np.isfinite([*packet.frames.view("<f4"), packet.time, packet.sent]).all()
        assert "/" not in packet.stream


@given(packets)
def test_a_packet_arrives_as_it_was_sent(packet):
    assert wire.decode(wire.encode(packet)) == packet


@given(st.binary(max_size=200))
def test_any_bytes_are_refused_or_harmless(data):
    assert_refused_or_harmless(data)


@given(packets, st.binary(min_size=1, max_size=4))
def test_a_packet_damaged_or_cut_anywhere_is_refused_or_harmless(packet, noise):
    data = wire.encode(packet)
    for place in range(len(data)):
        assert_refused_or_harmless(data[:place] + noise + data[place + len(noise) :])
        with pytest.raises(wire.Refused):
            wire.decode(data[:place])


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"stream": "mic/"},
        {"stream": ".."},
        {"first_frame": -1},
        {"time": float("nan")},
        {"sent": float("inf")},
        {"data": bytes(FRAME.itemsize - 1)},
        {"data": bytes(FRAME.itemsize * (wire.MAX_FRAMES + 1))},
        {"data": np.full(VALUES, np.nan, "<f4").tobytes()},
        {"data": np.full(VALUES, 1e30, "<f4").tobytes()},
    ],
)
def test_what_could_harm_a_stream_is_refused(change):
    with pytest.raises(wire.Refused):
        wire.decode(msgspec.msgpack.encode(GOOD | change))


@pytest.mark.parametrize("peak", [0, 1, MAX_SAMPLE])
def test_the_frames_of_any_sound_pass(peak):
    square = np.random.default_rng(0).choice([-peak, peak], 8_240).astype(np.float32)
    frames = analyse(square)
    packet = wire.decode(wire.encode(wire.Packet(**GOOD, data=frames.tobytes())))
    assert np.array_equal(packet.frames, frames)
