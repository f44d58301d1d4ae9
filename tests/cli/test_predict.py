import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import streamload
from streamload.cli import main
from streamload.models.shipped import SHIPPED
from support.media import write_wav


@pytest.fixture(autouse=True)
def clip(speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_wav(Path("clip.wav"), speech[:64_000])


@pytest.fixture
def predict(capsys, monkeypatch):
    """Run the command in this process: its exit code, JSON lines and standard error."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # so that the command's own is undone too

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(["predict", "--json", *map(str, arguments)])
        output, errors = capsys.readouterr()
        return ending.value.code, [json.loads(line) for line in output.splitlines()], errors

    return run


def as_process(*arguments):
    command = [sys.executable, "-m", "streamload", "predict", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def without_run(bodies):
    return [body | {"run": None} for body in bodies]


@pytest.fixture
def folder(speech):
    """More files than are done in turn, of which one is bad and one cut short."""
    Path("many").mkdir()
    for number in range(40):
        write_wav(Path(f"many/{number:02}.wav"), speech[50_000 + 3000 * number :][:24_000])
    Path("many/07.wav").write_text("not audio")
    os.truncate("many/38.wav", 40_000)
    return sorted(Path("many").iterdir())


def test_one_line_for_each_file_and_task(predict, speech):
    other = shutil.copytree(SHIPPED / "emotion", Path("other"))
    spec = json.loads((other / "model.json").read_text())
    (other / "model.json").write_text(json.dumps(spec | {"task": "mood"}))
    write_wav(Path("silence.wav"), np.zeros(16_000))
    code, lines, errors = predict("./clip.wav", "silence.wav", "--model=emotion", "--model=other")
    assert (code, errors) == (0, "")
    assert [(line["file"], line["task"]) for line in lines] == [
        (file, task) for file in ("./clip.wav", "silence.wav") for task in ("emotion", "mood")
    ]
    assert lines[0]["probabilities"] == streamload.classify("clip.wav").probabilities
    assert (lines[2]["state"], lines[2]["probabilities"]) == ("no_speech", None)


def test_a_bad_file_is_reported_and_the_rest_are_done_whatever_their_names(clip):
    names = ["[bold]é \x1b[2J.wav", os.fsdecode(b"\xe9.wav")]
    for name in names:
        shutil.copy(clip, name)
    done = as_process("absent.wav", *names, "--out=a.csv", "--out=a.jsonl")
    assert done.returncode == 2
    assert done.stderr.splitlines() == [
        "streamload: absent.wav: no such file or directory",
        "streamload: 1 of 3 files failed",
    ]
    shown = [line.partition("  emotion  ")[0] for line in done.stdout.splitlines()]
    assert shown == [r"[bold]é \x1b[2J.wav", r"\xe9.wav"]
    assert pd.read_csv("a.csv")["file"].tolist() == [names[0], r"\xe9.wav"]


def test_workers_give_what_one_process_gives(predict, folder, monkeypatch):
    monkeypatch.setattr("streamload.parallel.HEAD_START_S", 0)
    with pytest.warns(streamload.StreamloadWarning, match="38.wav: the file is cut short"):
        code, lines, errors = predict("many")
    assert (code, len(lines), errors.count("07.wav: not an audio")) == (2, 39, 1)
    monkeypatch.setattr("streamload.api.batch.FEW_FILES", 99)
    with pytest.warns(streamload.StreamloadWarning):
        assert without_run(predict(*folder)[1]) == without_run(lines)


def test_a_dask_cluster_gives_the_same(predict, folder):
    from distributed import LocalCluster

    where = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **where) as cluster:
        code, lines, _ = predict(*folder[:8], "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks
    assert (code, without_run(lines)) == (2, without_run(predict(*folder[:8])[1]))


def test_a_stray_table_among_recordings_is_one_bad_file(predict):
    Path("notes.csv").write_text("a,b\n1,2\n")
    code, lines, errors = predict("clip.wav", "notes.csv")
    assert (code, len(lines), errors.count("notes.csv")) == (2, 1, 1)


def test_a_timeline_holds_the_live_messages(predict):
    _, lines, _ = predict("clip.wav", "--timeline")
    assert {line["type"] for line in lines} == {"prediction", "prosody", "utterance"}
    assert [line.get("probabilities") for line in lines] == [
        getattr(message, "probabilities", None) for message in streamload.timeline("clip.wav")
    ]


def test_a_channel_is_one_side_of_a_call(predict, speech):
    write_wav(Path("call.wav"), np.outer(speech[:64_000], (0, 1)))
    assert predict("call.wav", "--channel=1")[1][0]["state"] == "no_speech"
    (right,), (mono,) = predict("call.wav", "--channel=2")[1], predict("clip.wav")[1]
    assert right["probabilities"] == mono["probabilities"]


def test_each_channel_is_a_stream_of_its_own(predict, speech):
    write_wav(Path("call.wav"), np.outer(speech[:64_000], (0, 1)))
    _, (left, right), _ = predict("call.wav", "--channel=each")
    assert (left["stream"], left["state"], right["stream"]) == ("call-1", "no_speech", "call-2")
    assert right["speech_s"] == pytest.approx(predict("clip.wav")[1][0]["speech_s"], abs=0.3)
    assert {each.stream for each in streamload.timeline("call.wav", channel="each")} == {"call-2"}
    with pytest.raises(streamload.InputError, match="use predict or timeline"):
        streamload.classify("call.wav", channel="each")


def test_prosody_is_measured_against_the_speakers_baseline(predict, speech):
    streamload.enrol("ada", speech, rate_hz=16_000)
    write_wav(Path("higher.wav"), speech / 2, round(16_000 * 2 ** (2 / 12)))
    _, (result, measures), _ = predict("higher.wav", "--prosody", "--speaker=ada")
    assert (result["type"], measures["type"]) == ("result", "prosody")
    assert measures["vs_baseline"]["pitch_st"] == pytest.approx(2, abs=0.4)
    assert measures["vs_baseline"]["loudness_db"] == pytest.approx(-6, abs=1)


def test_a_long_files_prosody_comes_in_parts(predict, demo_clip, monkeypatch):
    monkeypatch.setattr("streamload.pipeline.prosody.PART_FRAMES", 500)
    _, (_, *parts), _ = predict(demo_clip, "--prosody")
    assert [(part["start_s"], part["seq"]) for part in parts] == [(0, 0), (5, 1), (10, 2)]
    assert all(100 < part["pitch_hz"] < 300 for part in parts)


def test_files_of_the_same_name_each_get_their_own_export(predict, clip):
    for name in ("in/a/x.wav", "in/b/X.wav", "in/b/x-2.wav"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, name)
    code, lines, _ = predict("in", "--out={name}.TextGrid", "--out=all.csv")
    assert (code, len(pd.read_csv("all.csv"))) == (0, len(lines))
    assert {path.stem for path in Path().glob("*.TextGrid")} == {"x", "X-3", "x-2"}


def test_progress_through_a_long_file_changes_nothing(predict, speech, monkeypatch):
    write_wav(Path("long.wav"), np.r_[np.zeros(2_000_000), speech])
    shown = []

    def track(minutes, description, total):
        for minute in minutes:
            yield minute
            shown.append(f"{minute} of {total}")

    monkeypatch.setattr("streamload.progress.track", track)
    _, (line,), _ = predict("long.wav")
    assert shown == ["1 of 2", "2 of 2"]
    assert line["probabilities"] == streamload.classify("long.wav").probabilities


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.wav --out=a.csv", "no such file"),
        ("text.wav", "not an audio or video file"),
        ("table.csv", "does not score tables"),
        ("empty", "holds no audio or video files"),
        ("clip.wav --channel=2", "no channel 2"),
        ("clip.wav --channel=left", "each"),
        ("clip.wav --channel=each --speaker=ada", "one person"),
        ("clip.wav --voices=2 --channel=each", "one person"),
        ("clip.wav --voices=2 --embeddings=a.npy", "all the speech"),
        ("clip.wav --voices=nobody", "no baseline for nobody"),
        ("clip.wav --track=2", "no audio track 2"),
        ("clip.wav --replace", "nothing to replace"),
        ("clip.wav --episode-hold=1", "only with --timeline"),
        ("clip.wav --prior=rare", "everyday"),
        ("clip.wav --embeddings=a.csv", ".npy or .parquet"),
        ("clip.wav --embeddings=a.npy --timeline", "no embeddings"),
        ("clip.wav --baseline=file=clip.wav", "who speaks"),
        ("clip.wav --pattern={speaker}.wav --baseline=rest", "--baseline 'rest' should be"),
        ("clip.wav --pattern={speaker}.wav --baseline=speaker=x", "--baseline 'speaker=x': no row"),
        ("clip.wav --pattern={speaker}.wav --baseline=a=b --where=c=d", "--where 'c=d': there is"),
        ("clip.wav --model=absent", "no model 'absent'"),
        ("clip.wav --model=empty", "model.json is missing"),
        ("clip.wav --model=incomplete", "encoder.onnx is missing"),
        ("clip.wav --model=damaged", "encoder.onnx is damaged"),
        ("clip.wav --speaker=nobody", "no baseline for nobody"),
        ("clip.wav --speaking-task=reading", "speaking tasks"),
        ("clip.wav --out=table.csv", "table.csv exists"),
        ("table.csv --out=table.csv --replace", "is an input"),
        ("clip.wav --plot=a.csv", "--plot draws"),
        ("clip.wav clip.wav --plot=a.png", "{name}"),
    ],
)
def test_bad_input_gives_one_line_and_changes_nothing(predict, arguments, cause):
    Path("text.wav").write_text("words")
    Path("table.csv").write_text("a,b\n1,2\n")
    Path("empty").mkdir()
    for name in ("incomplete", "damaged"):
        if name in arguments:
            shutil.copytree(SHIPPED / "emotion", name)
            encoder = Path(name, "encoder.onnx")
            encoder.unlink() if name == "incomplete" else os.truncate(encoder, 1000)
    before = {path: path.stat().st_size for path in Path().iterdir()}
    code, lines, errors = predict(*arguments.split())
    assert (code, lines, errors.count("\n")) == (2, [], 1)
    assert cause in errors
    assert {path: path.stat().st_size for path in Path().iterdir()} == before
