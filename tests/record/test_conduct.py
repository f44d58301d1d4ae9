import csv
import io
import shlex
from contextlib import nullcontext
from itertools import chain, repeat

import numpy as np
import pytest
import soxr

from streamload.audio.files import read
from streamload.cli import main
from streamload.corpora import load
from streamload.errors import InputError
from streamload.features.pauses import spoken
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES
from streamload.record.conduct import conduct
from streamload.record.guide import Guide
from support.daemon import bodies, cli, pcm

TAKE_S = 7
AGREE = ["y", ""]  # consent, then the start of the level check
PLENTY = [""] * 40


@pytest.fixture
def record(tmp_path, speech, monkeypatch):
    """Run a session on typed `answers`. The microphone gives `sounds`, then ordinary speech."""

    def run(answers, *, speaker="ada", task="physical_load", sounds=(), **options):
        takes = chain(sounds, repeat(speech))
        guide = Guide(lambda: nullcontext(iter(np.array_split(next(takes), 100))))
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in answers)))
        return conduct(guide, tmp_path, speaker, task, **{"rounds": 1, "take_s": TAKE_S} | options)

    return run


def listed(folder, *columns):
    with (folder / "manifest.csv").open() as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def test_training_reads_a_session_as_it_is_and_holds_out_blocks(record, speech, capsys):
    manifest = record(AGREE + PLENTY, task="cognitive_load", rounds=2)
    dataset = load([manifest], label="cognitive_load")
    assert (len(dataset), dataset.skipped, dataset.grouping) == (12, [], "block")
    assert dataset.labels == ["high", "low", "medium"]
    assert set(dataset.column("speaking_task")) == {"stroop", "reading_span"}
    np.testing.assert_allclose(read(dataset.rows[0].path), speech[: TAKE_S * RATE_HZ], atol=2**-15)
    shown = capsys.readouterr()
    assert "--label cognitive_load" in shown.err
    assert not shown.out
    enrol, run = map(shlex.split, shown.err.strip().splitlines()[-2:])
    at_rest = [str(row.path) for row in dataset.rows if row.label == "low"]
    assert enrol == ["streamload", "enrol", "ada", *at_rest]
    assert run[1:] == ["run", "--model", "my_cognitive_load", "--speaker", "ada"]


def test_sessions_and_speakers_append(record):
    record(AGREE + PLENTY)
    assert load([record(AGREE + PLENTY)], label="physical_load").grouping == "session"
    dataset = load([record(AGREE + PLENTY, speaker="bo")], label="physical_load")
    assert (len(dataset), dataset.grouping) == (6, "speaker")


@pytest.mark.parametrize("answers", [["n"], ["No"], ["yes, but no"], [""], []])
def test_without_consent_the_microphone_stays_shut(record, tmp_path, answers):
    with pytest.raises(InputError, match=r"consent|input ended"):
        record(answers, sounds=[None])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("answer", ["Y", "yes", " Yes. "])
def test_consent_is_taken_as_people_type_it(record, tmp_path, answer):
    record([answer, *PLENTY])
    assert len(listed(tmp_path, "file")) == 2


def test_an_interrupted_session_resumes(record, tmp_path, capsys):
    with pytest.raises(InputError, match="input ended"):
        record([*AGREE, "61", "62", "140"], rounds=2)
    assert "3 of 4 blocks are saved" in capsys.readouterr().err
    for other in ({"rounds": 5}, {"rounds": 2, "take_s": 9}):
        with pytest.raises(InputError, match="has --rounds 2 --take 7"):
            record([*AGREE, "150"], **other)
    record([*AGREE, "150"], rounds=2)
    assert listed(tmp_path, "session", "block", "physical_load", "pulse_bpm") == [
        ("1", "1", "low", "61"),
        ("1", "2", "low", "62"),
        ("1", "3", "high", "140"),
        ("1", "4", "high", "150"),
    ]


def test_a_new_session_leaves_an_unfinished_one_alone(record, tmp_path):
    with pytest.raises(InputError):
        record([*AGREE, ""])
    record(AGREE + PLENTY, new=True)
    assert listed(tmp_path, "session", "block") == [("1", "1"), ("2", "1"), ("2", "2")]


def test_a_deleted_take_is_recorded_again_and_listed_once(record, tmp_path):
    record(AGREE + PLENTY)
    (tmp_path / "ada/1/block-01.wav").unlink()
    dataset = load([record([*AGREE, ""], rounds=None, take_s=None)], label="physical_load")
    assert (len(dataset), dataset.skipped) == (2, [])


def test_a_silent_take_is_repeated_and_a_wrong_pulse_asked_again(record, tmp_path, speech, capsys):
    record([*AGREE, "", "fast", "900", "70", ""], sounds=[speech, speech * 0])
    assert listed(tmp_path, "pulse_bpm") == [("70",), ("",)]
    assert "was not saved" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("gain", "noise", "advice"),
    [
        (0, 0, "muted"),
        (0, 1, "right microphone"),
        (30, 0, "clip"),
        (0.01, 0, "faint"),
        (1, 0.5, "room"),
    ],
)
def test_the_level_check_names_the_fault_and_repeats(record, speech, capsys, gain, noise, advice):
    bad = gain * speech + np.random.default_rng(0).normal(0, noise * speech.std(), len(speech))
    with pytest.raises(InputError, match="input ended"):
        record([*AGREE, "y", ""], sounds=[bad.clip(-1, 1).astype(np.float32)])
    first, _ = capsys.readouterr().err.split("The level is good")
    assert advice in first


@pytest.mark.parametrize("delimiter", ",;")
def test_a_manifest_edited_in_a_spreadsheet_is_kept_and_added_to(record, delimiter):
    path = record(AGREE + PLENTY)
    notes = ["notes", "coughs", "café"]
    lines = [f"{note},{line}" for note, line in zip(notes, path.read_text().split(), strict=True)]
    path.write_text("\r\n".join(lines).replace(",", delimiter), encoding="utf-8-sig")
    record(AGREE + PLENTY, speaker="bo")
    expected = [("coughs", "ada"), ("café", "ada"), ("", "bo"), ("", "bo")]
    rows = load([path], label="physical_load").rows
    assert [(row.value("notes"), row.speaker) for row in rows] == expected


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        (None, {"speaker": "../ada"}, "cannot be a speaker name"),
        (None, {"take_s": float("nan")}, "outside 7 to 120"),
        ("manifest.csv", {}, "cannot add to"),
        ("ada", {}, "not a folder"),
        ("ada/1/session.json", {}, "--new-session"),
    ],
)
def test_bad_input_is_refused_before_any_question(record, tmp_path, file, options, cause):
    if file:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text("something,else\n")
    with pytest.raises(InputError, match=cause):
        record([], **options)


def test_the_commands_that_it_prints_lead_to_live_levels_of_load(
    record, speech, capsys, tmp_path, monkeypatch
):
    """Speech that is slowed and broken by pauses stands in for exertion."""
    talk = speech[np.flatnonzero(spoken(analyse(speech)).repeat(STEP_SAMPLES))]

    def take(number, *, is_high):
        voice = soxr.resample(np.roll(talk, 9_000 * number), 0.85 if is_high else 1, 1)
        runs = np.resize(voice, (11, RATE_HZ) if is_high else (3, 4 * RATE_HZ))
        return np.pad(runs, ((0, 0), (0, RATE_HZ // 3))).ravel()

    monkeypatch.chdir(tmp_path)
    takes = [take(number, is_high=number >= 6) for number in range(12)]
    record(AGREE + PLENTY, rounds=6, take_s=8, sounds=[speech, *takes])
    train, enrol, run = (shlex.split(x)[1:] for x in capsys.readouterr().err.splitlines()[-3:])
    for command in (train, enrol):
        with pytest.raises(SystemExit, match="0"):
            main(command)
    assert "against their own baseline" in capsys.readouterr().out

    sound = pcm(np.concatenate([take(12, is_high=each) for each in (False, True, True)]))
    said = bodies(cli(*run, "--source", "-", "--json", input=sound).stdout, "prediction")
    assert {(each["task"], each["baseline"]) for each in said} == {("physical_load", "ada")}
    assert (said[0]["label"], said[-1]["label"]) == ("low", "high")
