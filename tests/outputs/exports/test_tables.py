import json
import signal

import pandas as pd
import pytest

from streamload.errors import InputError
from streamload.outputs.exports import export, writing
from support.published import PROBABILITIES, marker, prediction, prosody, status


def interrupted(messages):
    yield from messages
    raise KeyboardInterrupt


def test_a_csv_has_a_column_for_each_probability_and_measure(tmp_path):
    load = {"task": "load", "label": "high", "probabilities": {"low": 0.25, "high": 0.75}}
    messages = [
        status(),
        prediction(),
        marker('trial "7", été\r\nagain'),
        prosody(vs_baseline={"pitch_st": -1.5}),
        prediction(**load),
    ]
    export(messages, tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["type"].tolist() == [message.type for message in messages]
    assert table["time"].tolist() == pytest.approx([each.time for each in messages], abs=1e-6)
    assert {label: table[f"p_{label}"][1] for label in PROBABILITIES} == PROBABILITIES
    assert table["text"][2] == messages[2].text
    assert (table["pitch_hz"][3], table["vs_baseline_pitch_st"][3]) == (212, -1.5)
    assert table["p_high"].isna().tolist() == [True, True, True, True, False]
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", "\r=1+1"])
def test_text_is_never_a_formula_but_numbers_keep_their_sign(tmp_path, text):
    with writing([tmp_path / "a.csv"]) as add:
        add(prediction(label=text, probabilities={text: 1.0}), {"file": text})
        add(status(level_db=-21.0))
    table = pd.read_csv(tmp_path / "a.csv")
    assert table["file"][0] == table["label"][0] == f"'{text}"
    assert table["level_db"][1] == -21
    assert all(column[0].isalpha() for column in table.columns)


def test_json_lines_hold_the_whole_message(tmp_path):
    message = prediction()
    with writing([tmp_path / "a.jsonl"]) as add:
        add(message, {"file": "a\n.wav"})
        (body,) = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert (body["file"], body["members"]) == ("a\n.wav", message.members)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.TextGrid", "a.txt"])
def test_an_interrupted_export_equals_a_finished_one(tmp_path, name):
    messages = [prediction(end_s=4.5 + step) for step in range(20)]
    export(messages, tmp_path / f"whole-{name}")
    with pytest.raises(KeyboardInterrupt):
        export(interrupted(messages), tmp_path / name)
    assert (tmp_path / name).read_text() == (tmp_path / f"whole-{name}").read_text() != ""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_long_subscription_that_is_stopped_loses_nothing(tmp_path, publisher, launch, ending):
    files = [tmp_path / name for name in ("a.csv", "a.jsonl", "a.txt")]
    process = launch("subscribe", *(f"--out={file}" for file in files))
    publisher.wait_for_subscriber()
    for first in range(0, 2000, 100):
        publisher.publish(*(marker(f"m{number}") for number in range(first, first + 100)))
        assert all(process.stdout.readline() for _ in range(100))
    process.send_signal(ending)
    assert process.wait(60) == 0
    assert pd.read_csv(files[0])["text"].tolist() == [f"m{number}" for number in range(2000)]
    assert [len(file.read_text().splitlines()) for file in files[1:]] == [2000, 2000]


def test_a_file_that_exists_is_kept_until_there_is_something_to_replace_it(tmp_path):
    (path := tmp_path / "a.csv").write_text("yesterday")
    with pytest.raises(InputError, match="--replace"):
        export([status()], path)
    with pytest.raises(KeyboardInterrupt):
        export(interrupted([]), path, replace=True)
    assert path.read_text() == "yesterday"
    export([], path, replace=True)
    assert "label" in pd.read_csv(path).columns


@pytest.mark.parametrize(("name", "cause"), [("a.xls", ".csv, .jsonl"), ("no/a.csv", "no folder")])
def test_a_bad_destination_is_refused_before_any_work(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        export(interrupted([]), tmp_path / name)
