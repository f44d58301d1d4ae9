import pytest

from streamload.corpora import Skipped, load
from streamload.errors import InputError


@pytest.fixture
def manifest(tmp_path):
    folder = tmp_path / "study"
    (folder / "audio").mkdir(parents=True)
    for name in ("a", "b", "c", "cafe\u0301"):
        (folder / "audio" / f"{name}.wav").touch()

    def read(text, label="emotion", **options):
        (folder / "manifest.csv").write_text(text, encoding="utf-8")
        return load([folder], label=label, **options)

    return read


def test_a_spreadsheets_spellings_give_the_clean_rows(manifest):
    clean = manifest("file,speaker,emotion\naudio/a.wav,p03,anger\naudio/b.wav,p03,anger\n")
    messy = manifest("File Name;Speaker ID;Emotion\naudio\\a.wav;P03;Anger \naudio/b.wav;p03;anger")
    for dataset in (clean, messy):
        assert [(row.name, row.speaker_id, row.label) for row in dataset.rows] == [
            ("audio/a.wav", "study/p03", "anger"),
            ("audio/b.wav", "study/p03", "anger"),
        ]
    assert all(row.path.is_absolute() and row.path.is_file() for row in messy.rows)


def test_an_accent_finds_its_file_in_either_unicode_form(manifest):
    assert manifest("file,emotion\naudio/caf\u00e9.wav,anger\n").rows[0].path.is_file()


def test_segments_in_seconds_or_on_a_clock(manifest):
    spans = ["0;1,5", "1:02,5;0:01:04", "0 days 00:00:07.25;", ";", "5;4", "soon;9", "#REF!;9"]
    dataset = manifest("file;emotion;start;end\n" + "".join(f"audio/a.wav;x;{s}\n" for s in spans))
    found = [(row.start_s, row.end_s) for row in dataset.rows]
    assert found == [(None, 1.5), (62.5, 64), (7.25, None), (None, None)]
    assert [each.reason[-8:] for each in dataset.skipped] == ["(line 6)", "(line 7)", "(line 8)"]


def test_rows_that_cannot_be_used_are_listed(manifest):
    dataset = manifest(
        "file,speaker,emotion\naudio/a.wav,1,x\naudio/a.wav,1,x\naudio/b.wav,,x\naudio/c.wav,1,\n"
        "audio/gone.wav,1,x\n"
    )
    assert [row.name for row in dataset.rows] == ["audio/a.wav"]
    assert {(each.name, each.reason[:12]) for each in dataset.skipped} == {
        ("audio/a.wav", "listed twice"),
        ("audio/b.wav", "no speaker"),
        ("audio/c.wav", "no label"),
        ("audio/gone.wav", "no such file"),
    }


def test_without_a_label_every_row_is_kept(manifest):
    dataset = manifest("file,emotion\naudio/a.wav,\naudio/b.wav,x\n", label=None)
    assert ([row.label for row in dataset.rows], dataset.skipped) == ([None, None], [])


def test_a_manifest_whose_files_have_moved_is_not_taken_for_a_table(manifest):
    with pytest.raises(InputError, match=r"gone\.wav.*no such file"):
        manifest("file,emotion,duration\ngone.wav,x,1.5\nlost.wav,y,2.5\n")


@pytest.mark.parametrize(
    ("columns", "grouping", "count"),
    [
        (lambda i: f"{i % 3},1,1", "speaker", 3),
        (lambda i: f"me,{i // 4},{i}", "session", 2),
        (lambda i: f"me,1,{i}", "block", 8),
        (lambda i: f"me,{i % 2},{i // 4}", "block", 4),  # each session holds one label
        (lambda i: "me,,", "recording", 3),
    ],
)
def test_groups_are_the_widest_unit_that_can_be_held_out(manifest, columns, grouping, count):
    lines = [f"audio/{'abc'[i % 3]}.wav,{i},{i + 1},{'xy'[i % 2]},{columns(i)}" for i in range(8)]
    dataset = manifest("\n".join(["file,start,end,emotion,speaker,session,block", *lines]))
    assert (dataset.grouping, len(set(dataset.groups))) == (grouping, count)
    assert dataset.without({0: "why"}).skipped == [Skipped("audio/a.wav [0-1.0]", "why")]


@pytest.mark.parametrize(
    "text",
    [
        "file_id,emotion,age\naudio/a.wav,x,31\naudio/b.wav,y,40",
        "FileName,emotion\naudio/a,x\naudio/b,y",
        "recording,emotion,duration\naudio/a.wav,x,1.5\naudio/b.wav,y,2.5",
        "Datei,emotion\naudio/a,x\naudio/b,y",
    ],
)
def test_recordings_are_found_under_any_heading_and_without_a_suffix(manifest, text):
    assert [row.path.name for row in manifest(text).rows] == ["a.wav", "b.wav"]


def test_a_name_that_fits_two_files_is_not_guessed(manifest, tmp_path):
    (tmp_path / "study" / "audio" / "a.mp3").touch()
    with pytest.raises(InputError, match=r"any of 'a\.mp3', 'a\.wav'"):
        manifest("file,emotion\naudio/a,x")


def test_recordings_beside_measures_need_a_word_from_the_user(manifest):
    text = "clip,emotion,snr\naudio/a.wav,x,1.5\naudio/b.wav,y,2.5"
    with pytest.raises(InputError, match="recordings under 'clip'"):
        manifest(text)
    assert manifest(text, columns=["file=clip"]).features is None
    assert manifest(text, columns=["file="]).feature_names == ("snr",)


def test_a_named_role_outranks_the_usual_heading(manifest):
    text = "file,emotion,speaker,who,day\naudio/a.wav,x,left,ann,1"
    (row,) = manifest(text, columns={"speaker": "Who", "session": "day"}).rows
    assert (row.speaker, row.value("speaker"), row.value("session")) == ("ann", "ann", "1")


def test_forms_of_one_word_are_one_label_and_none_is_a_label(manifest):
    text = "file,speaker,emotion\naudio/a.wav,Nan,Angry.\naudio/b.wav,Na,anger\naudio/c.wav,Na,none"
    assert [row.label for row in manifest(text).rows] == ["anger", "anger", "none"]
