import socket
import time

import pytest
from pythonosc.osc_bundle import OscBundle

from support.published import episode, marker, prediction, prosody, status, utterance


@pytest.fixture
def relay(bridge, publisher):
    """Publish a message, and return the bundle's time and values as they come off the wire."""
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        bridge("osc", "--port", receiver.getsockname()[1])

        def send(message):
            publisher.publish(message)
            bundle = OscBundle(receiver.recv(65536))
            return bundle.timestamp, {each.address: each.params[0] for each in bundle}

        yield send


def test_each_value_has_an_address(relay):
    assert relay(prediction())[1] == {
        "/streamload/prediction/emotion/mic/probabilities/anger": 0.75,
        "/streamload/prediction/emotion/mic/probabilities/neutral": 0.1875,
        "/streamload/prediction/emotion/mic/probabilities/sadness": 0.0625,
        "/streamload/prediction/emotion/mic/cluster": 2,
        "/streamload/prediction/emotion/mic/label": "anger",
    }
    assert relay(prosody(vs_baseline={"pitch_st": 1.5, "pause_ratio": None}))[1] == {
        "/streamload/prosody/mic/pitch_hz": 212,
        "/streamload/prosody/mic/loudness_db": -24,
        "/streamload/prosody/mic/pause_ratio": 0.25,
        "/streamload/prosody/mic/vs_baseline/pitch_st": 1.5,
    }
    assert relay(status(level_db=None))[1] == {"/streamload/status/mic/state": "speech"}
    assert relay(marker("essai n° 1"))[1] == {"/streamload/marker/all/text": "essai n° 1"}


def test_values_speakers_reasons_and_episodes_have_addresses(relay):
    def sent(message):
        return [(name.partition("/mic/")[2], value) for name, value in relay(message)[1].items()]

    numbers = {"label": None, "probabilities": None, "cluster": None, "values": {"effort": 61}}
    assert sent(prediction(speaker="ada", **numbers)) == [("speaker", "ada"), ("values/effort", 61)]
    assert type(sent(prediction(**numbers))[0][1]) is float
    doubt = sent(prediction(state="uncertain", reason="no_baseline", **numbers))
    assert doubt[1:] == [("reason", "no_baseline"), ("label", "uncertain")]
    assert sent(episode()) == [("peak", 0.75), ("active/anger", 1), ("start", "anger")]
    assert sent(episode(end_s=3))[1:] == [("active/anger", 0), ("end", "anger")]


def test_odd_labels_make_legal_addresses(relay):
    odd = {"très *": 0.5, "a/b": 0.5}
    _, values = relay(utterance(probabilities=odd, state="uncertain", label=None, cluster=None))
    assert values == {
        "/streamload/utterance/emotion/mic/probabilities/tr%C3%A8s%20%2A": 0.5,
        "/streamload/utterance/emotion/mic/probabilities/a%2Fb": 0.5,
        "/streamload/utterance/emotion/mic/label": "uncertain",
    }


def test_a_bundle_carries_the_capture_time_but_never_the_future(relay):
    captured = time.time() - 5
    assert relay(status(time=captured))[0] == pytest.approx(captured, abs=1e-3)
    assert relay(status(time=captured + 3600))[0] <= time.time()


def test_it_sends_to_an_ipv6_address(ipv6, bridge, publisher):
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("::1", 0))
        receiver.settimeout(60)
        bridge("osc", "--host", "::1", "--port", receiver.getsockname()[1])
        publisher.publish(marker("trial 1"))
        assert [each.params for each in OscBundle(receiver.recv(65536))] == [["trial 1"]]
