import math
import secrets
import socket
import sys
import time

import psutil
import pylsl
import pytest

from streamload.outputs.bridges import lsl
from support.published import marker, prediction, prosody, status, utterance

pylsl.set_config_content(lsl.THIS_MACHINE)  # the inlets, too, look only on loopback


@pytest.fixture
def stream():
    """A name that no other LSL program on this machine has."""
    return f"mic-{secrets.token_hex(4)}"


def inlet(name, channels=None):
    query = f"name='{name}'" + (f" and channel_count={channels}" if channels else "")
    (found,) = pylsl.resolve_bypred(query, timeout=60)
    opened = pylsl.StreamInlet(found, recover=False)
    opened.open_stream(60)
    return opened


def test_samples_have_labelled_channels_and_the_time_of_capture(bridge, publisher, stream):
    process, _ = bridge("lsl")
    captured, captured_lsl = time.time() - 2, pylsl.local_clock() - 2
    kinds = [prediction, utterance, prosody, status]
    messages = [kind(stream=stream, time=captured) for kind in kinds]
    publisher.publish(*messages)  # an outlet opens with its topic's first message
    probabilities = inlet(f"streamload/prediction/emotion/{stream}")
    labels = inlet(f"streamload/utterance/emotion/{stream}/label")
    measures = inlet(f"streamload/prosody/{stream}")
    states = inlet(f"streamload/status/{stream}")
    publisher.publish(*messages)

    assert probabilities.info().get_channel_labels() == ["anger", "neutral", "sadness"]
    sample, stamp = probabilities.pull_sample(60)
    assert sample == [0.75, 0.1875, 0.0625]
    assert stamp == pytest.approx(captured_lsl, abs=0.1)
    assert labels.pull_sample(60)[0] == ["anger"]
    assert states.pull_sample(60)[0] == ["speech"]
    heard = dict(
        zip(measures.info().get_channel_labels(), measures.pull_sample(60)[0], strict=True)
    )
    assert heard["pitch_hz"] == 212
    assert math.isnan(heard["syllables_per_s"])
    process.terminate()
    assert process.wait(60) == 0


def test_the_marker_stream_exists_before_the_first_mark(bridge, publisher):
    bridge("lsl")
    markers = inlet("streamload/marker")
    publisher.publish(marker("essai n° 1"))
    assert markers.pull_sample(60)[0] == ["essai n° 1"]


def test_a_model_with_other_labels_gets_a_new_outlet(bridge, publisher, stream):
    bridge("lsl")
    other = prediction(stream=stream, label="low", probabilities={"low": 1.0, "high": 0.0})
    publisher.publish(prediction(stream=stream), other)
    found = inlet(f"streamload/prediction/emotion/{stream}", channels=2)
    assert found.info().get_channel_labels() == ["low", "high"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tie a socket to loopback")
def test_every_port_is_confined_to_loopback(stream):
    before = set(psutil.Process().net_connections())
    with lsl.connect() as send:
        send(prediction(stream=stream))
        opened = set(psutil.Process().net_connections()) - before
        assert any(each.status == psutil.CONN_LISTEN for each in opened)
        for each in opened:
            with socket.fromfd(each.fd, each.family, each.type) as port:
                device = port.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
            assert each.laddr.ip == "127.0.0.1" or device == b"lo\0"


def test_past_the_limit_it_warns_and_carries_on(bridge, publisher, stream):
    process, _ = bridge("lsl")
    publisher.publish(*(status(stream=f"{stream}-{n}") for n in range(lsl.MAX_OUTLETS)))
    warnings = (line for line in process.stderr if "warning" in line)
    assert "PortRange" in next(warnings)
    assert "--prefix" in next(warnings)
    beyond_the_usual_ports = inlet(f"streamload/status/{stream}-50")
    publisher.publish(status(stream=f"{stream}-50", state="ended"))
    assert beyond_the_usual_ports.pull_sample(60)[0] == ["ended"]
