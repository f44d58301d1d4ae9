"""`--channel each`, through the real processes."""

import subprocess

import numpy as np
import pytest
import soxr

from streamload import baselines
from streamload.frontend.analyser import analyse
from support.channels import TURN_S, turns_of, two_people
from support.daemon import bodies, cli, pcm
from support.media import write_wav


def predictions(daemon, stream):
    return [message for message in daemon.all("prediction") if message.stream == stream]


def test_each_channel_of_a_pipe_has_only_its_own_person(daemon, speech):
    samples = soxr.resample(two_people(speech, turns=4), 16_000, 44_100)
    flags = "--source", "call=-", "--channel", "each", "--channels", 2, "--rate", 44_100
    assert cli("run", *flags, "--quiet", input=pcm(samples)).returncode == 0
    daemon.next("status", stream="call-2", state="ended")
    assert turns_of(predictions(daemon, "call-1")) == {0, 2}
    assert turns_of(predictions(daemon, "call-2")) == {1, 3}


def test_one_file_is_split_beside_one_that_is_not_and_survives_a_lost_worker(
    daemon, speech, short_talk, tmp_path
):
    call = write_wav(tmp_path / "call.wav", two_people(speech, turns=3))
    daemon.start("--source", call, "--source", short_talk, "--channel", "call=each")
    daemon.next("prediction", stream="call-2")
    daemon.processes()["inference 1"].kill()
    daemon.next("status", stream="call-2", state="ended")
    assert {message.stream for message in daemon.seen} == {"call-1", "call-2", "short"}
    assert turns_of(predictions(daemon, "call-1")) == {0, 2}
    ends_s = [message.end_s for message in predictions(daemon, "call-2")]
    assert set(np.diff(ends_s)) == {0.5}
    assert TURN_S < ends_s[0] < ends_s[-1] <= 2 * TURN_S + 0.5


def test_each_channel_of_a_microphone(daemon, microphone, speech, tmp_path):
    subprocess.run(["pactl", "unload-module", "module-null-sink"], check=True)
    stereo = ["module-null-sink", "sink_name=vmic", "rate=48000", "channels=2", "norewinds=1"]
    subprocess.run(["pactl", "load-module", *stereo], check=True)
    only_second = np.tile(two_people(speech)[TURN_S * 16_000 :], (20, 1))
    microphone.start_playing(write_wav(tmp_path / "second.wav", only_second))
    daemon.start("--channel", "each")
    for _ in range(4):
        daemon.next("prediction", stream="mic-2")
    assert daemon.next("status", stream="mic-1").level_db is not None
    assert not predictions(daemon, "mic-1")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--speaker", "call-3=ada"], "the streams are call-1, call-2"),
        (["--source", "call-2=-"], "two streams are called call-2"),
    ],
)
def test_what_shows_only_once_a_file_is_open_is_refused(flags, cause, speech, tmp_path):
    baselines.save("ada", analyse(speech))
    call = write_wav(tmp_path / "call.wav", np.zeros((8_000, 2), np.float32))
    done = cli("run", "--source", call, "--channel", "call=each", *flags, input=b"")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_mono_file_gives_one_stream_and_a_warning(tmp_path):
    mono = write_wav(tmp_path / "mono.wav", np.zeros(8_000, np.float32))
    done = cli("run", "--source", mono, "--channel", "each", "--json")
    assert {body["stream"] for body in bodies(done.stdout)} == {"mono-1"}
    assert "only one channel" in done.stderr
