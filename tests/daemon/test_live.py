"""From a source to a subscriber, through the real processes."""

import csv
import json
import os
import re
import signal
import subprocess
from collections import defaultdict

import numpy as np
import pytest
import soxr
import zmq

from streamload import baselines
from streamload.frontend.analyser import analyse
from support.daemon import PATIENCE_S, bodies, cli, is_gone, pcm, wait_for
from support.media import write_wav


def assert_same_results(live, offline):
    for kind in ("prediction", "utterance"):
        ours, theirs = bodies(live, kind), bodies(offline, kind)
        assert [(m["start_s"], m["end_s"]) for m in ours] == [
            (m["start_s"], m["end_s"]) for m in theirs
        ]
        assert ours
        for one, other in zip(ours, theirs, strict=True):
            assert one["probabilities"] == pytest.approx(other["probabilities"], abs=0.01)


def test_real_clips_reach_a_bare_subscriber_through_a_microphone(daemon, microphone, corpora):
    with (corpora / "crema-d" / "manifest.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["emotion"] == "anger"]
    endpoint = daemon.start().stdout.strip()
    assert json.loads(cli("status", "--json").stdout)["publish"] == endpoint
    processes = daemon.processes().values()
    with zmq.Context() as context, context.socket(zmq.SUB) as bare:
        bare.rcvtimeo = 1000 * PATIENCE_S
        bare.subscribe("prediction/emotion/mic/")
        bare.connect(endpoint)
        for row in rows[:2]:
            microphone.play(corpora / "crema-d" / row["file"])
        topic, body = bare.recv_multipart()
    prediction = json.loads(body)
    assert (topic, prediction["type"]) == (b"prediction/emotion/mic/", "prediction")
    assert sum(prediction["probabilities"].values()) == pytest.approx(1, abs=0.01)
    daemon.next("utterance", stream="mic")

    assert cli("stop").returncode == 0
    assert all(map(is_gone, processes))
    assert cli("status").returncode == 1


def test_a_file_gives_what_predict_gives(short_talk):
    live = cli("run", "--source", short_talk, "--json")
    assert live.returncode == 0
    assert_same_results(live.stdout, cli("predict", short_talk, "--timeline", "--json").stdout)
    assert bodies(live.stdout)[-1]["state"] == "ended"


def test_a_piped_recording_loses_nothing_at_any_speed(speech, tmp_path):
    clip = write_wav(tmp_path / "minute.wav", np.resize(speech, 60 * 16_000))
    live = cli("run", "--source", "-", "--json", input=clip.read_bytes()[44:])
    assert_same_results(live.stdout, cli("predict", clip, "--timeline", "--json").stdout)
    times = [body["time"] for body in bodies(live.stdout, "prediction")]
    assert times == pytest.approx(sorted(times), abs=1e-3)


def test_pcm_of_another_rate_and_type_with_nan_in_it(talk):
    right = soxr.resample(talk, 16_000, 44_100)
    right[30_000:30_050] = np.nan
    stereo = np.stack([np.zeros_like(right), right], axis=1).astype("<f4").tobytes()
    options = ["--rate", 44_100, "--channels", 2, "--sample-type", "float32", "--channel", 2]
    done = cli("run", "--source", "call=-", "--json", *options, input=stereo + b"\x00")
    (utterance,) = bodies(done.stdout, "utterance")
    assert utterance["stream"] == "call"
    assert utterance["end_s"] == pytest.approx(len(talk) / 16_000, abs=0.3)
    assert sum(utterance["probabilities"].values()) == pytest.approx(1, abs=0.01)


def test_noise_zeros_and_clipping_get_a_status_and_never_a_label():
    noise = np.random.default_rng(0).normal(0, 0.05, 48_000)
    samples = np.concatenate((noise, np.zeros(48_000), 30 * noise))
    messages = bodies(cli("run", "--source", "-", "--json", input=pcm(samples)).stdout)
    assert {message["type"] for message in messages} == {"status"}
    dead = next(status for status in messages if status["state"] == "dead_input")
    assert "permission" in dead["hint"]
    assert not any(status["clipping"] for status in messages[: messages.index(dead)])
    assert any(status["clipping"] for status in messages)


def test_no_process_imports_what_it_does_not_need(daemon, home, short_talk):
    def imported(text, process=""):
        return set(re.findall(rf"{process}import time:.*\| +(\w+)", text))

    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = cli("run", "--source", short_talk, "--quiet", env=traced)
    daemon.next("utterance")
    diagnostics, heavy = (home / "log" / "daemon.log").read_text(), {"torch", "sklearn", "hmmlearn"}
    for process in ("capture files-1: ", "inference 1: "):
        assert "onnxruntime" in imported(diagnostics, process)
        assert not imported(diagnostics, process) & {*heavy, "librosa", "scipy", "pandas"}
    assert "zmq" in imported(done.stderr)
    assert not imported(done.stderr) & {*heavy, "numpy", "onnxruntime"}


def test_nothing_is_written_outside_its_home_and_no_telemetry_is_kept(tmp_path):
    usual = {key: value for key, value in os.environ.items() if not key.startswith(("XDG", "ORT"))}
    done = cli("run", "--source", "-", input=bytes(32_000), env=usual | {"HOME": str(tmp_path)})
    assert done.returncode == 0
    assert list(tmp_path.iterdir()) == []  # onnxruntime would queue its reports in ~/.cache


def test_workers_share_the_streams_and_each_stream_keeps_its_own(daemon, short_talk, speech):
    baselines.save("ada", analyse(speech))
    flags = [*["--source", short_talk] * 6, "--workers", 2, "--speaker", "short-4=ada"]
    running = daemon.spawn("run", *flags, "--quiet")
    daemon.next("status")
    assert len(running.children()) == 4  # two workers, each fed three files by one process
    while sum(status.state == "ended" for status in daemon.all("status")) < 6:
        daemon.next("status", state="ended")
    assert running.wait(PATIENCE_S) == 0

    by_topic = defaultdict(list)
    for message in daemon.seen:
        by_topic[message.topic].append(message.seq)
    assert all(seqs == list(range(len(seqs))) for seqs in by_topic.values())
    results = {message.stream: message.probabilities for message in daemon.all("utterance")}
    enrolled = results.pop("short-4")
    assert list(results.values()) == [results["short"]] * 5
    assert enrolled != results["short"]


def test_demo_runs_beside_a_daemon_and_ends_well_on_ctrl_c(daemon, long_talk):
    daemon.start("--source", long_talk)
    demo = daemon.spawn("demo", stdout=subprocess.PIPE, text=True)
    with demo.stdout:
        assert any("prediction/emotion/demo/" in line for line in demo.stdout)
        children = demo.children()
        demo.send_signal(signal.SIGINT)
        assert "status/demo/  ended" in demo.stdout.read()
    assert demo.wait(PATIENCE_S) == 0
    wait_for(lambda: all(map(is_gone, children)))
    daemon.fresh("prediction", stream="talk")


def test_a_home_too_long_for_a_socket_path(tmp_path, monkeypatch, talk):
    monkeypatch.setenv("STREAMLOAD_HOME", str(tmp_path / ("deep" * 40)))
    clip = write_wav(tmp_path / "take: é=1.wav", talk[:20_000])
    (utterance,) = bodies(cli("run", "--source", clip, "--json").stdout, "utterance")
    assert utterance["stream"] == "take_é_1"
