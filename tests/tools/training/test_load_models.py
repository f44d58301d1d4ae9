import numpy as np
import pytest

import streamload
from streamload.corpora import Dataset, Row
from streamload.errors import StreamloadWarning
from streamload.frontend.frames import RATE_HZ
from streamload_tools.options import Options
from streamload_tools.training.relative import baseline_share
from support.studies import table_rows, write_rows, write_wav


@pytest.mark.parametrize(
    ("calm_clips", "options", "share"),
    [
        ((2, 2), {"task": "cognitive_load"}, 1),
        ((2, 1), {"task": "cognitive_load"}, 0),
        ((2, 2), {"task": "cognitive_load", "relative": False}, 0),
        ((2, 2), {"task": "emotion"}, 0),
    ],
)
def test_only_load_is_relative_unasked_and_only_if_all_were_heard_at_rest(
    calm_clips, options, share
):
    rows = [
        Row("clip", None, label, speaker, "study")
        for speaker, count in zip(("ada", "bo"), calm_clips, strict=True)
        for label in ["low"] * count + ["high"]
    ]
    assert baseline_share(Dataset(rows), Options(**options), "low") == share


@pytest.mark.filterwarnings("ignore::streamload.errors.StreamloadWarning")
def test_evaluate_enrols_for_a_model_that_needs_it_and_shows_other_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    rows = table_rows(speakers=10, each=12, effect=8)
    for number, row in enumerate(rows):
        row["f0"] += 5 * int(row["speaker"])
        if number % 4 == 3:
            row |= {"load": "medium", "f2": row["f2"] + 8}
    data, out = write_rows(tmp_path / "a.csv", rows[:84]), tmp_path / "m"
    model = streamload.train(data, label="load", task="my_load", relative=True, out=out)
    assert model.labels == ["low", "medium", "high"]
    unseen = [row | {"load": row["load"].replace("medium", "high")} for row in rows[84:]]
    report = streamload.evaluate(write_rows(tmp_path / "b.csv", unseen), label="load", model=out)
    assert (report.settings["enrol"], report.clips, report.other_labels) == (1, 33, ["medium"])
    assert report.coverage > 0.8
    assert report.open_confusion == [[15, 0, 0, 0], [0, 9, 9, 0]]


def test_the_shipped_model_hears_added_pauses_against_a_baseline(tmp_path, speech):
    usual = write_wav(tmp_path / "usual.wav", np.tile(speech, 2))
    runs = np.resize(speech, (16, RATE_HZ))
    halting = write_wav(tmp_path / "halting.wav", np.pad(runs, ((0, 0), (0, 7000))).ravel())
    with pytest.warns(StreamloadWarning, match="streamload enrol"):
        assert streamload.classify(usual, model="physical_load").reason == "no_baseline"
    streamload.enrol("ada", usual)
    calm, loaded = (
        streamload.classify(file, model="physical_load", speaker="ada") for file in (usual, halting)
    )
    assert (calm.label, loaded.label) == ("low", "high")
    assert calm.values["physical_load"] == pytest.approx(0, abs=0.15)
    assert loaded.values["physical_load"] > 0.5
