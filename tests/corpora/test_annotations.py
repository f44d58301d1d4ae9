import parselmouth
import pytest
from parselmouth.praat import call

from streamload.corpora import load, read_segments
from streamload.errors import InputError

TEXTS = ['said "3 [4]" café!', "7"]
SPANS = [(0.5, 2.125, TEXTS[0]), (2.25, 4.0, TEXTS[1])]


def spans(path):
    return [(each.start_s, each.end_s, each.cells["text"]) for each in read_segments(path)]


@pytest.fixture
def grid():
    made = call("Create TextGrid", 0, 5, "bell words", "bell")
    call(made, "Insert point", 1, 1.0, "ding")
    for time_s in (0.5, 2.125, 2.25, 4):
        call(made, "Insert boundary", 2, time_s)
    for number, text in zip((2, 4), TEXTS, strict=True):
        call(made, "Set interval text", 2, number, text)
    return made


@pytest.mark.parametrize("form", ["TEXT", "SHORT_TEXT"])
def test_a_textgrid_as_praat_saves_it(grid, tmp_path, form):
    grid.save(str(tmp_path / "a.TextGrid"), getattr(parselmouth.Data.FileFormat, form))
    assert spans(tmp_path / "a.TextGrid") == SPANS
    assert {each.cells["tier"] for each in read_segments(tmp_path / "a.TextGrid")} == {"words"}


def test_half_a_textgrid_is_not_read_in_part(grid, tmp_path):
    grid.save(str(path := tmp_path / "a.TextGrid"))
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="cut short"):
        read_segments(path)


@pytest.mark.parametrize(
    "lines",
    [
        "0.500000\t2.125000\t{}|\\\t100.0\t900.0|2.250000\t4.000000\t{}",
        "0,500\t2,125\t{}|2,250\t4,000\t{}",
        "A\t\t00:00:00.500\t0.5\t00:00:02.125\t2.125\t00:00:01.625\t1.625\t{}"
        "|A\t\t00:00:02.250\t2.25\t00:00:04.000\t4.0\t00:00:01.750\t1.75\t{}",
        "A\t01\t500\t2125\t{}|A\t01\t2250\t4000\t{}",
        "A\t0.5\t2.125\t{}|A\t2.25\t4.0\t{}",
        "Begin Time - msec\tEnd Time - msec\ttext|500\t2125\t{}|2250\t4000\t{}",
    ],
)
def test_audacitys_labels_and_elans_exports(tmp_path, lines):
    (tmp_path / "a.txt").write_bytes(lines.format(*TEXTS).replace("|", "\r\n").encode())
    assert spans(tmp_path / "a.txt") == SPANS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.5\t2.0\ta\nstray", "line 2"),
        ("start,end\n3,2", "line 2: the segment ends"),
        ("speaker,text\nann,hello", "needs a start and an end"),
    ],
)
def test_what_is_no_span_is_refused(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_segments(tmp_path / "a.txt")


def test_annotations_find_their_recording(tmp_path):
    (labels := tmp_path / "talk.txt").write_text("0.5\t2.0\tanger\n")
    (other := tmp_path / "other.wav").touch()
    with pytest.raises(InputError, match="--audio RECORDING"):
        load([labels], label="text")
    assert load([labels], label="text", audio=other).rows[0].path == other
    (tmp_path / "talk.flac").touch()
    (row,) = load([labels], label="text").rows
    assert (row.path.name, row.start_s, row.end_s, row.label) == ("talk.flac", 0.5, 2, "anger")
