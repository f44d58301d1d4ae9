"""`use`, `add`, `remove` and `enrol --stream`, and the episodes that they or a fault cut short."""

import os
import subprocess
import sys

import numpy as np
import pytest

from streamload import baselines
from streamload.daemon import control, protocol
from streamload.errors import InputError
from streamload.frontend.analyser import analyse
from support.channels import two_people
from support.daemon import PATIENCE_S, bodies, cli, is_gone, pcm, wait_for
from support.media import write_wav


def ask(request):
    return control.ask(request, PATIENCE_S)


def streams(daemon):
    return {stream.stream: stream.baseline for stream in daemon.overview().streams}


def test_use_changes_the_person_and_outlasts_the_worker(daemon, long_talk, speech, home):
    for name in ("ada", "bo"):
        baselines.save(name, analyse(speech))
    sources = "--source", f"a={long_talk}", "--source", f"b={long_talk}"
    daemon.start(*sources, "--speaker", "ada", "--log", "study.jsonl", cwd=home)
    daemon.next("prosody", stream="a", baseline="ada")
    assert cli("use", "bo", "--stream", "a").returncode == 0
    assert streams(daemon) == {"a": "bo", "b": "ada"}
    ended = daemon.next("utterance", stream="a", speaker="ada")
    assert daemon.next("prediction", stream="a", speaker="bo").start_s >= ended.end_s
    shown = cli("status").stdout
    assert " bo" in shown
    assert str(home / "study.jsonl") in shown

    for request in (protocol.Use("cy", "a"), protocol.Use("bo", "c")):
        with pytest.raises(InputError, match=r"no baseline for cy|the daemon has a, b"):
            ask(request)
    daemon.processes()["inference 1"].kill()
    again = daemon.next("prosody", lambda message: message.run != ended.run, stream="a")
    assert again.baseline == "bo"

    baselines.delete("ada")  # which is no reason to refuse a change to another stream
    ask(protocol.Use(None, "a"))
    assert streams(daemon) == {"a": None, "b": "ada"}
    ask(protocol.Use("bo", None))
    assert streams(daemon) == {"a": "bo", "b": "bo"}


def test_sources_come_and_go_and_the_others_lose_nothing(daemon, long_talk, speech, tmp_path):
    baselines.save("bo", analyse(speech))
    write_wav(tmp_path / "call.wav", two_people(speech, turns=40, at_once=True))
    (tmp_path / "notes.wav").write_text("not audio")
    daemon.start("--source", long_talk, "--source", f"twin={long_talk}")
    added = cli("add", "call.wav", "--channel", "each", "--speaker", "bo", cwd=tmp_path)
    assert added.stdout.split() == ["call-1", "call-2"]
    daemon.next("prosody", stream="call-2", baseline="bo")

    before = daemon.overview().processes
    for request, cause in [
        (protocol.Add(bytes(tmp_path / "notes.wav")), r"notes\.wav"),
        (protocol.Add(bytes(long_talk), channel=2), "no channel 2"),
        (protocol.Add(b"call-1=" + bytes(long_talk)), "called call-1"),
        (protocol.Add(bytes(long_talk), speaker="cy"), "no baseline for cy"),
        (protocol.Remove("call"), "the daemon has call-1, call-2, talk, twin"),
    ]:
        with pytest.raises(InputError, match=cause):
            ask(request)
    assert daemon.overview().processes == before

    assert cli("remove", "call-1").returncode == 0
    ask(protocol.Remove("twin"))
    daemon.next("status", stream="twin", state="ended")
    assert control.add(protocol.Add(b"call-1=" + bytes(long_talk))) == ["call-1"]
    first = daemon.next("prosody", stream="call-1")
    assert (first.seq, first.baseline) == (0, None)
    assert first.end_s < 2

    brief = b"guest=" + bytes(write_wav(tmp_path / "brief.wav", speech[:8_000]))
    for speaker in ("bo", None):  # the second is not taken for whoever had the name before
        control.add(protocol.Add(brief, speaker=speaker))
        assert daemon.next("status", stream="guest", state="ended").baseline == speaker

    runs = {message.run for message in daemon.seen}
    daemon.processes()["inference 1"].kill()
    for stream in ("call-1", "call-2", "talk"):
        daemon.next("prediction", lambda message: message.run not in runs, stream=stream)
    assert streams(daemon) == {"call-1": None, "call-2": "bo", "talk": None}
    ends_s = [message.end_s for message in daemon.all("prediction") if message.stream == "talk"]
    assert set(np.diff(ends_s)) == {0.5}


def test_the_last_stream_is_removed_and_the_daemon_waits_for_the_next(
    daemon, microphone, short_talk
):
    daemon.start()
    supervisor = daemon.processes()["supervisor"]
    assert microphone.listeners() == 1
    ask(protocol.Remove("mic"))
    wait_for(lambda: microphone.listeners() == 0)
    ask(protocol.Run(on=False))
    assert control.add(protocol.Add(bytes(short_talk))) == ["short"]
    daemon.next("status", stream="short", state="paused")
    ask(protocol.Run(on=True))
    assert daemon.next("utterance", stream="short").start_s < 0.5
    wait_for(lambda: is_gone(supervisor))


def test_enrol_from_a_stream_stores_its_next_speech_and_applies_it(daemon, talk):
    running = daemon.spawn("run", "--source", "p=-", "--quiet", stdin=subprocess.PIPE)
    daemon.next("status")
    assert "the daemon has p" in cli("enrol", "ada", "--stream", "q").stderr
    next(control.enrol("gone", "p", replace=False))  # and then interrupted
    enrolling = daemon.spawn("enrol", "ada", "--stream", "p", stderr=subprocess.PIPE)
    assert b"ordinary voice" in enrolling.stderr.readline()
    running.stdin.write(pcm(np.resize(talk, 17 * 16_000)))
    running.stdin.flush()
    enrolling.communicate(timeout=PATIENCE_S)
    assert enrolling.returncode == 0
    assert baselines.names() == ["ada"]
    assert 15 <= baselines.speech_s(baselines.load("ada").frames) <= 17
    assert streams(daemon) == {"p": "ada"}
    running.stdin.close()


def test_every_episode_gets_its_end(daemon, long_talk, home, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'streamload.daemon.inference' in sys.orig_argv:\n"
        "    from streamload.models import folder\n"
        "    from support import models\n"
        "    models.LastFrame.embed = lambda *_: models.floats([0.2])\n"
        "    folder.load_all = lambda *_, **__: [models.loudness_model(values=['arousal'])]\n"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    sources = [word for name in "abc" for word in ("--source", f"{name}={long_talk}")]
    log = home / "all.jsonl"
    daemon.start(*sources, "--episode-arousal", 0.1, "--episode-hold", 0.5, "--log", log, env=env)

    def episodes(stream):
        found = bodies(log.read_text().rpartition("\n")[0], "episode")
        return [e for e in found if (e["stream"], e["name"]) == (stream, "high_arousal")]

    wait_for(lambda: all(map(episodes, "abc")))
    ask(protocol.Remove("c"))
    daemon.processes()["inference 1"].kill()
    wait_for(lambda: len(episodes("a")) == len(episodes("b")) == 3)
    daemon.processes()["inference 1"].suspend()  # so that it cannot end them at the stop
    control.stop()
    for stream, count in {"a": 2, "b": 2, "c": 1}.items():
        found = episodes(stream)
        assert [(e["phase"], e["seq"] > 0) for e in found[1::2]] == [("end", True)] * count
        assert [e["start_s"] for e in found[::2]] == [e["start_s"] for e in found[1::2]]
        times_s = [time_s for end in found[1::2] for time_s in (end["start_s"], end["end_s"])]
        assert times_s == sorted(times_s)


def test_voices_are_told_apart_on_one_stream_and_a_lost_worker_loses_no_window(
    daemon, long_talk, speech
):
    baselines.save("ada", analyse(speech))
    sources = "--source", f"a={long_talk}", "--source", f"b={long_talk}"
    daemon.start(*sources, "--voices", "a=1", "--prior", "even")
    with pytest.raises(InputError, match="their own baseline"):
        ask(protocol.Use("ada", "a"))
    ask(protocol.Use("ada", None))
    daemon.next("prosody", stream="b", speaker="ada")
    run = daemon.next("prediction", stream="a", speaker="s1", baseline=None).run
    ask(protocol.Reload())
    daemon.processes()["inference 1"].kill()
    daemon.next("prediction", lambda message: message.run != run, stream="a")
    ends_s = [message.end_s for message in daemon.all("prediction") if message.stream == "a"]
    assert set(np.diff(ends_s)) == {0.5}
