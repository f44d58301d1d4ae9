import numpy as np
import pytest

import streamload
from streamload.corpora import Row
from streamload.errors import InputError
from streamload_tools.training.coordinates import Coordinates
from support.studies import recorded_rows, table_rows, write_rows

PLACES = "label,arousal,valence\nAngry,0.8,-0.6\nneutral,0,0\nsadness,-0.6,-0.4\n"


@pytest.fixture(autouse=True)
def one_core(monkeypatch, tmp_path):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.chdir(tmp_path)


def test_a_target_lies_halfway_between_the_label_and_the_votes(tmp_path):
    (tmp_path / "places.csv").write_text(PLACES)
    (tmp_path / "votes.csv").write_text("file,anger,neutral,sadness\na.wav,1,2,1\nb.wav,0,0,0\n")
    coordinates = Coordinates.read(tmp_path / "places.csv", ["anger", "neutral"], ["manifest.csv"])
    rows = [Row(x, tmp_path.resolve() / x, "anger", None, "c") for x in ("a.wav", "b.wav")]
    targets = coordinates.targets(rows, np.array([0, 0]))
    assert targets == pytest.approx(np.array([[0.425, -0.425], [0.8, -0.6]]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,arousal\nanger,0.8\n", "no row for 'neutral'"),
        ("label,arousal\nanger,8\nneutral,0\n", "from -1 to 1"),
        ("label,arousal\nanger,\nneutral,0\n", "line 2 has no number under 'arousal'"),
        ("emotion,arousal\nanger,1\nneutral,0\n", "needs a 'label' column"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, text, cause):
    (tmp_path / "places.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        Coordinates.read(tmp_path / "places.csv", ["anger", "neutral"], [])


def test_values_come_beside_the_labels_and_ordinary_speech_is_near_0(tmp_path, speech):
    rows = recorded_rows(tmp_path, speech, speakers=7)
    calm = write_rows(tmp_path / "calm.csv", [x for x in rows[24:] if x["emotion"] == "neutral"])
    (tmp_path / "places.csv").write_text(PLACES)
    options = {"ordinary": calm, "coordinates": "places.csv", "method_a": False, "augment": 0}
    data = write_rows(tmp_path / "data.csv", rows[:24])
    streamload.train(data, label="emotion", relative=True, out="m", **options)
    assert "derived" in (tmp_path / "m" / "CARD.md").read_text()
    streamload.enrol("ada", *(row["file"] for row in rows[24::2]))
    for speaker in (None, "ada"):
        angry = streamload.classify(rows[25]["file"], model="m", speaker=speaker).values
        assert -1 < angry["valence"] < -0.2 < 0.3 < angry["arousal"] < 1
    arousal = streamload.evaluate(calm, model="m").values["arousal"]
    assert max(abs(arousal.mean), abs(arousal.window_mean)) < 0.25  # so few clips blur the 0


def test_a_value_of_load_is_0_at_any_baseline(tmp_path):
    (tmp_path / "levels.csv").write_text("label,effort\nlow,0\nhigh,1\n")
    data = write_rows(tmp_path / "data.csv", table_rows())
    options = {"task": "my_load", "relative": True, "coordinates": "levels.csv"}
    model = streamload.train(data, label="load", out="m", **options)
    assert model.labels == ["low", "high"]
    usual = np.array([3, -2, 1, 0, 5, 1])
    same, harder = model.score_rows([usual, usual + np.array([4, 4, 0, 0, 0, 0])], baseline=usual)
    assert same.values == pytest.approx([0], abs=1e-5)
    assert harder.values[0] > 0.5


def test_headings_are_spelled_as_episodes_expect_and_remarks_are_passed_over(tmp_path):
    (table := tmp_path / "places.csv").write_text("Label,Arousal,Remarks\nlow,0,ours\nhigh,0.5,")
    found = Coordinates.read(table, ["low", "high"], [])
    assert (found.names, found.of_labels.tolist()) == (["arousal"], [[0], [0.5]])
