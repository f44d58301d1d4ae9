import msgspec
import numpy as np
import pytest
from hypothesis import example, given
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
    capture_id=st.text(max_size=20),
    live=st.booleans(),
    first_frame=st.integers(0, 10**10),
    data=frame_data,
    time=st.floats(0, 4e9),
    sent=st.floats(0, 4e9),
    problem=st.none() | st.text(max_size=50),
    last=st.booleans(),
)


values = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text()


def is_taken(data):
    """Whatever is taken must be harmless."""
    try:
        packet = wire.decode(data)
    except wire.Refused:
        return False
    assert (np.abs(packet.frames.view("<f4")) <= wire.MAX_VALUE).all()
    assert np.isfinite([packet.time, packet.sent]).all()
    assert min(packet.first_frame, packet.dropped_frames, packet.restarts) >= 0
    assert "/" not in packet.stream
    return True


@given(packets)
def test_a_packet_arrives_as_it_was_sent(packet):
    assert wire.decode(wire.encode(packet)) == packet


@given(st.binary(max_size=200))
def test_random_bytes_are_refused(data):
    assert not is_taken(data)


@given(values)
@example("a/b")
@example(-1)
@example(float("nan"))
def test_any_value_in_any_field_is_refused_or_harmless(value):
    fields = [*wire.Packet.__struct_encode_fields__, "a field of a later version"]
    taken = [is_taken(msgspec.msgpack.encode(GOOD | {field: value})) for field in fields]
    assert taken[-1]
    assert not all(taken)


@given(st.integers(0, VALUES - 1), st.floats(width=32))
def test_frames_are_taken_only_if_every_value_is_possible(place, value):
    frame = np.zeros(VALUES, "<f4")
    frame[place] = value
    data = msgspec.msgpack.encode(GOOD | {"data": frame.tobytes()})
    assert is_taken(data) == (abs(value) <= wire.MAX_VALUE)


@given(packets, st.binary(min_size=1, max_size=4))
def test_a_packet_damaged_anywhere_is_refused_or_harmless_and_a_cut_one_refused(packet, noise):
    data = wire.encode(packet)
    places = range(len(data))
    taken = [is_taken(data[:place] + noise + data[place + len(noise) :]) for place in places]
    assert set(taken) == {True, False}  # damage to the low bytes of a time is harmless
    assert not any(is_taken(data[:place]) for place in places)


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
    packet = wire.decode(wire.encode(GOOD | {"data": frames.tobytes()}))
    assert np.array_equal(packet.frames, frames)
