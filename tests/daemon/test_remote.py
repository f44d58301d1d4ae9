"""Capture on one machine and inference on another, as two homes on loopback."""

import os
import socket
import subprocess
import time

import msgspec
import numpy as np
import pytest
import zmq

from streamload.frontend.analyser import analyse
from streamload.transport import endpoints, keys, wire
from streamload.transport.subscriber import Subscriber
from support.daemon import PATIENCE_S, cli, pcm, wait_for


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"tcp://127.0.0.1:{free.getsockname()[1]}"


@pytest.fixture
def laptop(tmp_path):
    return os.environ | {"STREAMLOAD_HOME": str(tmp_path / "laptop")}


def test_only_an_allowed_key_can_feed_the_host(daemon, port, laptop, talk, long_talk):
    keys.allow("someone-else", "ab" * 32)
    daemon.start("--listen", port, "--secure")
    host_key, own_key = cli("keys").stdout.strip(), cli("keys", env=laptop).stdout.strip()
    capture = ["capture", "--connect", port]

    unknown = cli(*capture, "--source", long_talk, "--server-key", host_key, env=laptop)
    assert unknown.returncode == 2
    assert own_key in unknown.stderr
    assert cli("keys", "--allow", f"laptop={own_key}").returncode == 0
    for key_flags in ([], ["--server-key", own_key]):
        flags = [*capture, "--source", long_talk, *key_flags]
        wrong = daemon.spawn(*flags, env=laptop, stderr=subprocess.PIPE, text=True)
        with wrong.stderr:
            assert "--server-key" in wrong.stderr.readline()
        wrong.kill()
    assert daemon.subscriber.receive(0) is None

    recording = pcm(np.resize(talk, 16_000 * 25))
    flags = ["--source", "booth=-", "--server-key", host_key]
    assert cli(*capture, *flags, env=laptop, input=recording).returncode == 0
    daemon.next("status", stream="booth", state="ended")
    assert daemon.all("utterance")[-1].end_s == pytest.approx(25, abs=0.5)
    assert len(daemon.all("prediction")) >= 47


def test_only_an_allowed_key_can_subscribe(daemon, long_talk, monkeypatch, tmp_path):
    keys.allow("me", host_key := keys.public_key())
    flags = ["--source", long_talk, "--publish", "tcp://127.0.0.1:*", "--secure"]
    endpoint = daemon.start(*flags).stdout.strip()
    allowed, keyless = Subscriber("", endpoint, server_key=host_key), Subscriber("", endpoint)
    monkeypatch.setenv("STREAMLOAD_HOME", str(tmp_path))
    with allowed, keyless, Subscriber("", endpoint, server_key=host_key) as stranger:
        for _ in range(4):
            assert allowed.receive(PATIENCE_S)
        assert keyless.receive(0) is stranger.receive(0) is None


def test_a_secure_endpoint_needs_an_allow_list(port):
    done = cli("start", "--listen", port, "--secure")
    assert done.returncode == 2
    assert "streamload keys --allow" in done.stderr


def test_bad_packets_and_a_wrong_clock_harm_no_stream(daemon, home, port, talk, long_talk):
    daemon.start("--listen", port, "--source", long_talk)
    frames, run = analyse(talk), daemon.next("status", stream="talk").run
    poisoned = frames[:50].copy()
    poisoned["mfcc"][7] = np.nan

    def packet(hop, **changes):
        an_hour_slow = time.time() - 3600
        data = frames[50 * hop : 50 * hop + 50].tobytes()
        fields = {
            "stream": "far",
            "capture_id": "a",
            "live": True,
            "first_frame": 50 * hop,
            "data": data,
        }
        return wire.encode(wire.Packet(**fields | changes, time=an_hour_slow, sent=an_hour_slow))

    with endpoints.new_socket(zmq.PUSH) as oversized, endpoints.new_socket(zmq.PUSH) as sender:
        oversized.connect(port)
        oversized.send(bytes(endpoints.MAX_MESSAGE_BYTES + 1))
        sender.connect(port)
        for hop in range(5):
            sender.send_multipart([b"", b"\xc1", msgspec.msgpack.encode([1, 2])])
            sender.send(packet(hop, version=2))
            sender.send(packet(hop, data=poisoned.tobytes()))
            sender.send(packet(hop, stream="far/../x"))
            sender.send(packet(hop, stream="talk", last=True))  # a local stream's name
            sender.send(packet(hop, last=hop == 4))
            time.sleep(0.5)
        daemon.next("status", stream="far", state="ended")

    far = [message for message in daemon.all("prediction") if message.stream == "far"]
    assert all(sum(m.probabilities.values()) == pytest.approx(1, abs=0.01) for m in far)
    assert far[-1].time == pytest.approx(time.time(), abs=PATIENCE_S)
    assert {message.stream for message in daemon.seen} == {"far", "talk"}
    assert daemon.fresh("prediction", stream="talk").run == run
    assert "refused a packet" in (home / "log" / "daemon.log").read_text()


def test_a_stream_that_left_while_its_worker_was_down_is_forgotten(daemon, port):
    daemon.start("--listen", port)
    with endpoints.new_socket(zmq.PUSH) as sender:
        sender.connect(port)
        hello = wire.Packet(stream="far", capture_id="a", live=False, first_frame=0, time=0, sent=0)
        sender.send(wire.encode(hello))
        daemon.next("status", stream="far")
    assert daemon.overview().streams
    daemon.processes()["inference 1"].kill()
    wait_for(lambda: not daemon.overview().streams)
