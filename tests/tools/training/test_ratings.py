import csv
import json

import numpy as np
import pytest

import streamload
from streamload import corpora
from streamload.errors import InputError, StreamloadWarning
from streamload_tools.metrics import Bootstrap, ccc
from streamload_tools.ratings import check_not_ratings, rated, ratings_of
from streamload_tools.training.chance import correlates
from support.studies import recorded_rows, run, table_rows, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::streamload.errors.StreamloadWarning")


@pytest.fixture(autouse=True)
def one_core(monkeypatch, tmp_path):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.chdir(tmp_path)


def rated_rows(speakers=8, each=12, *, is_shuffled=False):
    """`tlx`, from 0 to 100, follows the first feature, and `mood` the third."""
    rows, rng = table_rows(speakers, each, effect=0), np.random.default_rng(1)
    sources = rng.permutation(rows) if is_shuffled else rows
    for row, source in zip(rows, list(sources), strict=True):
        row["tlx"] = round(50 + 15 * source["f0"] + rng.normal(0, 3), 1)
        row["mood"] = round(-0.3 * source["f2"] + rng.normal(0, 0.06), 2)
    return [{name: cell for name, cell in row.items() if name != "load"} for row in rows]


def test_two_ratings_are_learned_in_their_own_units_and_then_tested(tmp_path, capsys, recwarn):
    rows = rated_rows(speakers=12)
    rows[0]["mood"], rows[-1]["speaker"] = "NA", "=1+1"
    data, others = (
        write_rows(tmp_path / "a.csv", rows[:96]),
        write_rows(tmp_path / "b.csv", rows[96:]),
    )
    labels = "--label", "tlx", "--label", "mood", "--continuous"
    trained = run(capsys, recwarn, "train", data, *labels, "--out", "m")
    assert (trained.code, "Out-of-fold CCC" in trained.out) == (0, True)
    assert "no rating under 'mood'" in trained.err
    spec = json.loads((tmp_path / "m" / "model.json").read_text())
    assert spec["measures"] == [f"f{n}" for n in range(6)]
    assert spec["value_members"] == ["svm", "ridge", "knn", "forest", "network"]
    assert min(spec["scores"].values()) > 0.5

    tested = run(
        capsys, recwarn, "evaluate", others, *labels, "--model", "m", "--json", "--out", "r"
    )
    tlx, mood = json.loads(tested.out)["values"].values()
    assert min(tlx["ccc"], mood["ccc"]) > 0.9
    assert tlx["intervals"]["ccc"][0] < tlx["ccc"] < tlx["intervals"]["ccc"][1]
    assert 2 < tlx["rmse"] < 6
    assert (tmp_path / "r" / "evaluation.html").read_text().count("dot speck") == 2 * 48
    with (tmp_path / "r" / "evaluation.csv").open() as file:
        clips = list(csv.DictReader(file))
    assert [float(clip["true_tlx"]) for clip in clips] == [row["tlx"] for row in rows[96:]]
    errors = [float(clip["tlx"]) - float(clip["true_tlx"]) for clip in clips]
    assert np.abs(errors).mean() == pytest.approx(tlx["mae"], abs=1e-3)
    assert clips[-1]["speaker"] == "'=1+1"
    with pytest.raises(InputError, match="--continuous"):
        streamload.evaluate(others, label="tlx", model="m")
    with pytest.raises(InputError, match="no value 'f1'"):
        streamload.evaluate(others, label="f1", model="m", continuous=True)


def test_shuffled_ratings_give_a_concordance_of_about_0(tmp_path):
    rows = [row | {"fold": n // 120} for n, row in enumerate(rated_rows(12, 20, is_shuffled=True))]
    data = write_rows(tmp_path / "a.csv", rows)
    report = streamload.evaluate(data, label="tlx", continuous=True, folds="fold", features="f*")
    assert abs(report.values["tlx"].ccc) < 0.12
    assert "'tlx' is NO BETTER THAN CHANCE on this evidence." in report.caveats
    assert {row["state"] for row in report.predictions} == {"uncertain"}


def test_ratings_are_learned_from_recordings(tmp_path, speech):
    rows = recorded_rows(tmp_path, speech, speakers=5)
    rows = [row | {"pace": "7,5" if row["emotion"] == "anger" else "2,5"} for row in rows]
    data = write_rows(tmp_path / "a.csv", rows[:24])
    streamload.train(data, label="pace", continuous=True, augment=0, out="m")
    slow, fast = (streamload.classify(row["file"], model="m") for row in rows[24:26])
    assert (slow.state, slow.label, slow.probabilities) == ("ok", None, None)
    assert 2.5 <= slow.values["pace"] < 5 < fast.values["pace"] <= 7.5


def test_a_rating_is_learned_as_a_change_that_the_differences_between_people_hide(tmp_path):
    rows, voices = rated_rows(speakers=12), np.random.default_rng(2).normal(0, 5, 13)
    data = write_rows(
        tmp_path / "a.csv", [row | {"f0": row["f0"] + voices[int(row["speaker"])]} for row in rows]
    )
    options = {"label": "tlx", "continuous": True, "task": "my_load"}
    streamload.train(data, relative=True, out="m", **options)
    report = streamload.evaluate(data, label="tlx", continuous=True, model="m", enrol=4)
    assert report.values["tlx"].r > 0.6


@pytest.mark.parametrize("command", [streamload.train, streamload.evaluate])
def test_ratings_without_the_option_get_a_message_that_names_it(tmp_path, command):
    data = write_rows(tmp_path / "a.csv", rated_rows())
    out = {"out": "m"} if command is streamload.train else {}
    for label in ("tlx", ["tlx", "mood"]):
        with pytest.raises(InputError, match="--continuous"):
            command(data, label=label, **out)
    with pytest.raises(InputError, match="needs numbers, but the column 'load' holds 'low'"):
        command(write_rows(tmp_path / "b.csv", table_rows()), label="load", continuous=True, **out)


def test_whole_numbers_may_be_classes_and_so_get_only_a_warning(tmp_path):
    rows = [row | {"load": 1 + n % 5} for n, row in enumerate(table_rows())]
    with pytest.warns(StreamloadWarning, match="5 numbers, from 1 to 5.*--continuous"):
        check_not_ratings(
            corpora.load([write_rows(tmp_path / "a.csv", rows)], label="load"), "load"
        )


def test_a_row_of_totals_is_no_rating(tmp_path):
    rows = rated_rows(speakers=2)
    data = write_rows(tmp_path / "a.csv", [*rows, rows[0] | {"speaker": "Total", "tlx": 1200}])
    dataset = rated(corpora.load([data], label="tlx"), ["tlx"])
    assert ratings_of(dataset.rows, ["tlx"])[:, 0].tolist() == [row["tlx"] for row in rows]


def test_concordance_is_r_less_what_a_wrong_mean_or_spread_costs():
    truth = np.array([-1.0, 1] * 10)
    assert [ccc(truth, x) for x in (truth, truth + 1, truth / 2, 0 * truth, -truth)] == (
        pytest.approx([1, 2 / 3, 0.8, 0, -1])
    )
    _, r = Bootstrap(np.arange(20)).agreement(truth, 3 * truth + 1e6)
    assert r[0] == pytest.approx(1)


def test_luck_seldom_passes_for_a_correlation_even_when_speakers_differ():
    rng, groups = np.random.default_rng(0), np.arange(200) // 10

    def passes(shared):
        truth, said = rng.normal(size=(2, 20, 3))[:, groups] + rng.normal(size=(2, 200, 3))
        return correlates(truth, said + shared * truth, groups, is_cross_validated=True)

    assert sum(passes(0) for _ in range(200)) <= 5
    assert sum(passes(1.5) for _ in range(20)) >= 18


@pytest.mark.parametrize(
    "text", ["speaker;f;ms\na;0,5;1.250\nb;0,75;80", 'speaker,f,ms\na,0.5,"1,250"\nb,0.75,80']
)
def test_a_rating_is_read_with_the_decimal_mark_of_its_whole_sheet(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    rows = rated(corpora.load([tmp_path / "a.csv"], label="ms"), ["ms"]).rows
    assert ratings_of(rows, ["ms"]).ravel().tolist() == [1250, 80]
