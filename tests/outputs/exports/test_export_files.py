import pytest

from streamload.errors import StreamloadWarning
from streamload.outputs.exports import export, writing
from support.disk import contents, mode, room_for
from support.published import marker, prediction

NAMES = ["a.csv", "a.jsonl", "a.TextGrid", "a.txt", "a.svg"]
MESSAGES = [prediction(end_s=4.5 + step) for step in range(40)]


@pytest.mark.parametrize("name", NAMES)
def test_a_full_disk_leaves_the_old_export(tmp_path, name):
    export([], tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(OSError, match=name), room_for(10):
        export(MESSAGES, tmp_path / name, replace=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", NAMES[:2])
def test_a_disk_that_fills_later_leaves_the_old_export_and_the_whole_rows(tmp_path, name):
    export(MESSAGES, path := tmp_path / name)
    whole = path.read_bytes()
    with (
        pytest.warns(StreamloadWarning, match="the new one is"),
        pytest.raises(OSError, match=name),
        room_for(len(whole) // 2),
    ):
        export(MESSAGES, path, replace=True)
    after = contents(tmp_path)
    assert after.pop(name) == whole
    (rows,) = after.values()
    assert whole.startswith(rows)
    assert rows.endswith(b"\n")


def test_no_room_for_a_new_column_costs_no_row(tmp_path):
    export(MESSAGES, path := tmp_path / "a.csv")
    before = contents(tmp_path)
    path.unlink()
    with pytest.raises(OSError, match=r"a\.csv"), room_for(len(before["a.csv"]) + 1):
        export([*MESSAGES, marker("a new column")], path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", NAMES[:3])
def test_replacing_keeps_a_link_and_privacy(tmp_path, name):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / name).symlink_to(real)
    export([prediction(), marker("done")], link, replace=True)
    assert (link.is_symlink(), mode(real), "done" in real.read_text()) == (True, 0o600, True)
    assert contents(tmp_path).keys() == {"real", name}


def test_rows_that_replace_a_file_can_be_read_as_they_come(tmp_path):
    (path := tmp_path / "a.csv").write_text("yesterday")
    with writing([path], replace=True) as add:
        for count, message in enumerate(MESSAGES[:3], 1):
            add(message)
            assert len(path.read_text().splitlines()) == 1 + count


@pytest.mark.filterwarnings("ignore:.*made in the meantime")
@pytest.mark.parametrize("name", NAMES[:3])
def test_a_file_that_appears_after_the_check_is_not_written_over(tmp_path, name):
    with writing([tmp_path / name]) as add:
        (tmp_path / name).write_text("another run's")
        add(marker("ours"))
    after = contents(tmp_path)
    assert after.pop(name) == b"another run's"
    assert b"ours" in after.popitem()[1]
