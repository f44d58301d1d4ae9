import subprocess
import sys
from contextlib import closing

import pytest

from streamload.daemon.supervisor import diagnostics
from streamload.daemon.supervisor.publisher import MessageLog
from streamload.errors import InputError


def test_a_line_torn_by_a_power_cut_does_not_spoil_the_next(tmp_path):
    (path := tmp_path / "log.jsonl").write_bytes(b'{"type":"a"}\n{"b"')
    with closing(MessageLog(path)) as message_log:
        message_log.append(b'{"c":3}')
    assert path.read_bytes() == b'{"type":"a"}\n{"b"\n{"c":3}\n'


@pytest.mark.parametrize("text", ['{\n "format": 1\n}\n', '{"participant": 7}'])
def test_other_json_is_not_appended_to(text, tmp_path):
    (path := tmp_path / "p07.json").write_text(text)
    with pytest.raises(InputError, match="other than a log"):
        MessageLog(path)
    assert path.read_text() == text


def test_a_line_that_does_not_fit_is_taken_back_and_writing_resumes(tmp_path):
    program = """
import pathlib, resource, sys
from streamload.daemon.supervisor.publisher import MessageLog
message_log = MessageLog(pathlib.Path(sys.argv[1]))
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
print([message_log.append(body) for body in (b'{"a":1}', b'{"b":"far too long"}', b'{"c":3}')])
"""
    command = [sys.executable, "-c", program, path := tmp_path / "log.jsonl"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "[True, False, True]\n"
    assert "messages are missing" in done.stderr
    assert path.read_bytes() == b'{"a":1}\n{"c":3}\n'


def test_the_diagnostic_log_rotates(home, monkeypatch):
    monkeypatch.setattr(diagnostics.log, "handlers", [])
    monkeypatch.setattr(diagnostics.log, "propagate", False)
    diagnostics.open_log()
    for _ in range(70):
        diagnostics.log.info("x" * 100_000)
    diagnostics.log.handlers[0].close()
    sizes = [path.stat().st_size for path in (home / "log").iterdir()]
    assert len(sizes) == 1 + diagnostics.OLD_FILES
    assert max(sizes) <= diagnostics.MAX_BYTES
