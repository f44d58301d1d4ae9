"""A worker's treatment of other machines' streams, on a clock that the test turns."""

from types import SimpleNamespace

import numpy as np
import pytest

from streamload.daemon.inference import stream_table
from streamload.daemon.inference.setup import Setup
from streamload.daemon.protocol import InferenceJob, Scoring
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import FRAME
from streamload.transport.wire import Packet, Refused

HUSH = analyse(np.zeros(8_240, np.float32)).tobytes()  # one hop


class Host:
    def __init__(self, frames, skew_s):
        job = InferenceJob("", None, False, Scoring(models=["emotion"]), expected={}, reserved=[])
        self.streams = stream_table.StreamTable(job, Setup.load(job.scoring))
        self.now, self._frames, self._skew_s = 1000.0, frames, skew_s

    def receive(self, hop, late_s=0.0, more=False, **changes):
        self.now = 1000 + hop / 2 + late_s
        sent = 1000 + hop / 2 + self._skew_s
        data = self._frames[50 * hop : 50 * hop + 50].tobytes()
        fields = {
            "stream": "far",
            "capture_id": "a",
            "live": True,
            "first_frame": 50 * hop,
            "data": data,
        }
        packet = Packet(**fields | {"time": sent, "sent": sent} | changes)
        batches = filter(None, self.streams.push(packet, remote=True, more=more))
        return [message for batch in batches for message in batch.messages]

    def tick(self, later_s):
        self.now += later_s
        return [message for batch in self.streams.tick() for message in batch.messages]


@pytest.fixture(params=[-3600, 3600], ids=["slow clock", "fast clock"])
def host(request, talk, monkeypatch):
    host = Host(analyse(talk), request.param)
    clocks = SimpleNamespace(time=lambda: host.now, monotonic=lambda: host.now)
    monkeypatch.setattr(stream_table, "time", clocks)
    return host


def spans(messages):
    return [(m.start_s, m.end_s) for m in messages if m.type == "prediction"]


def test_late_sound_is_dropped_and_counted_whatever_the_senders_clock_says(host):
    before = [message for hop in range(4) for message in host.receive(hop)]
    late = [message for hop in range(4, 8) for message in host.receive(hop, late_s=5.5 - hop / 2)]
    after = [message for hop in range(12, 16) for message in host.receive(hop)]
    assert spans(before)[-1][1] == 2.0
    assert not spans(late)
    assert [message.end_s for message in late if message.type == "utterance"] == [2.0]
    assert spans(after)[0][0] >= 6.0
    assert [message for message in after if message.type == "status"][-1].dropped_frames == 200
    assert after[-1].time == pytest.approx(host.now, abs=0.01)


def test_a_worker_that_stays_behind_never_takes_its_delay_for_the_senders_clock(host):
    for hop in range(120):
        host.receive(hop, late_s=hop / 39.5, more=hop >= 10, data=HUSH)
    (status,) = host.tick(1)
    assert status.dropped_frames == 50 * 80  # all that were over a second late


def test_a_senders_clock_that_is_set_back_is_followed_between_bursts(host):
    for hop in range(30):
        stamp = 1000 + hop / 2 - 600 * (hop > 2)
        host.receive(hop, more=True, data=HUSH, time=stamp, sent=stamp)
        host.receive(hop, stream="other", data=HUSH)
    status = next(message for message in host.tick(1) if message.stream == "far")
    assert status.delay_s == 0


@pytest.mark.parametrize("sign", [-1, 1])
def test_no_claim_of_a_sender_gives_a_time_that_cannot_be_shown(host, sign):
    (status,) = host.receive(0, live=False, time=sign * 1e11, sent=-sign * 1e11)
    assert 0 <= status.time <= host.now


def test_a_late_recording_is_never_dropped(host):
    received = [message for hop in range(6) for message in host.receive(hop, 10 * hop, live=False)]
    assert [end_s for _, end_s in spans(received)][-4:] == [1.5, 2.0, 2.5, 3.0]


def test_a_name_belongs_to_one_sender_until_it_goes_quiet(host):
    (first,) = host.receive(0)
    with pytest.raises(Refused, match="already called far"):
        host.receive(1, capture_id="b")
    assert host.receive(4, capture_id="b")[-1].run != first.run


def test_a_restarted_sender_keeps_its_name_and_nothing_is_published_twice(host):
    before = [message for hop in range(4) for message in host.receive(hop, live=False)]
    after = [message for hop in range(6) for message in host.receive(hop, live=False, restarts=1)]
    assert [end_s for _, end_s in spans(before + after)][-4:] == [1.5, 2.0, 2.5, 3.0]
    assert {message.run for message in before}.isdisjoint(message.run for message in after)


def states(host, *parts):
    """The state after each of these runs of frames."""
    hop, found = 0, []
    for frames in parts:
        for start in range(0, len(frames), 50):
            host.receive(hop, data=frames[start : start + 50].tobytes())
            hop += 1
        host.now += 1.5
        found.append(host.tick(0)[-1].state)
    return found


def zeros(length_s):
    return np.frombuffer(HUSH * round(2 * length_s), FRAME)


def test_the_pauses_of_a_noise_gate_are_not_a_dead_input_but_a_long_mute_is(host, talk):
    speech = analyse(talk)[:200]
    found = states(host, speech, zeros(10), speech, zeros(14), zeros(1))
    assert found == ["speech", "no_speech", "speech", "no_speech", "dead_input"]


def test_zeros_from_the_start_or_after_a_rooms_noise_are_reported_at_once(host, talk):
    room = analyse(np.random.default_rng(0).normal(0, 1e-3, 64_240).astype(np.float32))
    found = states(host, zeros(1.5), analyse(talk)[:200], room, zeros(1.5))
    assert found == ["dead_input", "speech", "no_speech", "dead_input"]


def test_a_silent_sender_is_lost_and_then_forgotten(host):
    host.receive(0)
    assert host.tick(3)[-1].state == "device_lost"
    assert host.tick(stream_table.FORGET_AFTER_S)[-1].state == "ended"
    assert host.tick(5) == []


def test_one_stream_too_many_is_refused(host):
    for number in range(stream_table.MAX_STREAMS):
        host.receive(0, stream=f"s{number}", data=b"")
    with pytest.raises(Refused, match="more than 500"):
        host.receive(0)
    host.receive(0, stream="s0", last=True)
    assert host.receive(0)
