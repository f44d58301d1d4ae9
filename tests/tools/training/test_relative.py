import numpy as np
import pytest

import streamload
from streamload.errors import InputError
from streamload.models.folder import load
from support.studies import recorded_rows, table_rows, write_rows, write_wav

FEATURES = [f"f{n}" for n in range(6)]


@pytest.fixture(autouse=True)
def one_core(monkeypatch, tmp_path):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.chdir(tmp_path)


def test_a_change_is_learned_that_the_differences_between_people_hide(tmp_path):
    rows, voices = table_rows(speakers=12, each=12), np.random.default_rng(1).normal(0, 4, (13, 6))
    for row in rows:
        row |= {
            x: round(row[x] + by, 4)
            for x, by in zip(FEATURES, voices[int(row["speaker"])], strict=True)
        }
    data = write_rows(tmp_path / "data.csv", rows)
    plain = streamload.train(data, label="load", out="plain")
    model = streamload.train(data, label="load", relative=True, out="relative")
    assert model.spec.scores["blend"] > max(0.85, plain.spec.scores["blend"] + 0.1)
    at_rest, loaded = voices[0], voices[0] + [4, 4, 0, 0, 0, 0]
    scores = model.score_rows([at_rest, loaded], baseline=at_rest)
    assert [model.labels[score.logits.argmax()] for score in scores] == ["low", "high"]
    assert model.choose(*model.score_rows([loaded])).reason == "no_baseline"


def test_speakers_without_clips_at_rest_are_refused(tmp_path):
    data = write_rows(tmp_path / "data.csv", table_rows(speakers=12, each=2))
    with pytest.raises(InputError, match="two clips or more at rest"):
        streamload.train(data, label="load", relative=True, out="m")


def test_with_ordinary_speech_a_model_has_everyday_odds_and_needs_no_baseline(tmp_path, speech):
    rows = recorded_rows(tmp_path, speech, speakers=7)
    data = write_rows(tmp_path / "data.csv", rows[:24])
    calm = [row for row in rows[24:] if row["emotion"] == "neutral"]
    room = write_wav(tmp_path / "rooms" / "hall.wav", np.r_[0, 0.9, 0, 0, 0.3, np.zeros(800)])
    (tmp_path / "notes.md").write_text("Made for a *test*.")
    options = {
        "ordinary": write_rows(tmp_path / "calm.csv", calm),
        "rooms": room.parent,
        "card": "notes.md",
    }
    streamload.train(data, label="emotion", relative=True, method_a=False, out="m", **options)
    assert "Made for a *test*." in (tmp_path / "m" / "CARD.md").read_text()
    assert load("m").id != load("m", prior="even").id
    everyday, even = (
        streamload.evaluate(data, label="emotion", model="m", prior=prior, windows=False)
        for prior in ("everyday", "even")
    )
    assert everyday.ece == pytest.approx(even.ece, abs=0.001)
    assert (everyday.false_emotions, even.emotion_precision) == (0, 1)
    assert even.found_emotions > 0.5
    streamload.enrol("ada", *(row["file"] for row in calm))
    plain, enrolled = (
        streamload.classify(rows[1]["file"], model="m", speaker=x) for x in (None, "ada")
    )
    assert (plain.baseline, enrolled.baseline) == (None, "ada")
    assert plain.reason != "no_baseline"
    assert plain.probabilities != enrolled.probabilities
