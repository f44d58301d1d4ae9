import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from streamload import corpora
from streamload.errors import InputError
from streamload.models.folder import load, load_all
from streamload_tools.extraction import clips
from streamload_tools.extraction.examples import extract
from streamload_tools.options import Options
from streamload_tools.training import fit
from support import studies
from support.studies import recorded_rows, table_rows, write_rows

METHOD_B = ["svm", "logistic", "knn", "gda", "forest", "network", "crbm"]


@pytest.fixture
def train(capsys, recwarn, monkeypatch, tmp_path):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.chdir(tmp_path)
    return partial(studies.run, capsys, recwarn, "train")


def test_one_seed_gives_one_model_and_a_second_run_decodes_nothing(
    train, tmp_path, speech, monkeypatch
):
    data = write_rows(tmp_path / "data.csv", recorded_rows(tmp_path, speech))
    assert train(data, "--label", "emotion", "--out", "first").code == 0
    monkeypatch.delattr(clips, "decode")
    monkeypatch.delattr(clips, "read")
    assert train(data, "--label", "emotion", "--out", "second").code == 0
    first, second = load_all(["first"])[0], load("second")
    assert first.spec == second.spec
    assert first.spec.has_method_a
    assert first.spec.scores["blend"] > 0.9
    assert first.encoder.digest == load("emotion").encoder.digest


def test_the_script_gives_the_commands_model_in_another_process(train, tmp_path):
    script = Path(__file__).parents[2] / "tools" / "train.py"
    arguments = [write_rows(tmp_path / "data.csv", table_rows()), "--label", "load", "--out"]
    assert train(*arguments, "here").code == 0
    subprocess.run([sys.executable, script, *arguments, "there"], check=True, capture_output=True)
    assert load("there").id == load("here").id


def test_the_paper_recipe_never_trains_members_on_its_validation_set(train, tmp_path):
    rows = table_rows(each=12)
    for row in rows[48:]:
        row["f5"] += 100
    data, held = (
        write_rows(tmp_path / "a.csv", rows[:48]),
        write_rows(tmp_path / "b.csv", rows[48:]),
    )
    done = train(data, "--validation", held, "--label", "load", "--recipe", "paper", "--out", "m")
    assert done.code == 0
    assert [line.split()[0] for line in done.out.splitlines()[1:-1]] == [*METHOD_B, "blend"]
    assert abs(load("m").ensemble.projection.mean[5]) < 1


def test_the_poster_recipe_prints_its_table_and_keeps_its_model(
    train, tmp_path, speech, with_hmmlearn
):
    data = write_rows(tmp_path / "data.csv", recorded_rows(tmp_path, speech))
    done = train(data, "--label", "emotion", "--recipe", "poster", "--out", "m")
    assert (done.code, "Top-2 accuracy" in done.out) == (0, True)
    assert load("m").id in done.out


def test_each_speaking_task_gets_a_model_beside_the_pooled_one(train, tmp_path):
    reading = [row | {"speaking_task": "reading"} for row in table_rows()]
    stroop = [row | {"speaking_task": "stroop"} for row in table_rows(effect=-4, seed=1)]
    data = write_rows(tmp_path / "data.csv", reading + stroop)
    assert train(data, "--label", "load", "--out", "m").code == 0
    for task, sign in (("reading", 1), ("Stroop", -1)):
        model = load("m", speaking_task=task)
        scores = model.score_rows([[4 * sign] * 2 + [0] * 4, [0] * 6])
        assert [model.labels[score.logits.argmax()] for score in scores] == ["high", "low"]
    with pytest.raises(InputError, match="it has: reading, stroop"):
        load("m", speaking_task="singing")


def test_a_model_no_better_than_chance_is_called_that(train, tmp_path):
    done = train(
        write_rows(tmp_path / "a.csv", table_rows(effect=0, each=40)),
        "--label",
        "load",
        "--out",
        "m",
    )
    assert "NO BETTER THAN CHANCE" in done.err
    assert "NO BETTER THAN CHANCE" in Path("m/CARD.md").read_text()


def test_voices_that_the_encoder_was_tuned_on_never_fit_the_blend(tmp_path, speech, monkeypatch):
    data = write_rows(tmp_path / "study" / "data.csv", recorded_rows(tmp_path, speech))
    dataset, options = corpora.load([data], label="emotion"), Options(method_a=False, augment=0)
    examples = extract(dataset, options, load().encoder)
    familiar = {row.speaker_id for row in dataset.rows if row.speaker in ("v0", "v1")}
    monkeypatch.setattr(examples.encoder, "speakers", frozenset(familiar))
    held_out = fit(examples, options).held_out
    assert {examples.dataset.rows[index].speaker for index in held_out} == {"v2", "v3"}


def test_noise_examples_teach_a_model_to_abstain(tmp_path, speech):
    data = write_rows(tmp_path / "data.csv", recorded_rows(tmp_path, speech))
    rng, options = np.random.default_rng(0), Options(method_a=False, augment=0)
    hisses = [studies.write_wav(tmp_path / f"{n}.wav", rng.normal(0, 0.1, 32000)) for n in range(4)]
    noises = write_rows(tmp_path / "noises.csv", [{"file": path} for path in hisses])
    *known, unheard = corpora.load([noises], label=None).rows
    examples = extract(corpora.load([data], label="emotion"), options, load().encoder, noise=known)
    model = fit(examples, options).model
    (hiss,) = clips.ClipExtractor(model.encoder, is_gated=False).extract(unheard)
    assert all(model.choose(score).label is None for score in model.ensemble.score(hiss.features))
    assert model.ensemble.score(examples.clips[0][0].features)[0].strangeness < 1
