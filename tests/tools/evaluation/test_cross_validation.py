import numpy as np
import pytest

from streamload import evaluate
from streamload.audio.files import read
from streamload.corpora import load
from streamload_tools.evaluation import cross_validation
from streamload_tools.evaluation.folds import usual_folds, without_speaker_means
from support.studies import recorded_rows, table_rows, write_rows, write_wav

pytestmark = pytest.mark.filterwarnings("ignore::streamload.errors.StreamloadWarning")


def validate(folder, train, test, label="load", **plan):
    paths = [write_rows(folder / f"{name}.csv", rows) for name, rows in enumerate((train, test))]
    return evaluate(paths[0], label=label, validation=paths[1], windows=False, augment=0, **plan)


def test_no_fit_meets_the_rows_that_it_is_tested_on(tmp_path, monkeypatch):
    learned, fit = [], cross_validation.fit

    def spy(examples, options):
        learned.append({row.speaker for row in examples.dataset.rows})
        return fit(examples, options)

    monkeypatch.setattr(cross_validation, "fit", spy)
    report = evaluate([write_rows(tmp_path / "t.csv", table_rows(3, 16))], label="load")
    assert sorted(map(sorted, learned)) == [["01", "02"], ["01", "03"], ["02", "03"]]
    assert (report.clips, report.speakers_unseen, len(report.members)) == (48, True, 7)
    assert report.uar > 0.9


def test_shuffled_labels_score_chance_for_every_member(tmp_path, speech):
    rows = recorded_rows(tmp_path, speech, speakers=12, each=12)
    true = validate(tmp_path, rows[:48], rows[48:], "emotion")
    labels = np.random.default_rng(0).permutation([row["emotion"] for row in rows])
    rows = [row | {"emotion": label} for row, label in zip(rows, labels, strict=True)]
    shuffled = validate(tmp_path, rows[:48], rows[48:], "emotion")
    margin = 3.5 * np.sqrt(0.25 / shuffled.clips)
    assert len(shuffled.members) == 11
    for score in (shuffled.uar, shuffled.without_method_a.uar, *shuffled.members.values()):
        assert abs(score - 0.5) < margin
    assert any("NO BETTER THAN CHANCE" in caveat for caveat in shuffled.caveats)
    assert min(true.uar, np.median(list(true.members.values()))) > 0.5 + margin


def test_a_quieter_copy_of_a_test_clip_is_kept_out_of_training(tmp_path, clips):
    copy = write_wav(tmp_path / "copy.wav", read(clips[30]["file"]) / 4)
    report = validate(tmp_path, [*clips[:18], clips[0] | {"file": copy}], clips[30:], "emotion")
    assert [each.name for each in report.duplicates] == [str(copy)]
    assert clips[30]["file"] in report.duplicates[0].reason


def test_a_given_split_that_shares_speakers_or_rows_says_so(tmp_path):
    rows = table_rows()
    report = validate(tmp_path, rows[:28], [*rows[28:], rows[0] | {"speaker": "99"}])
    assert (report.speakers_unseen, report.seen_speakers) == (False, [f"{tmp_path.name}/04"])
    assert [each.name for each in report.duplicates] == ["0.csv line 2"]


def test_without_speakers_the_score_is_called_optimistic(tmp_path):
    rows = [row | {"speaker": ""} for row in table_rows()]
    report = validate(tmp_path, rows[:32], rows[32:])
    assert report.speakers_unseen is None
    assert "optimistic" in report.caveats[0]


def test_one_speaker_holds_out_whole_sessions(tmp_path):
    rows = [row | {"speaker": "me", "session": row["speaker"]} for row in table_rows(2, 16)]
    report = evaluate([write_rows(tmp_path / "t.csv", rows)], label="load")
    assert [fold.clips for fold in report.folds.values()] == [16, 16]
    assert (report.grouping, report.speakers_unseen) == ("session", False)
    assert "whole sessions" in report.caveats[0]


def test_a_name_in_two_folders_stays_in_one_fold(tmp_path):
    paths = [write_rows(tmp_path / str(day) / "t.csv", table_rows(8, seed=day)) for day in (1, 2)]
    dataset = load(paths, label="load")
    folds = usual_folds(dataset, seed=0)
    assert len(set(folds)) == 5
    assert len(set(zip((row.speaker for row in dataset.rows), folds, strict=True))) == 8


def test_removing_speaker_means_is_marked_offline(tmp_path):
    rows = [row | {"f0": row["f0"] + 50 * int(row["speaker"])} for row in table_rows()]
    centred = without_speaker_means(load([write_rows(tmp_path / "t.csv", rows)], label="load"))
    np.testing.assert_allclose(centred.features.reshape(6, 8, -1).mean(axis=1), 0, atol=1e-4)
    report = validate(tmp_path, rows[:32], rows[32:], remove_speaker_means=True)
    assert report.uar > 0.9
    assert report.caveats[-1].startswith("Offline only")


def test_speaking_tasks_are_also_scored_by_their_own_models(tmp_path):
    flipped = {"low": "high", "high": "low"}
    reading = [row | {"speaking_task": "read"} for row in table_rows()]
    stroop = [
        r | {"speaking_task": "stroop", "load": flipped[r["load"]]} for r in table_rows(seed=1)
    ]
    report = validate(tmp_path, reading[:32] + stroop[:32], reading[32:] + stroop[32:])
    assert report.by_speaking_task.uar > 0.9 > report.uar
