import itertools
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamload
from streamload.cli import main
from streamload.errors import InputError, StreamloadWarning
from streamload.messages import Result
from streamload.outputs.exports import writing
from streamload.study.conditions import marker_cells
from support.published import episode, marker, prediction, prosody, status, utterance

BEGAN = 1_800_000_000


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def talk(start_s, end_s, label="anger", arousal=0.5, **fields):
    """What a daemon logs for one stretch of speech."""
    said = {"label": label, "state": "ok" if label else "uncertain", "values": {"arousal": arousal}}
    for now_s in np.arange(start_s + 1, end_s + 0.1, 0.5).tolist():
        when = {"end_s": now_s, "time": BEGAN + now_s, **fields}
        yield prediction(start_s=max(start_s, now_s - 3), **said, **when)
        yield prosody(start_s=max(start_s, now_s - 6), pitch_hz=200 + 100 * arousal, **when)
    yield utterance(start_s=start_s, end_s=end_s, time=BEGAN + end_s, **said, **fields)


def mark(text, at_s):
    return [marker(text, time=BEGAN + at_s)]


def log(name, *parts):
    lines = msgspec.json.Encoder().encode_lines(list(itertools.chain(*parts)))
    Path(name).write_bytes(lines)
    return name


def summed(paths, by, *columns):
    return [tuple(row[name] for name in columns) for row in streamload.summarise(paths, by)]


def test_markers_cut_a_log_and_overlapping_windows_count_once():
    path = log(
        "p1.jsonl",
        mark("rest", 0),
        talk(1, 7, "neutral", 0.0),
        talk(10, 12, None, 0.4),
        [utterance(start_s=14, end_s=14.5, time=BEGAN + 14.5, label=None, values={"arousal": 1.0})],
        mark("quiet", 15),
        mark("task", 20),
        talk(21, 31),
        [episode(time=BEGAN + 23), episode(time=BEGAN + 35, end_s=31)],
    )
    columns = "condition", "state", "speech_s", "share_neutral", "share_uncertain", "arousal"
    assert summed(path, "condition", *columns, "episodes_anger") == [
        ("rest", "ok", 8.5, *(pytest.approx(x / 8.5, abs=1e-6) for x in (6, 2.5, 1.3)), 0),
        ("quiet", "no_speech", 0, None, None, None, 0),
        ("task", "ok", 10, 0, 0, 0.5, 1),
    ]


@given(st.lists(st.floats(0, 25), max_size=5))
def test_no_speech_is_lost_or_counted_twice_wherever_markers_fall(times_s):
    marks = [mark(f"trial={n}", time_s) for n, time_s in enumerate(times_s)]
    path = log("a.jsonl", talk(1, 9), talk(12, 20), mark("trial=last", 14.2), *marks)
    rows = streamload.summarise(path, "trial")
    assert sum(row["speech_s"] for row in rows) == pytest.approx(16, abs=1e-4)


def test_a_marker_divides_the_window_that_it_falls_in():
    path = log("a.jsonl", mark("a", 0), talk(1, 9), mark("b", 4.2))
    assert summed(path, (), "condition", "speech_s") == [("a", 3.2), ("b", 4.8)]


def phrases(starts_s, *, with_prosody=True):
    """Phrases of 3 s, under a load model whose first answer comes 1.5 s into the third."""
    for start_s in starts_s:
        for message in talk(start_s + 0.5, start_s + 3):
            if message.type == "prosody":
                message.start_s = start_s
                yield from [message] if with_prosody else []
            elif message.type == "prediction" and start_s >= starts_s[2]:
                label = "neutral" if start_s == starts_s[2] else "anger"
                yield msgspec.structs.replace(message, start_s=starts_s[0], label=label)


@pytest.mark.parametrize(("with_prosody", "first_s"), [(True, 9), (False, 3)])
def test_a_long_window_counts_for_its_speech_and_not_its_breaks(with_prosody, first_s):
    path = log("a.jsonl", phrases([0, 15, 30, 45], with_prosody=with_prosody))
    share = pytest.approx(3 / (first_s + 3))
    assert summed(path, (), "speech_s", "share_anger") == [(first_s + 3, share)]


def test_a_long_windows_speech_goes_to_the_condition_that_it_was_spoken_in():
    marks = mark("a", 0), mark("quiet", 5), mark("b", 14), mark("c", 17)
    path = log("a.jsonl", phrases([0, 15, 30]), *marks)
    assert summed(path, (), "condition", "speech_s") == [("a", 3), ("quiet", 0), ("b", 2), ("c", 4)]


def test_participants_are_logs_or_markers_and_take_no_condition_from_the_last():
    first = log("p1.jsonl", mark("Easy", 0), talk(1, 3))
    both = log(
        "day.jsonl",
        *(mark("participant=ann", 0), mark("easy", 1), talk(2, 5)),
        *(mark("participant = bo", 10), talk(11, 13), mark("block=2", 14), mark("hard", 15)),
    )
    silent = log("p4.jsonl", [status()], mark("easy", 0))
    assert summed([first, both, silent], (), "participant", "condition", "speech_s") == [
        ("p1", "Easy", 2),
        ("ann", "Easy", 3),
        ("bo", "", 2),
        ("bo", "hard", 0),
        ("p4", "Easy", 0),
    ]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("trial 1", {"condition": "trial 1"}),
        ("Trial=2, task=count back", {"trial": "2", "task": "count back"}),
        ("is 2+2=4", {"condition": "is 2+2=4"}),
    ],
)
def test_a_marker_is_a_condition_unless_it_names_columns(text, cells):
    assert marker_cells(text) == cells


def test_an_export_of_a_session_gives_what_its_log_gives():
    path = log("a.jsonl", mark("=rest", 0), talk(1, 5, arousal=-0.25), mark("task", 6), talk(7, 9))
    streamload.export(streamload.read_log(path), "a.csv")
    assert streamload.summarise("a.csv") == streamload.summarise(path)
    with pytest.raises(SystemExit, match="0"):
        main(["summarise", path, "--by", "log", "condition", "--out", "table.csv"])
    table = pd.read_csv("table.csv")
    assert table[["condition", "arousal"]].to_numpy().tolist() == [["'=rest", -0.25], ["task", 0.5]]


def test_a_torn_line_is_skipped_with_a_warning():
    path = Path(log("a.jsonl", talk(1, 5)))
    whole = streamload.summarise(path)
    path.write_bytes(path.read_bytes() + b'{"type":"prediction","str')
    with pytest.warns(StreamloadWarning, match="skipped line 16: torn"):
        assert streamload.summarise(path) == whole


def results(*rows):
    with writing([Path("r.csv")]) as add:
        for cells, start_s, end_s, fields in rows:
            span = {"start_s": start_s, "end_s": end_s, "speech_s": end_s - start_s}
            add(prediction(Result, **span | fields), {"file": "a.wav", **cells})
    return "r.csv"


def test_the_voices_of_one_participants_recording_are_kept_apart():
    path = results(
        *(({"participant": "p1"}, 0, 4, {"speaker": who}) for who in ("doctor", "s1")),
        *(({"participant": "p2", "file": "b"}, 0, 4, {"stream": f"b-{n}"}) for n in (1, 2)),
        *(({"Subject": who, "file": "c"}, 0, 4, {"speaker": who}) for who in ("s1", "s2")),
    )
    live = log("a.jsonl", mark("participant=p3", 0), talk(1, 3, speaker="s2"))
    assert [row["participant"] for row in streamload.summarise([path, live])] == [
        *("p1/doctor", "p1/s1", "p2/channel 1", "p2/channel 2", "s1", "s2", "p3/s2")
    ]


@pytest.mark.parametrize(
    ("speaker", "baseline", "people"),
    [("s1", None, 2), ("SPEAKER_00", None, 2), ("s1", "s1", 1), ("s01", None, 1)],
)
def test_only_a_numbered_voice_is_someone_else_in_each_log(speaker, baseline, people):
    logs = [log(f"{n}.jsonl", talk(1, 3, speaker=speaker, baseline=baseline)) for n in "ab"]
    for by in ((), "speaker"):
        assert len(streamload.summarise(logs, by)) == people


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("speaker", ["a/s1", "a/s2", "b/s1", "b/s2"]),
        ("participant", ["p1/a/s1", "p1/a/s2", "p1/b/s1", "p1/b/s2"]),
        ("speaker,session", ["s1", "s1", "s2", "s2"]),
    ],
)
def test_no_row_pools_the_numbered_voices_of_two_recordings(by, expected):
    path = results(
        *(
            ({"participant": "p1", "session": session}, 0, 4, {"stream": name, "speaker": who})
            for name, session in (("a", "s1"), ("b", "s2"))
            for who in ("s1", "s2")
        )
    )
    assert summed(path, by, by.split(",")[0], "speech_s") == [(name, 4) for name in expected]


def test_a_restart_numbers_the_voices_afresh():
    path = log("a.jsonl", talk(1, 3, speaker="s1"), talk(5, 8, speaker="s1", run="later"))
    assert summed(path, "speaker", "speaker", "speech_s") == [("a/s1", 2), ("a-2/s1", 3)]


@pytest.mark.parametrize("heading", ["speaker", "Subject", "who"])
def test_a_manifests_own_s1_is_one_person_in_all_their_recordings(heading):
    path = results(
        *(({heading: "s1", "file": name}, 0, 4, {"stream": name, "speaker": "s1"}) for name in "ab")
    )
    assert summed(path, "speaker", "speaker", "speech_s") == [("s1", 8)]


@pytest.mark.parametrize(("run", "expected"), [("new", [2, 3, 0]), ("r", [5, 0])])
def test_a_condition_ends_with_its_session_but_not_with_a_removed_stream(run, expected):
    path = log(
        "study.jsonl",
        *(mark("task", 0), talk(1, 3), [status(state="ended", time=BEGAN + 4)]),
        *(talk(101, 104, run="later"), [marker("rest", time=BEGAN + 110, run=run)]),
    )
    found = dict(summed(path, "condition", "condition", "speech_s"))
    assert [found[name] for name in ("task", "", "rest") if name in found] == expected


def test_overlapping_segments_count_once_and_a_users_own_task_is_a_column():
    nothing = {"state": "no_speech", "label": None, "probabilities": None, "speech_s": 0}
    path = results(
        ({"manifest_task": "read"}, 2, 6, {"label": "neutral"}),
        ({"manifest_task": "read"}, 0, 4, {}),
        ({"manifest_task": "count"}, 0, 9, nothing),
    )
    assert summed(path, "task", "manifest_task", "task", "state", "speech_s", "share_anger") == [
        ("read", "emotion", "ok", 6, pytest.approx(2 / 3)),
        ("count", "emotion", "no_speech", 0, None),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.jsonl --by mood", "--by mood: nothing has that column"),
        ("a.jsonl a.jsonl", "given twice"),
        ("gone.jsonl", "does not exist"),
        ("m.csv", "holds no results"),
        ("words.log", "is not a daemon's --log"),
        ("empty.jsonl", "no results"),
        ("a.jsonl --out a.jsonl --replace", "is an input"),
        ("a.jsonl --out m.csv", "exists"),
        ("a.jsonl --out t.TextGrid", "--out writes"),
        ("a.jsonl --measure arousal", "add --plot"),
        ("a.jsonl --plot a.svg --out t.csv --measure mood", "there are shares, speech_s"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(capsys, arguments, cause):
    log("a.jsonl", talk(1, 3))
    Path("m.csv").write_text("file,speaker\na.wav,1\n")
    Path("words.log").write_text("started\n")
    Path("empty.jsonl").touch()
    before = set(Path().iterdir())
    with pytest.raises(SystemExit, match="2"):
        main(["summarise", *arguments.split()])
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"end_s": None}, "no end_s"),
        ({"type": "Total"}, "no type"),
        ({"label": "cross"}, "no label"),
    ],
)
def test_a_cell_that_editing_spoilt_is_named(edit, cause):
    pd.read_csv(results(({}, 0, 4, {}))).assign(**edit).to_csv("r.csv", index=False)
    with pytest.raises(InputError, match=f"line 2 has {cause}"):
        streamload.summarise("r.csv")


def test_columns_added_to_results_can_make_groups():
    table = pd.read_csv(results(({}, 0, 4, {}), ({}, 5, 6, {})))
    table.assign(arm=["drug", "placebo"], day=[1, 2]).to_csv("r.csv", sep=";", decimal=",")
    assert summed("r.csv", "arm,day", "arm", "day", "speech_s") == [
        ("drug", "1", 4),
        ("placebo", "2", 1),
    ]


def test_the_interval_is_students():
    from scipy import stats

    from streamload.study.figure import interval

    for count in (2, 5, 200):
        values = np.random.default_rng(count).normal(size=count)
        expected = stats.t.ppf(0.975, count - 1) * stats.sem(values)
        assert interval(values) == pytest.approx(expected, rel=1e-4)


def test_the_order_of_a_tables_columns_changes_no_figure():
    path = results(({"condition": "a"}, 0, 4, {"values": {"arousal": 0.5}}))
    pd.read_csv(path).iloc[:, ::-1].to_csv("turned.csv", index=False)
    assert streamload.summarise("turned.csv") == streamload.summarise(path)
