"""The commands of the README and of its four guides, word for word, on made-up recordings."""

import json
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import streamload
from streamload.paths import config_dir
from support.conversation import conversation, two_voices
from support.daemon import bodies, wait_for
from support.manual import CHECKOUT, Reader, blocks, commands
from support.media import write_wav
from support.studies import recorded_rows, write_rows

TALK_S = 300  # longer than any guide takes to reach its last live command


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(CHECKOUT / "examples")
    with closing(Reader()) as reader:
        yield reader


@pytest.fixture
def talking(microphone, speech, tmp_path):
    """Someone who speaks into the microphone throughout the test, with a pause every 6 s."""
    talk = np.resize(np.pad(speech[-96_000:], (0, 24_000)), TALK_S * 16_000)
    microphone.start_playing(write_wav(tmp_path / "talk.wav", talk))


@pytest.fixture
def interview(reader, speech):
    """Two people taking turns, on one channel and on two, and each of them alone."""
    samples, turns = conversation(speech, gap_s=0.6)
    write_wav(Path("interview.wav"), np.tile(samples, 2))
    channels = np.zeros((len(samples), 2))
    for start_s, end_s, name in turns:
        turn = slice(round(start_s * 16_000), round(end_s * 16_000))
        channels[turn, int(name == "bo")] = samples[turn]
    write_wav(Path("call.wav"), np.tile(channels, (2, 1)))
    for name, voice in two_voices(speech).items():
        write_wav(Path(f"{name}.wav"), np.tile(voice, 2))


@pytest.fixture
def recordings(reader, speech):
    """Three participants, who are 12 dB louder in the task. The last is silent at rest."""
    Path("recordings").mkdir()
    for number, name in enumerate(("p01", "p02", "p03")):
        own = speech[48_000 * number :][:64_000]
        write_wav(Path(f"recordings/{name}_rest.wav"), own / 4 * (name != "p03"))
        write_wav(Path(f"recordings/{name}_task.wav"), own)


@pytest.fixture
def manifest(reader, speech):
    """Slow clips and fast ones, under labels and ratings that follow their speed."""
    rows = recorded_rows(Path("audio"), speech)
    for row in rows:
        row["mood"] = row.pop("emotion")
        row["arousal"], row["valence"] = (0.7, -0.5) if row["mood"] == "anger" else (0.1, 0.2)
    write_rows(Path("manifest.csv"), rows)


@pytest.mark.usefixtures("talking", "interview", "recordings", "manifest")
def test_the_readme(reader):
    reader.follow("README.md")
    assert "prediction/emotion/mic/" in reader.saw("subscribe")
    assert {"s1", "s2"} <= set(reader.saw("interview.wav").split())
    assert len(pd.read_csv("table.csv")) == 6
    assert "prediction/mood/mic/" in reader.saw("run --model")


@pytest.mark.usefixtures("talking")
def test_reacting_live(reader):
    any_sentence_is_an_episode = "episode_arousal = -1\nepisode_release = 1"
    (config_dir() / "settings.toml").write_text(any_sentence_is_an_episode)
    reader.follow("docs/live.md")
    assert "arousal" in reader.saw("streamload run")
    assert set(bodies(reader.saw("subscribe"))[0]["values"]) == {"arousal", "valence"}
    assert reader.saw("episodes.py").startswith("mic is ")
    assert reader.saw("example.py").startswith("arousal ")
    assert reader.saw("streamload status").split()[-1] == "ada"


@pytest.mark.usefixtures("talking", "interview")
def test_analysing_an_interview(reader):
    reader.follow("docs/speakers.md")
    assert {"s1", "s2"} <= set(reader.saw("--voices 2").split())
    assert {"ada", "bo"} <= set(reader.saw("--voices 2:ada,bo").split())


@pytest.mark.usefixtures("recordings")
def test_a_study_of_recordings(reader):
    (_, recorded), _ = blocks("docs/study.md", "sh")
    for command in commands(recorded):
        reader.type(command)
    table = pd.read_csv("table.csv").set_index(["participant", "condition"])
    assert table["state"].tolist() == ["ok"] * 4 + ["no_speech", "ok"]
    louder_db = table["loudness_db"].unstack().eval("task - rest").dropna()
    assert louder_db.tolist() == pytest.approx([12, 12], abs=1)
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    reader.type("streamload summarise results.csv --plot figure.svg --measure pitch_hz,shares")
    texts = set(re.findall(r">\s*([^<>]+)</text>", Path("figure.svg").read_text()))
    assert {"(a) Pitch (Hz)", "(b) Share of speech", "rest", "task", "p01", "p03"} <= texts


def test_a_study_of_live_sessions(microphone, reader, speech):
    _, (_, live) = blocks("docs/study.md", "sh")
    start, mark_rest, mark_task, stop, summarise = commands(live)

    def has_logged(kind):
        return f'"{kind}"' in Path("p01.jsonl").read_text()

    reader.type(start)
    wait_for(lambda: microphone.listeners() and has_logged("status"))
    reader.type(mark_rest)
    reader.type(mark_task)
    microphone.play(write_wav(Path("talk.wav").absolute(), speech[:80_000]))
    wait_for(lambda: has_logged("utterance"))
    reader.type(stop)
    reader.type(summarise)
    table = pd.read_csv("sessions.csv")
    assert table[["participant", "condition", "state"]].to_numpy().tolist() == [
        ["p01", "rest", "no_speech"],
        ["p01", "task", "ok"],
    ]
    assert 1 < table["speech_s"][1] < 6
    assert Path("sessions.pdf").exists()


@pytest.mark.usefixtures("talking", "interview", "manifest")
def test_training_a_model(reader):
    reader.follow("docs/training.md")
    assert "prediction/mood/mic/" in reader.saw("streamload run")
    assert json.loads(Path("report/evaluation.json").read_text())["uar"] > 0.8
    assert "no_baseline" not in reader.saw("--speaker ada")
    assert set(streamload.classify("ada.wav", model="my-ratings").values) == {"arousal", "valence"}
