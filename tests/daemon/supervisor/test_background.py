"""`start`, and a daemon that must not go on."""

import os
import shlex
import socket
import subprocess
import sys

import pytest
import zmq

from streamload.transport import endpoints, keys
from support.daemon import PATIENCE_S, cli, is_gone, wait_for

THROUGH_LAUNCHER = """
import sys
from streamload.cli import main
sys.executable = sys.argv.pop(1)
main()
"""
FAULTY_KEYS = """
from streamload.transport import keys
keys._is_allowed = lambda key: 1 / 0
"""


def test_start_returns_though_a_launcher_holds_the_daemons_streams(daemon, long_talk, tmp_path):
    launcher = tmp_path / "python"  # like a venv's on Windows, it waits for the real one
    launcher.write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
    launcher.chmod(0o700)
    command = [sys.executable, "-c", THROUGH_LAUNCHER, launcher, "start", "--source", long_talk]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.stdout.strip() == daemon.overview().publish, done.stderr
    processes = daemon.processes().values()
    assert cli("stop").returncode == 0
    wait_for(lambda: all(map(is_gone, processes)))


@pytest.mark.parametrize(("flag", "kind"), [("--publish", zmq.SUB), ("--listen", zmq.PUSH)])
def test_a_dead_authenticator_stops_the_daemon(daemon, long_talk, tmp_path, flag, kind):
    keys.allow("me", key := keys.public_key())
    (tmp_path / "sitecustomize.py").write_text(FAULTY_KEYS)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    with socket.create_server(("127.0.0.1", 0)) as free:
        endpoint = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    running = daemon.spawn(
        *("run", "--source", long_talk, flag, endpoint, "--secure"),
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    daemon.next("status")
    with endpoints.new_socket(kind) as peer:
        endpoints.connect(peer, endpoint, key)
        errors = running.communicate(timeout=PATIENCE_S)[1]
    assert running.returncode == 1
    assert "can no longer check the keys" in errors.splitlines()[-1]
