import math
import secrets
import shutil
import subprocess
import sys
import time

import pylsl
import pytest

from support.published import episode, marker, prediction, prosody, status, utterance

# The inlets look as a recorder does by default, but only on loopback: without the multicast groups.
pylsl.set_config_content("""
[ports]
IPv6 = disable
[multicast]
AddressesOverride = {127.0.0.1}
Interfaces = {127.0.0.1}
ListenAddress = 127.0.0.1
""")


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


def test_values_speakers_and_episodes_have_streams_of_their_own(bridge, publisher, stream):
    def pulled(opened):
        return dict(zip(opened.info().get_channel_labels(), opened.pull_sample(60)[0], strict=True))

    bridge("lsl")
    episodes = inlet("streamload/episode")  # before the first one
    whose = {"stream": stream, "speaker": "ada"}
    numbers = prediction(label=None, probabilities=None, values={"effort": 61.5}, **whose)
    load = prediction(task="load", probabilities={"high": 0.25, "low": 0.75}, **whose)
    publisher.publish(numbers, load, prosody(baseline="ada", **whose))
    values = inlet(f"streamload/prediction/emotion/{stream}/values")
    details = inlet(f"streamload/prediction/emotion/{stream}/details")
    publisher.publish(numbers, episode(**whose))

    assert pulled(values) == {"effort": 61.5}
    assert pulled(details) == {"state": "ok", "reason": "", "speaker": "ada", "baseline": ""}
    assert pulled(episodes) == {"name": "anger", "phase": "start", "task": "emotion", **whose}
    # Recorders rely on the channels' places.
    stored = inlet(f"streamload/prediction/load/{stream}").info().get_channel_labels()
    assert stored == ["high", "low"]
    assert inlet(f"streamload/prosody/{stream}").info().channel_count() == 15


def test_a_model_with_other_labels_gets_a_new_outlet(bridge, publisher, stream):
    bridge("lsl")
    other = prediction(stream=stream, label="low", probabilities={"low": 1.0, "high": 0.0})
    publisher.publish(prediction(stream=stream), other)
    found = inlet(f"streamload/prediction/emotion/{stream}", channels=2)
    assert found.info().get_channel_labels() == ["low", "high"]


@pytest.mark.skipif(not shutil.which("ss"), reason="needs Linux, and ss from iproute2")
def test_every_port_is_confined_to_loopback(bridge):
    process, _ = bridge("lsl")
    sockets = subprocess.check_output(["ss", "-Hanptu"], text=True).splitlines()
    own = [row.split()[4] for row in sockets if f"pid={process.pid}," in row]
    assert {address.rpartition(":")[0] for address in own} == {"127.0.0.1", "0.0.0.0%lo"}


CRAMPED_BRIDGE = """
import resource, runpy
from streamload.outputs.bridges import lsl

lsl.MAX_OUTLETS = 40  # more than fit in 128 files, and than the 32 ports that a recorder tries
resource.setrlimit(resource.RLIMIT_NOFILE, (128, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
runpy.run_module("streamload", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on open files")
def test_past_the_limit_it_warns_and_carries_on(spawn, publisher, stream):
    process = spawn(sys.executable, "-c", CRAMPED_BRIDGE, "bridge", "lsl")
    publisher.wait_for_subscriber()
    publisher.publish(*(status(stream=f"{stream}-{n}") for n in range(40)))
    assert "--prefix" in next(line for line in process.stderr if "warning" in line)
    offered = inlet(f"streamload/status/{stream}-35")
    publisher.publish(status(stream=f"{stream}-35", state="ended"))
    assert offered.pull_sample(60)[0] == ["ended"]
