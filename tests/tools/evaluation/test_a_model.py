import shutil
from dataclasses import replace

import numpy as np
import pytest

import streamload
from streamload.audio.files import read
from streamload.corpora import Row
from streamload.errors import InputError
from streamload.models import folder
from streamload.models.encoder import Encoder
from streamload_tools.evaluation.overlap import Overlap
from streamload_tools.evaluation.trial import Answer, RowPrediction
from streamload_tools.metrics import uar
from support.studies import write_rows, write_wav

pytestmark = pytest.mark.filterwarnings("ignore::streamload.errors.StreamloadWarning")


@pytest.fixture
def score(model, tmp_path):
    def run(rows, corpus="study", **plan):
        manifest = write_rows(tmp_path / corpus / "manifest.csv", rows)
        return streamload.evaluate(manifest, **{"label": "emotion", "model": model} | plan)

    return run


def test_the_figures_are_those_of_predict(score, model, clips):
    rows = clips[24:]
    rows = [rows[0] | {"emotion": "ANGER"}, *rows[1:]]
    report = score(rows)
    results = [streamload.classify(row["file"], model=model) for row in rows]
    chosen = [max(result.probabilities, key=result.probabilities.get) for result in results]
    assert 0.5 < report.uar == uar([row["emotion"].lower() for row in rows], chosen) < 1
    assert report.coverage == np.mean([result.state == "ok" for result in results])
    live = [m for row in rows for m in streamload.timeline(row["file"], model=model)]
    assert report.window_shares.count == sum(message.type == "prediction" for message in live) > 0
    assert (report.speakers_unseen, len(report.members)) == (True, 11)
    assert report.method_a.q_table


def test_each_window_is_embedded_once(score, clips, monkeypatch):
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda *a: embedded.append(a[1].tobytes()) or embed(*a))
    report = score(clips[24:], enrol=1)
    loading = embedded.count(embedded[0])  # the loader tries the model out
    assert len(embedded) - loading == len(set(embedded)) - 1 > report.window_shares.count
    embedded.clear()
    assert score(clips[24:], enrol=1) == report
    assert len(embedded) == loading


def test_silence_is_wrong_and_what_cannot_be_scored_is_listed(score, clips, tmp_path):
    (tmp_path / "text.wav").write_text("not sound")
    odd = [
        clips[24] | {"file": write_wav(tmp_path / "silent.wav", np.zeros(32000))},
        clips[24] | {"file": tmp_path / "text.wav"},
        clips[24] | {"file": tmp_path / "gone.wav"},
        clips[24] | {"emotion": "awe"},
    ]
    report = score(clips[25:] + odd, windows=False)
    assert (report.clips, len(report.skipped), report.window_uar) == (12, 3, None)
    assert [each.reason for each in report.unanswered] == ["no speech"]
    assert report.accuracy <= 11 / 12


def test_without_labels_the_answers_are_counted(score, clips):
    report = score(clips[24:], label=None)
    assert (report.uar, report.members) == (None, {})
    for shares in (report.clip_shares, report.window_shares):
        rest = shares.uncertain + shares.no_speech + shares.too_short
        assert sum(shares.labels.values()) + rest == pytest.approx(1)


def test_enrolment_clips_are_left_out_of_both_scores(score, clips):
    report = score(clips[24:], enrol=2)
    baseline = {each.name for each in report.skipped}
    assert baseline == {clips[index]["file"] for index in (24, 26, 30, 32)}
    plain = score([row for row in clips[24:] if row["file"] not in baseline])
    assert (report.clips, report.unenrolled.clips) == (8, 8)
    assert (report.unenrolled.uar, report.unenrolled.ece) == (plain.uar, plain.ece)
    with pytest.raises(InputError, match="no speaker has 4 neutral clips"):
        score(clips[24:], enrol=4)


def test_a_condition_alters_the_sound_the_same_way_each_time(score, clips, tmp_path):
    hum = write_wav(tmp_path / "sounds" / "hum.wav", np.sin(np.arange(16000) / 9) / 2)
    plans = [{}, {"condition": "noise"}, *[{"condition": "noise", "noise": [hum.parent]}] * 2]
    clean, hiss, humming, again = (score(clips[24:28], windows=False, **plan).ece for plan in plans)
    assert humming == again
    assert len({clean, hiss, humming}) == 3


def test_training_speakers_are_named_and_the_rest_scored_apart(score, clips):
    fresh = [row | {"speaker": "V1"} for row in clips[24:30]]
    report = score(fresh + clips[30:], windows=False)
    assert (report.speakers_unseen, report.seen_speakers) == (False, ["study/V1"])
    assert (report.unseen_only.clips, report.duplicates) == (6, [])
    assert "Not unseen" in report.caveats[0]


def test_one_renamed_training_clip_gives_its_speaker_away(score, clips, tmp_path):
    copy = shutil.copy(clips[0]["file"], tmp_path / "other.wav")
    report = score([clips[24] | {"file": copy}, *clips[25:]], corpus="moved", condition="quiet")
    assert (report.seen_speakers, len(report.duplicates)) == (["moved/v4"], 1)


def test_familiar_names_in_a_renamed_folder_are_the_same_people(score, clips, tmp_path):
    rows = [
        row | {"file": write_wav(tmp_path / f"{index}.wav", read(row["file"]) / 3)}
        for index, row in enumerate(clips[:8])
    ]
    report = score(rows, corpus="moved", windows=False)
    assert report.speakers_unseen is False
    assert any("same names" in caveat for caveat in report.caveats)


def test_the_encoders_speakers_are_known_by_their_published_file_names(model, tmp_path):
    loaded = folder.load(model)
    tuned = Encoder(loaded.encoder.onnx)
    tuned.speakers = frozenset({"emodb/03"})
    rows = [
        Row(name, tmp_path / name, None, name[1], "mixed")
        for name in ("03a01Fa.wav", "08a01Fd.wav")
    ]
    overlap = Overlap()
    predictions = [RowPrediction(row, "", Answer("no_speech", None, None)) for row in rows]
    overlap.add(replace(loaded, encoder=tuned), predictions)
    assert (overlap.is_unseen, overlap.by_encoder, overlap.by_model) == (False, {"mixed/3"}, set())
    assert "the encoder was trained on" in overlap.caveats()[0]


def test_a_failure_that_is_not_a_rows_own_stops_the_run(score, clips, tmp_path, monkeypatch):
    (tmp_path / "noise").mkdir()
    (tmp_path / "noise" / "junk.wav").write_text("not a sound")
    with pytest.raises(InputError, match=r"^(?!no clip).*junk\.wav"):
        score(clips[24:], condition="noise", noise=tmp_path / "noise")

    def failing(*_):
        raise OSError("Too many open files")

    monkeypatch.setattr("streamload_tools.extraction.clips.cached", failing)
    with pytest.raises(OSError, match="Too many open files"):
        score(clips[24:])
