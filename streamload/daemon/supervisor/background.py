"""The daemon as a process of its own, which outlives the terminal that started it."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO

from streamload.daemon.process import own_job, spawn
from streamload.daemon.settings import Settings
from streamload.errors import InputError, StreamloadError
from streamload.waiting import get

VERDICT = "\0"  # starts the daemon's last line to `start`; no warning holds one


def start(settings: Settings) -> str:
    """Return its endpoint once it is ready. Until then its warnings come to this terminal.

    On Windows a launcher may stand between, and hold the daemon's streams for as long as it runs.
    So the daemon gets none of this process's outputs, and its pipe is never read to the end.
    """
    reads_stdin = any(spec.kind == "stdin" for spec in settings.sources())
    daemon = spawn(
        "supervisor.background",
        settings,
        detach=True,
        stdin=None if reads_stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    lines: SimpleQueue[str] = SimpleQueue()
    Thread(target=_read, args=[daemon.stdout, lines], daemon=True).start()
    try:
        verdict, detail = _await_verdict(lines)
    except KeyboardInterrupt:
        daemon.terminate()
        raise
    if verdict == "ready":
        return detail
    daemon.wait()
    raise (InputError if verdict == "refused" else StreamloadError)(detail)


def _read(output: IO[str], lines: SimpleQueue[str]) -> None:
    with output:
        for line in output:
            lines.put(line)
            if VERDICT in line:
                break
    lines.put("")


def _await_verdict(lines: SimpleQueue[str]) -> list[str]:
    while line := get(lines):
        warning, _, verdict = line.partition(VERDICT)
        with suppress(OSError):
            print(warning, end="", file=sys.stderr, flush=True)
        if verdict:
            return json.loads(verdict)
    return ["failed", "it did not start"]


def _serve() -> None:
    from streamload.daemon.supervisor.diagnostics import log
    from streamload.daemon.supervisor.main import Supervisor
    from streamload.signals import on_signal

    os.umask(0o077)
    try:
        supervisor = Supervisor(own_job(Settings))
        on_signal(supervisor.stop)
        supervisor.run(lambda endpoint: _leave("ready", endpoint))
    except (StreamloadError, OSError) as error:
        log.error("%s", error)
        _leave("refused" if isinstance(error, InputError) else "failed", str(error))
    except Exception:
        log.exception("the supervisor failed")
        raise


def _leave(verdict: str, detail: str) -> None:
    """Answer `start`, and let go of its pipe."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{VERDICT}{json.dumps([verdict, detail])}\n".encode())
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())


if __name__ == "__main__":
    _serve()
