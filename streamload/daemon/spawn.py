"""Starting one of the daemon's modules as a process, with its job."""

import json
import os
import subprocess
import sys
from typing import Any, TypeVar

import msgspec

Job = TypeVar("Job")

ARGUMENT_CHARACTERS = 100_000  # Linux limits each argument, not only their sum
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def spawn(module: str, job: Any, *, detach: bool = False, **streams: Any) -> subprocess.Popen[str]:
    """The process leads its own group, so a Ctrl-C reaches it only as an order to finish."""
    text = json.dumps(msgspec.to_builtins(job))
    pieces = [text[n : n + ARGUMENT_CHARACTERS] for n in range(0, len(text), ARGUMENT_CHARACTERS)]
    apart: dict[str, Any] = {"start_new_session": True} if detach else {"process_group": 0}
    python, env = sys.executable, os.environ | ONE_THREAD
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
        # A venv's python.exe only launches the real one, which has another process id.
        python, env["__PYVENV_LAUNCHER__"] = sys._base_executable, sys.executable
    # -P keeps the working folder, and whatever Python files lie there, off the module path.
    command = [python, "-P", "-m", f"streamload.daemon.{module}", *pieces]
    return subprocess.Popen(command, env=env, text=True, errors="replace", **apart, **streams)


def own_job(kind: type[Job]) -> Job:
    """The job that `spawn` gave this process."""
    return msgspec.convert(json.loads("".join(sys.argv[1:])), kind)
