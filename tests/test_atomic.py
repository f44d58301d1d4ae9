import os
import signal
import subprocess
import sys

import pytest

from streamload import atomic
from support.disk import contents, mode, room_for


@pytest.mark.parametrize("before", [{}, {"a": b"old"}])
@pytest.mark.parametrize("size", [200, 200_000])
def test_a_full_disk_changes_nothing_and_the_error_names_the_file(tmp_path, before, size):
    for name, data in before.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(OSError, match=f"'{tmp_path / 'a'}'"), room_for(100):
        atomic.write(tmp_path / "a", bytes(size))
    assert contents(tmp_path) == before


def test_a_signal_waits_for_the_file_to_be_whole(tmp_path):
    program = """
import pathlib, signal
from streamload import atomic
with atomic.writing(pathlib.Path("a")) as file:
    file.write(b"one ")
    signal.raise_signal(signal.SIGTERM)
    file.write(b"two")
"""
    assert (
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -signal.SIGTERM
    )
    assert contents(tmp_path) == {"a": b"one two"}


def test_a_link_and_permissions_are_kept(tmp_path):
    (real := tmp_path / ("x" * 255)).touch()
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real.name)
    atomic.write(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), mode(real)) == (True, b"new", 0o640)


def test_a_new_file_follows_the_umask_and_a_private_one_is_never_open_to_others(tmp_path):
    (usual := tmp_path / "usual").touch()
    atomic.write(tmp_path / "new", b"")
    assert mode(tmp_path / "new") == mode(usual)
    with atomic.writing(usual, private=True) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
    assert mode(usual) == 0o600


def test_without_replace_the_first_writer_wins(tmp_path):
    atomic.write(tmp_path / "key", b"first", replace=False)
    with pytest.raises(FileExistsError):
        atomic.write(tmp_path / "key", b"second", replace=False)
    assert contents(tmp_path) == {"key": b"first"}


def test_a_pipe_is_written_into(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        atomic.write(pipe, b"through")
        assert (reader.read(), pipe.is_fifo()) == (b"through", True)


def test_a_folder_gets_all_of_its_new_files_or_none(tmp_path):
    def save(size):
        with room_for(100), atomic.writing_folder(tmp_path, ["stale"]) as new:
            (new / "a").write_bytes(b"new")
            (new / "b").write_bytes(bytes(size))

    before = {"a": b"old", "stale": b"", "notes": b"mine"}
    for name, data in before.items():
        atomic.write(tmp_path / name, data, private=True)
    with pytest.raises(OSError, match=str(tmp_path)):
        save(200)
    assert contents(tmp_path) == before
    save(0)
    assert contents(tmp_path) == {"a": b"new", "b": b"", "notes": b"mine"}
    assert mode(tmp_path / "a") == 0o600
