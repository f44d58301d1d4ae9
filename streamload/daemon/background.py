"""The daemon as a process of its own, which outlives the terminal that started it."""

import os
import subprocess
import sys
from contextlib import suppress

from streamload.daemon.settings import Settings
from streamload.daemon.spawn import own_job, spawn
from streamload.errors import InputError, StreamloadError


def start(settings: Settings) -> str:
    """Return its endpoint once it is ready. Until then its warnings come to this terminal."""
    reads_stdin = any(spec.kind == "stdin" for spec in settings.sources())
    stdin = None if reads_stdin else subprocess.DEVNULL
    daemon = spawn("background", settings, detach=True, stdin=stdin, stdout=subprocess.PIPE)
    assert daemon.stdout
    try:
        with daemon.stdout:
            verdict, _, detail = daemon.stdout.read().partition(" ")
    except KeyboardInterrupt:
        daemon.terminate()
        raise
    if verdict == "ready":
        return detail
    daemon.wait()
    raise (InputError if verdict == "refused" else StreamloadError)(detail or "it did not start")


def _serve() -> None:
    from streamload.daemon.logs import log
    from streamload.daemon.signals import on_signal
    from streamload.daemon.supervisor import Supervisor

    os.umask(0o077)
    try:
        supervisor = Supervisor(own_job(Settings))
        on_signal(supervisor.stop)
        supervisor.run(lambda endpoint: _leave(f"ready {endpoint}"))
    except (StreamloadError, OSError) as error:
        log.error("%s", error)
        _leave(f"{'refused' if isinstance(error, InputError) else 'failed'} {error}")
    except Exception:
        log.exception("the supervisor failed")
        raise


def _leave(verdict: str) -> None:
    """Answer `start`, and let go of its terminal or pipes."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), verdict.encode(sys.stdout.encoding, "replace"))
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())


if __name__ == "__main__":
    _serve()
