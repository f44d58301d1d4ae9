import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import streamload
from streamload import baselines
from streamload.cli import main
from streamload.models.encoder import Encoder
from support.channels import two_people
from support.media import write_wav
from support.studies import table_rows

SCORES = ["start_s", "end_s", "speech_s", "p_neutral", "p_anger", "pitch_hz"]


@pytest.fixture(autouse=True)
def talk(speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # so that the command's own is undone too
    write_wav(Path("talk.wav"), speech[: 12 * 16_000])


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(["predict", *arguments])
    return ending.value.code


def predicted(text, **options):
    Path("m.csv").write_text(text)
    return pd.DataFrame(streamload.predict("m.csv", **options))


def test_a_row_has_its_own_columns_and_what_its_sound_gives_alone(speech):
    Path("m.csv").write_text(
        "file,Participant ID,start,end,label,=note,offset_db\n"
        "talk.wav,03,4,8,calm,=1+1,-3\ntalk.wav,04,0,3,tense,,2\ntalk.wav,04,0,3,tense,,2\n"
    )
    assert run("m.csv", "--prosody", "--out=a.csv", "--out=a.parquet", "--out=a.jsonl") == 0
    table = pd.read_csv("a.csv", dtype={"Participant ID": str, "speaker": str})
    own = [
        "file",
        "Participant ID",
        "start",
        "end",
        "manifest_label",
        "'=note",
        "offset_db",
        "type",
    ]
    assert table.columns[:8].tolist() == own
    assert table[own].iloc[0].tolist() == ["talk.wav", "03", 4, 8, "calm", "'=1+1", -3, "result"]
    assert table["speaker"].tolist() == ["03", "04", "04"]
    write_wav(Path("cut.wav"), speech[4 * 16_000 : 8 * 16_000])
    alone, measured = streamload.predict("cut.wav", prosody=True)
    expected = (
        alone | {key: alone[key] + 4 for key in SCORES[:2]} | {"pitch_hz": measured["pitch_hz"]}
    )
    assert table[SCORES].iloc[0].tolist() == pytest.approx([expected[key] for key in SCORES])
    pd.testing.assert_frame_equal(pd.read_parquet("a.parquet")[SCORES], table[SCORES])
    assert json.loads(Path("a.jsonl").read_text().splitlines()[0])["=note"] == "=1+1"


def test_segments_decoded_together_are_those_decoded_alone(monkeypatch):
    text = "file,start,end\n" + "".join(f"talk.wav,{s},{s + 2.5}\n" for s in (7.3, 0, 5.01, 1.2))
    alone = predicted(text, prosody=True)
    monkeypatch.setattr("streamload.api.batch.FEW_FILES", 0)
    monkeypatch.setattr("streamload.api.batch.streams_of", None)
    pd.testing.assert_frame_equal(predicted(text, prosody=True)[SCORES], alone[SCORES])


@pytest.mark.parametrize("few", [0, 99])
def test_what_is_missing_is_listed_and_the_rest_is_done(capsys, monkeypatch, few):
    monkeypatch.setattr("streamload.api.batch.FEW_FILES", few)
    Path("m.csv").write_text(
        "file,start,end\ngone.wav,0,2\ntalk.wav,13,15\ntalk.wav,9,14\ntalk.wav,1,4"
    )
    with pytest.warns(streamload.StreamloadWarning, match=r"\[9-14.0\]: the recording ends at 12"):
        assert run("m.csv", "--out=a.csv") == 2
    gone, late, count = capsys.readouterr().err.splitlines()
    assert "gone.wav: no such file" in gone
    assert late == "streamload: talk.wav [13-15.0]: no audio after 13 s"
    assert count == "streamload: 2 of 4 rows failed"
    assert pd.read_csv("a.csv")["start"].tolist() == [9, 1]


def test_labels_mark_the_segments_of_their_recording_and_a_timeline_keeps_its_clock():
    Path("talk.txt").write_text("0.0\t3.0\tfirst\n6.0\t10.0\tsecond\n")
    assert [row["text"] for row in streamload.predict("talk.txt")] == ["first", "second"]
    late = pd.DataFrame(streamload.predict("talk.txt", where="text=second", timeline=True))
    assert 6 <= late["start_s"].min() < late["end_s"].max() <= 10
    assert run("talk.txt", "--out={name}.TextGrid") == 0
    assert Path("talk.TextGrid").read_text().count('name = "emotion utterance"') == 1


def test_a_resting_period_is_each_speakers_baseline_as_if_enrolled(speech):
    write_wav(Path("ann_rest.wav"), speech)
    write_wav(Path("ann_task.wav"), speech / 2, round(16_000 * 2 ** (2 / 12)))
    write_wav(Path("bo_task.wav"), speech[:64_000])
    options = {"pattern": "{speaker}_{condition}.wav", "prosody": True}
    with pytest.warns(streamload.StreamloadWarning, match="without a baseline.*'bo'"):
        ann, bo = streamload.predict(
            sorted(Path().glob("*_*.wav")),
            baseline="condition=rest",
            where="condition!=rest",
            **options,
        )
    assert (ann["baseline"], bo["baseline"], baselines.names()) == ("ann", None, [])
    assert ann["vs_baseline_pitch_st"] == pytest.approx(2, abs=0.4)
    streamload.enrol("ann", "ann_rest.wav")
    (enrolled,) = streamload.predict("ann_task.wav", speaker="ann", **options)
    assert ann["p_neutral"] == pytest.approx(enrolled["p_neutral"], abs=0.03)


def test_embeddings_follow_the_results_row_by_row(speech):
    write_wav(Path("silence.wav"), np.zeros(16_000))
    Path("m.csv").write_text("file,mood\nsilence.wav,x\ntalk.wav,y")
    assert run("m.csv", "--embeddings=e.npy") == run("m.csv", "--embeddings=e.parquet") == 0
    matrix, table = np.load("e.npy"), pd.read_parquet("e.parquet")
    assert np.isnan(matrix[0]).all()
    np.testing.assert_array_equal(matrix[1], streamload.embed("talk.wav"))
    np.testing.assert_array_equal(table.filter(like="embedding_"), matrix)
    assert table["mood"].tolist() == ["x", "y"]


def test_embeddings_need_no_second_pass_of_the_encoder(monkeypatch):
    streamload.predict("talk.wav")  # loading a model tries its encoder out
    pieces, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda *given: pieces.append(1) or embed(*given))
    streamload.predict("talk.wav")
    plain = len(pieces)
    streamload.predict("talk.wav", embeddings=True)
    assert len(pieces) == 2 * plain > 0


def test_progress_counts_the_rows_of_each_batch(capsys, monkeypatch):
    from streamload.progress import track

    monkeypatch.setattr("streamload.progress.LINE_EVERY_S", 0.01)
    batches, shown = track("ab", "clips", [600, 40]), ""
    assert [next(batches), next(batches)] == ["a", "b"]
    while "clips: 600 of 640" not in shown:
        shown = capsys.readouterr().err
        assert " of 2" not in shown
    batches.close()


def test_each_person_of_a_row_has_a_result_and_prosody_of_their_own():
    Path("turns.csv").write_text("start,end,speaker\n0,6,ann\n6,12,bo")
    table = predicted("file,speaker\ntalk.wav,pair", turns="turns.csv", prosody=True)
    assert table[["manifest_speaker", "speaker", "turns"]].to_numpy().tolist() == [
        ["pair", "ann", 1],
        ["pair", "bo", 1],
    ]
    assert table["pitch_hz"].nunique() == 2
    table.to_csv("results.csv", index=False)
    assert [row["speaker"] for row in streamload.summarise("results.csv", "speaker")] == [
        "ann",
        "bo",
    ]
    assert run("talk.wav", "--turns=turns.csv", "--out=talk.rttm") == 0
    assert {line.split()[7] for line in Path("talk.rttm").read_text().splitlines()} == {"ann", "bo"}
    with pytest.raises(streamload.InputError, match="give whole files"):
        predicted("file,start,end\ntalk.wav,2,9", turns="turns.csv")


def test_segments_in_any_order_are_annotated_at_their_own_times():
    Path("m.csv").write_text(
        "file,start,end,speaker\ntalk.wav,7,10,ann\ntalk.wav,0,3,ann\ntalk.wav,2,5,bo\n"
    )
    assert run("m.csv", "--out=a.rttm", "--out=a.csv") == 0
    said = pd.read_csv("a.csv").query("type == 'utterance'").sort_values("start_s")
    turns = [line.split() for line in Path("a.rttm").read_text().splitlines()]
    assert [(float(turn[3]), turn[7]) for turn in turns] == [
        (row.start_s, row.speaker) for row in said.itertuples()
    ]
    assert {turn[7] for turn in turns} == {"ann", "bo"}


def test_a_feature_table_keeps_its_columns_and_gives_a_relative_model_its_baselines():
    table = pd.DataFrame(table_rows(effect=8))
    table[["f0", "f1"]] += np.random.default_rng(0).normal(0, 20, (6, 2)).repeat(8, axis=0)
    table.to_csv("train.csv", index=False)
    streamload.train("train.csv", label="load", task="a_load", relative=True, out="m")
    table.assign(task="count").drop(range(0, 8, 2)).to_csv("new.csv", index=False)
    with pytest.warns(streamload.StreamloadWarning, match="as in --baseline condition=rest"):
        assert {row["reason"] for row in streamload.predict("new.csv", model="m")} == {
            "no_baseline"
        }
    with pytest.warns(streamload.StreamloadWarning, match="want of rows in --baseline: '01'"):
        assert run("new.csv", "--model=m", "--baseline=load=low", "--out=a.csv") == 0
    found = pd.read_csv("a.csv", dtype=str)
    assert found.columns[:5].tolist() == ["file", "speaker", "load", "manifest_task", "row"]
    assert found["reason"][:4].tolist() == ["no_baseline"] * 4
    assert found["label"][4:].tolist() == found["load"][4:].tolist()
    assert found["baseline"][4:].tolist() == found["speaker"][4:].tolist()
    only = streamload.predict("train.csv", model="m", baseline="load=low", where="load=high")
    assert [row["label"] for row in only] == ["high"] * 24
    assert [row["load"] for row in streamload.summarise("a.csv", "load")] == ["high", "low"]


def test_each_channels_embedding_says_whose_it_is(speech):
    write_wav(Path("call.wav"), two_people(speech))
    assert run("call.wav", "--channel=each", "--embeddings=e.parquet") == 0
    assert pd.read_parquet("e.parquet")["stream"].tolist() == ["call-1", "call-2"]
