"""`evaluate` on the command line, and awkward data through both it and `train`."""

import json
from functools import partial

import numpy as np
import pytest

from support import studies
from support.studies import recorded_rows, table_rows, write_rows, write_wav

BOTH = pytest.mark.parametrize("command", ["train", "evaluate"])


@pytest.fixture
def run(capsys, recwarn, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    return partial(studies.run, capsys, recwarn)


@pytest.fixture
def attempt(run, tmp_path):
    def with_rows(command, rows, *options, label="load"):
        data = write_rows(tmp_path / "data.csv", rows)
        out = () if "--out" in options else ("--out", tmp_path / "out")
        return run(command, data, "--label", label, *out, *options)

    return with_rows


def stored(tmp_path, command):
    name = "report.json" if command == "train" else "evaluation.json"
    return json.loads((tmp_path / "out" / name).read_text())


@BOTH
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [row | {"load": "low"} for row in rows], "only the label 'low'"),
        (lambda rows: [rows[0] | {"load": "rare"}, *rows[1:]], "label 'rare'"),
        (lambda rows: [{"speaker": r["speaker"], "f0": r["f0"]} for r in rows], "no column 'load'"),
        (
            lambda rows: [{"speaker": r["speaker"], "load": r["load"]} for r in rows],
            "'file' column",
        ),
    ],
    ids=["one class", "a class with one clip", "no label column", "no features"],
)
def test_hopeless_data_stops_early_with_the_cause(attempt, tmp_path, command, change, cause):
    code, out, err = attempt(command, change(table_rows()))
    assert (code, out) == (2, "")
    assert cause in err
    assert not (tmp_path / "out").exists()


@BOTH
def test_two_speakers_and_nan_in_a_table(attempt, tmp_path, command):
    rows = table_rows(speakers=2, each=16)
    rows[0]["f0"] = "NaN"
    rows[1] |= {f"f{index}": "" for index in range(6)}
    code, _, err = attempt(command, rows)
    assert code == 0
    assert "data.csv line 2" in err
    assert "data.csv line 3" in err
    report = stored(tmp_path, command)
    assert report["skipped"] == [{"name": "data.csv line 3", "reason": "no numbers"}]
    assert report["uar"] > 0.8


@BOTH
def test_missing_and_silent_files_are_listed(attempt, tmp_path, speech, command):
    rows = recorded_rows(tmp_path, speech, speakers=2, each=8)
    write_wav(tmp_path / "silent.wav", np.zeros(32000))
    rows += [rows[0] | {"file": "gone.wav"}, rows[0] | {"file": "silent.wav"}]
    code, _, err = attempt(command, rows, "--augment", 0, "--no-method-a", label="emotion")
    assert code == 0
    assert "gone.wav" in err
    assert "silent.wav" in err
    report = stored(tmp_path, command)
    listed = [each["name"] for each in report["skipped"] + report["unanswered"]]
    assert listed == ["gone.wav", "silent.wav"]


def test_a_tables_model_survives_a_failed_run_and_scores_tables(attempt, run, tmp_path, demo_clip):
    rows, model = table_rows(), tmp_path / "out"
    assert attempt("train", rows[:32]).code == 0
    before = {path.name: path.read_bytes() for path in model.iterdir()}
    assert attempt("train", [row | {"load": "low"} for row in rows]).code == 2
    assert {path.name: path.read_bytes() for path in model.iterdir()} == before

    held = write_rows(tmp_path / "held.csv", [dict(reversed(row.items())) for row in rows[32:]])
    code, out, err = run("evaluate", held, "--label", "load", "--model", model, "--json")
    report = json.loads(out)
    assert (code, report["clips"], report["speakers_unseen"]) == (0, 16, True)
    assert all(0 <= report[key] <= 1 for key in ("accuracy", "top2", "coverage", "ece"))
    assert min(report["uar"], report["members"]["gda"]) > 0.9
    assert "evaluation.html" in err

    again = partial(run, "evaluate", held, "--model", model, "--out", tmp_path / "report")
    assert again("--label", "load").code == 0
    first = (tmp_path / "report" / "evaluation.json").read_bytes()
    code, out, err = again()
    assert (code, out, "--replace" in err) == (2, "", True)
    assert (tmp_path / "report" / "evaluation.json").read_bytes() == first
    assert again("--replace").code == 0
    assert (tmp_path / "report" / "evaluation.json").read_bytes() != first

    code, out, _ = run("evaluate", held, "--model", model, "--by", "speaker")
    assert (code, "(uncertain)" in out, "UAR " in out.partition("speaker ")[0]) == (0, True, False)
    sounds = write_rows(tmp_path / "sounds.csv", [{"file": demo_clip}])
    assert "scores feature tables" in run("evaluate", sounds, "--model", model).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model emotion --folds fold", "drop --model"),
        ("--model emotion", "scores audio"),
        ("--folds fold", "no column 'fold'"),
        ("--by sex", "no column 'sex'"),
        ("--condition underwater", "noise, room, telephone, quiet"),
        ("--condition room", "need recordings"),
        ("--noise sounds", "--condition noise"),
        ("--out data.csv/report", "cannot write"),
        ("--model emotion --no-method-a", "--no-method-a has no effect with --model"),
        ("--model emotion --encoder emotion", "--encoder has no effect with --model"),
        ("--model emotion --window 12", "--window has no effect with --model"),
        ("--model emotion --features f0", "--features has no effect with --model"),
        ("--model emotion --seed 1", "unless there is a --condition"),
        ("--model emotion --speaking-task-column speaker", "without speaking tasks"),
        ("--clusters 3", "no effect on a feature table"),
        ("--windows", "need recordings"),
    ],
)
def test_options_that_cannot_work_are_refused(attempt, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    code, _, err = attempt("evaluate", table_rows(), *options.split())
    assert code == 2
    assert cause in err
