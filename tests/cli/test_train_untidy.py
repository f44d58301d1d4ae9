"""`train` on the data that people really have."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from streamload import corpora
from streamload.cli.daemon import DEMO_CLIP
from streamload.models.folder import load
from streamload_tools.extraction.examples import extract
from streamload_tools.options import Options
from support import studies
from support.studies import recorded_rows, table_rows, write_rows, write_wav

ROWS = table_rows()
FIRST, LAST = ROWS[:32], ROWS[32:]
MEDIUM = [row | {"load": "medium"} for row in table_rows(seed=1)]


@pytest.fixture
def train(capsys, recwarn, monkeypatch, tmp_path):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.chdir(tmp_path)

    def run(rows, *more, held=None, label="load"):
        more += ("--validation", write_rows(Path("b.csv"), held)) if held else ()
        data = write_rows(Path("a.csv"), rows)
        command = partial(studies.run, capsys, recwarn, "train")
        return command(data, "--label", label, "--out", "m", *more)

    return run


def skipped():
    return [row["name"] for row in json.loads(Path("m/report.json").read_text())["skipped"]]


@pytest.mark.parametrize(
    ("rows", "held", "more", "cause"),
    [
        (FIRST + MEDIUM[:32], LAST, [], "validation data has no usable row labelled 'medium'"),
        (FIRST, LAST + MEDIUM[32:], [], "training data has no usable row labelled 'medium'"),
        (ROWS, ROWS, [], "training data has no usable row"),
        ([*ROWS, ROWS[0] | {"load": "x" * 201}], None, [], "over 200 characters"),
        ([row | {f"f{i}": 1.5 for i in range(6)} for row in ROWS], None, [], "no feature column"),
        (ROWS, None, ["--speaking-task-column", "tsak"], "no column 'tsak'"),
        (ROWS, None, ["--encoder", "emotion"], "--encoder has no effect on a feature table"),
        (ROWS, None, ["--augment", 1], "--augment has no effect on a feature table"),
        (ROWS, None, ["--window", 12], "--window has no effect"),
        (ROWS, None, ["--clusters", 2, "--no-method-a"], "--clusters has no effect without"),
        (ROWS, None, ["--method-a", "--task", "my_load"], "--method-a has no effect unless"),
        (ROWS, None, ["--recipe", "paper", "--augment", 2], "no effect with --recipe paper"),
        (ROWS, None, ["--card", "gone.md"], "streamload: gone.md: No such file"),
        (ROWS, None, ["--card", DEMO_CLIP], "demo.opus is not UTF-8 text"),
        (ROWS, None, ["--epochs", 2], "add --fine-tune"),
    ],
)
def test_what_cannot_give_a_sound_model_is_refused(train, rows, held, more, cause):
    done = train(rows, *more, held=held)
    assert (done.code, cause in done.err, Path("m").exists()) == (2, True, False)


def test_validation_rows_and_speakers_in_the_training_data_are_found(train):
    assert "optimistic" not in train(FIRST, held=LAST).err
    assert "on one validation set" in Path("m/CARD.md").read_text()
    done = train(FIRST + LAST[:2], held=LAST)
    assert len(skipped()) == 2
    assert "optimistic" not in done.err
    assert "/05'" in train([*FIRST, FIRST[0] | {"speaker": "05", "f0": 0.5}], held=LAST).err


def test_a_speaking_tasks_members_never_train_on_the_validation_set(train):
    rows = [row | {"speaking_task": "ab"[number // 2 % 2]} for number, row in enumerate(ROWS)]
    assert train(rows[:32], held=[row | {"f5": row["f5"] + 100} for row in rows[32:]]).code == 0
    assert abs(load("m", speaking_task="a").ensemble.projection.mean[5]) < 1


def test_a_useless_speaking_task_is_called_that(train):
    good = [row | {"speaking_task": "reading"} for row in ROWS]
    useless = [row | {"speaking_task": "stroop"} for row in table_rows(effect=0, seed=1)]
    said = train(good + useless).err
    assert ("'stroop' IS NO BETTER" in said, "'reading'" in said) == (True, False)
    assert "'stroop' is NO BETTER" in Path("m/CARD.md").read_text()
    for task, expected in (("reading", ["low", "high"]), ("stroop", [None, None])):
        model = load("m", speaking_task=task)
        scores = model.score_rows([[0] * 6, [4, 4, 0, 0, 0, 0]])
        assert [model.choose(score).label for score in scores] == expected


def test_repeated_rows_without_speakers_do_not_beat_chance(train):
    rows = [{k: v for k, v in row.items() if k != "speaker"} for row in table_rows(effect=0)]
    done = train(rows * 4, "--features", "f0,f1,f2,f3,f4,f5")
    assert "NO BETTER THAN CHANCE" in done.err
    assert "Without a 'speaker' column" in done.err


def test_a_speaker_in_two_session_folders_is_one_group(tmp_path):
    days = [write_rows(tmp_path / day / "a.csv", ROWS) for day in ("monday", "friday")]
    groups = corpora.load(days, label="load").groups
    assert (groups[:48].tolist(), len(set(groups))) == (groups[48:].tolist(), 6)


def test_an_unreadable_noise_costs_no_altered_copy(tmp_path, speech):
    data = write_rows(tmp_path / "a.csv", recorded_rows(tmp_path, speech, speakers=1, each=2))
    write_wav(tmp_path / "noise" / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 32000))
    (tmp_path / "noise" / "junk.wav").write_text("not a sound")
    noise = corpora.load([tmp_path / "noise"], label=None).rows
    examples = extract(corpora.load([data], label="emotion"), Options(encoder="none"), noise=noise)
    assert list(map(len, examples.clips)) == [2, 2]
    assert [Path(row.name).name for row in examples.dataset.skipped] == ["junk.wav"]


def test_ordinary_speech_suits_the_paper_recipe_and_its_faults_are_listed(
    train, tmp_path, speech, demo_clip
):
    rows = recorded_rows(tmp_path, speech, speakers=3, each=4)
    write_wav(tmp_path / "silent.wav", np.zeros(16000))
    write_rows(Path("o.csv"), [{"file": name} for name in (demo_clip, "silent.wav", "gone.wav")])
    prosody = partial(train, rows, "--encoder", "none", label="emotion")
    assert prosody("--recipe", "paper", "--ordinary", "o.csv").code == 0
    assert sorted(skipped()) == ["gone.wav", "silent.wav"]
    assert "need recordings" in prosody("--noise", write_rows(Path("table.csv"), ROWS)).err
    assert "has no encoder" in train(rows, "--encoder", "m", label="emotion").err
