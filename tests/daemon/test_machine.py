"""`devices`, `doctor` and `service`."""

import os
import plistlib
import shutil
import signal
import subprocess

import pytest

from streamload.daemon.doctor import apart
from support.daemon import bodies, cli


def test_devices(microphone):
    assert "vmic" in cli("devices").stdout
    assert [d["name"] for d in bodies(cli("devices", "--json").stdout) if d["default"]] == [
        "default"
    ]


def test_doctor_says_what_to_fix_until_nothing_is_left(microphone, speak, tmp_path):
    ill = cli("doctor", "--model", tmp_path)
    fixes = [line for line in ill.stdout.splitlines() if line.startswith("FIX")]
    assert ill.returncode == 1
    assert [line.split()[1] for line in fixes] == ["mic", "models"]
    assert "permission" in fixes[0]
    speak()
    well = cli("doctor")
    assert well.returncode == 0, well.stdout
    assert "emotion@" in well.stdout


def test_ctrl_c_reaches_the_doctor_but_not_its_child():
    own = signal.getsignal(signal.SIGINT)
    assert apart(signal.raise_signal, signal.SIGINT) is None
    assert signal.getsignal(signal.SIGINT) is own


@pytest.fixture
def awkward_config(tmp_path):
    (file := tmp_path / 'my "lab" 100%h $HOME.toml').write_text("workers = 2\n")
    return file


def test_systemd_accepts_the_unit_and_an_edited_one_is_kept(awkward_config, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("checks the unit with systemd-analyze: install systemd")
    env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    flags = ["service", "--systemd", "--config", awkward_config]
    unit = tmp_path / "systemd" / "user" / "streamload.service"
    assert cli(*flags, env=env).stdout == f"{unit}\n"
    assert r'my \"lab\" 100%%h $$HOME.toml"' in unit.read_text()
    command = ["systemd-analyze", "--user", "verify", unit]
    verdict = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert "streamload" not in verdict.stdout + verdict.stderr

    unit.write_text("edited")
    assert cli(*flags, env=env).returncode == 2
    assert unit.read_text() == "edited"


def test_the_launchd_agents_command_runs_the_daemon(awkward_config, home):
    awkward_config.write_text("source = '-'\nlog = 'log.jsonl'\n")
    text = cli("service", "--launchd", "--config", awkward_config, "--out", "-").stdout
    agent = plistlib.loads(text.encode())
    assert agent["EnvironmentVariables"] == {"STREAMLOAD_HOME": str(home)}
    done = subprocess.run(agent["ProgramArguments"], input=b"", capture_output=True, check=True)
    assert not done.stdout
    assert bodies(awkward_config.with_name("log.jsonl").read_text())[-1]["state"] == "ended"
