"""Driving a running daemon: the log, markers, pauses and new models."""

import json
import stat
from itertools import pairwise

import msgspec
import pytest
import soxr

from streamload import baselines
from streamload.daemon import control, protocol
from streamload.errors import StreamloadError
from streamload.frontend.analyser import analyse
from support.daemon import PATIENCE_S, bodies, cli, is_gone, wait_for


def test_the_log_has_every_message_after_a_crash_and_is_appended_to(daemon, home, long_talk):
    log, text = home / "study.jsonl", 'P07 "trial" 3\n[bold]é'
    daemon.start("--source", long_talk, "--log", log)
    assert cli("mark", text).returncode == 0
    assert daemon.next("marker", text=text).topic == "marker/all/"
    daemon.next("prediction")
    for path in (log, *(home / "run").iterdir(), *(home / "log").iterdir()):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path

    supervisor = daemon.processes()["supervisor"]
    supervisor.kill()
    wait_for(lambda: is_gone(supervisor))
    before = bodies(log.read_text())
    assert before[: len(daemon.seen)] == msgspec.to_builtins(daemon.seen)
    daemon.start("--source", long_talk, "--log", log)
    cli("stop")
    after = bodies(log.read_text())
    assert after[: len(before)] == before
    assert after[-1]["state"] == "ended"
    assert {path.name for path in home.rglob("*") if path.is_file()} == {
        "study.jsonl",
        "daemon.log",
        "daemon.lock",
    }


def test_pause_releases_the_microphone_and_holds_a_file(daemon, microphone, speak, long_talk):
    speak()
    daemon.start("--source", "mic:VMI", "--source", long_talk)
    daemon.next("prediction", stream="mic")
    assert microphone.listeners() == 1
    assert cli("pause").returncode == 0
    wait_for(lambda: microphone.listeners() == 0)
    daemon.fresh("status", stream="mic", state="paused")
    heard = len(daemon.seen)
    daemon.next("status", stream="talk", state="paused")
    assert "paused" in cli("status").stdout
    daemon.fresh("status", stream="mic", state="paused")
    assert {message.type for message in daemon.seen[heard:]} == {"status"}

    assert cli("resume").returncode == 0
    daemon.fresh("prediction", stream="mic")
    daemon.fresh("prediction", stream="talk")
    assert daemon.fresh("status", stream="mic").dropped_frames < 100  # a pause is no loss
    ends_s = [message.end_s for message in daemon.all("prediction") if message.stream == "talk"]
    assert {later - earlier for earlier, later in pairwise(ends_s)} == {0.5}


def test_reload_reads_the_baselines_again(daemon, long_talk, speech):
    def baseline_hz():
        prosody = daemon.fresh("prosody")
        return prosody.pitch_hz / 2 ** (prosody.vs_baseline["pitch_st"] / 12)

    baselines.save("ada", analyse(speech))
    daemon.start("--source", long_talk, "--speaker", "ada")
    before_hz = baseline_hz()
    baselines.save("ada", analyse(soxr.resample(speech, 16_000, 20_000)), replace=True)
    assert cli("reload").returncode == 0
    assert baseline_hz() == pytest.approx(0.8 * before_hz, rel=0.05)

    baselines.delete("ada")
    assert "no baseline for ada" in cli("reload").stderr
    assert baseline_hz() == pytest.approx(0.8 * before_hz, rel=0.05)


def test_a_reload_that_fails_in_one_worker_changes_none(daemon, long_talk, model_copy):
    daemon.start("--source", long_talk, "--source", long_talk, "--workers", 2)
    old, lost = daemon.next("prediction").model, daemon.processes()["inference 2"]
    spec = json.loads((model_copy / "model.json").read_text())
    (model_copy / "model.json").write_text(json.dumps(spec | {"task": "mood"}))
    lost.suspend()  # it never answers, and is replaced
    with pytest.raises(StreamloadError, match="the old models stay"):
        control.ask(protocol.Reload([str(model_copy)]), PATIENCE_S)
    for stream in ("talk", "talk-2"):
        daemon.fresh("prediction", stream=stream)
    assert {message.model for message in daemon.all("prediction")} == {old}
    assert daemon.overview().models == [old]


def test_reload_has_no_gap_and_a_bad_model_changes_nothing(daemon, long_talk, model_copy):
    daemon.start("--source", long_talk)
    old = daemon.next("prediction")
    spec = json.loads((model_copy / "model.json").read_text())
    (model_copy / "model.json").write_text(
        json.dumps(spec | {"task": "mood", "beats_chance": False})
    )
    done = cli("reload", "--model", model_copy.name, cwd=model_copy.parent)
    new = daemon.next("prediction", task="mood")
    assert done.stdout.strip() == new.model != old.model
    assert f"{new.model} IS NO BETTER THAN CHANCE" in done.stderr
    assert f"{new.model} IS NO BETTER THAN CHANCE" in cli("status").stdout

    (model_copy / "encoder.onnx").write_bytes(b"junk")
    refused = cli("reload")
    assert refused.returncode == 2
    assert "the old models stay" in refused.stderr
    daemon.fresh("prediction", model=new.model, run=old.run)
    ends_s = [message.end_s for message in daemon.all("prediction")]
    assert {later - earlier for earlier, later in pairwise(ends_s)} == {0.5}
