import subprocess
import sys
from contextlib import closing

import pytest

from streamload.daemon import logs
from streamload.daemon.journal import Journal
from streamload.errors import InputError


def test_a_line_torn_by_a_power_cut_does_not_spoil_the_next(tmp_path):
    (path := tmp_path / "log.jsonl").write_bytes(b'{"type":"a"}\n{"b"')
    with closing(Journal(path)) as journal:
        journal.append(b'{"c":3}')
    assert path.read_bytes() == b'{"type":"a"}\n{"b"\n{"c":3}\n'


@pytest.mark.parametrize("text", ['{\n "format": 1\n}\n', '{"participant": 7}'])
def test_other_json_is_not_appended_to(text, tmp_path):
    (path := tmp_path / "p07.json").write_text(text)
    with pytest.raises(InputError, match="other than a log"):
        Journal(path)
    assert path.read_text() == text


def test_a_line_that_does_not_fit_is_taken_back_and_writing_resumes(tmp_path):
    program = """
import pathlib, resource, sys
from streamload.daemon.journal import Journal
journal = Journal(pathlib.Path(sys.argv[1]))
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
print([journal.append(body) for body in (b'{"a":1}', b'{"b":"far too long"}', b'{"c":3}')])
"""
    command = [sys.executable, "-c", program, path := tmp_path / "log.jsonl"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "[True, False, True]\n"
    assert "messages are missing" in done.stderr
    assert path.read_bytes() == b'{"a":1}\n{"c":3}\n'


def test_the_diary_rotates(home, monkeypatch):
    monkeypatch.setattr(logs.log, "handlers", [])
    monkeypatch.setattr(logs.log, "propagate", False)
    logs.open_log()
    for _ in range(70):
        logs.log.info("x" * 100_000)
    logs.log.handlers[0].close()
    sizes = [path.stat().st_size for path in (home / "log").iterdir()]
    assert len(sizes) == 1 + logs.OLD_FILES
    assert max(sizes) <= logs.MAX_BYTES
