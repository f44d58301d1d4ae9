"""Summaries of real results, against what pandas makes of the same rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import streamload
from streamload.cli import main
from support.media import write_wav


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # so that the command's own is undone too


def test_a_silent_file_is_a_group_without_speech():
    silence = write_wav(Path("silence.wav"), np.zeros(16_000))
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(silence), "--prosody", "--out", "results.jsonl"])
    (row,) = streamload.summarise("results.jsonl")
    assert (row["participant"], row["state"], row["speech_s"]) == ("silence", "no_speech", 0)


def test_a_timelines_summary_is_what_pandas_makes_of_its_windows(demo_clip):
    streamload.export(streamload.timeline(demo_clip), "timeline.csv")
    (summary,) = streamload.summarise("timeline.csv")
    windows = pd.read_csv("timeline.csv").query("type in ('prediction', 'utterance')")
    # Every 10 ms goes to the first message that covers it.
    moments = np.arange(0.005, windows["end_s"].max(), 0.01)[:, None]
    covers = (windows["start_s"].to_numpy() < moments) & (moments < windows["end_s"].to_numpy())
    heard = windows.iloc[covers.argmax(axis=1)[covers.any(axis=1)]]
    assert summary["speech_s"] == pytest.approx(len(heard) / 100)
    assert summary["p_neutral"] == pytest.approx(heard["p_neutral"].mean(), abs=1e-5)
    assert summary["share_uncertain"] == pytest.approx(heard["label"].isna().mean(), abs=1e-5)


@pytest.fixture(scope="module")
def ravdess(corpora, tmp_path_factory):
    """The results of its angry and sad clips, and their summary by actor."""
    results = tmp_path_factory.mktemp("ravdess") / "results.csv"
    rows = streamload.predict(
        corpora / "ravdess" / "manifest.csv", where="emotion=anger,sadness", prosody=True
    )
    pd.DataFrame(rows).to_csv(results, index=False)
    summary = pd.DataFrame(streamload.summarise(results, ["speaker", "emotion"]))
    return pd.DataFrame(rows), summary.set_index(["speaker", "emotion"]).sort_index()


def test_a_corpuss_summary_is_what_pandas_makes_of_its_results(ravdess):
    results, summary = ravdess
    answers = pd.get_dummies(results["label"].fillna("uncertain"), prefix="share", dtype=float)
    results = results.join(answers).set_index(["speaker", "emotion"])
    names = [name for name in summary.select_dtypes("number") if name in results]
    assert {"share_anger", "p_anger", "pitch_hz", "speech_s"} <= set(names)
    known_s = results[names].notna().mul(results["speech_s"], axis=0).groupby(level=[0, 1]).sum()
    expected = results[names].mul(results["speech_s"], axis=0).groupby(level=[0, 1]).sum() / known_s
    expected["speech_s"] = known_s["speech_s"]
    pd.testing.assert_frame_equal(summary[names], expected, atol=1e-5, check_index_type=False)


def test_anger_is_more_aroused_than_sadness_for_nearly_every_actor(ravdess):
    arousal = ravdess[1]["arousal"].unstack()
    assert len(arousal) == 24
    assert (arousal["anger"] > arousal["sadness"]).sum() >= 22
