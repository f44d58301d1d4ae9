"""Starting one of the daemon's processes with its job, and a child's line to its supervisor."""

import json
import os
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import msgspec
import zmq

from streamload.daemon import protocol
from streamload.daemon.protocol import PATIENCE_S, Failed, Phase, Position
from streamload.errors import InputError, StreamloadError, StreamloadWarning
from streamload.text import printable
from streamload.transport import endpoints, keys
from streamload.transport.endpoints import can

JobKind = TypeVar("JobKind")

ARGUMENT_CHARACTERS = 100_000  # Linux limits each argument, not only their sum
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
BEAT_S = 0.3  # the least between heartbeats, which ride on wake-ups that happen anyway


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


def own_job(kind: type[JobKind]) -> JobKind:
    """The job that `spawn` gave this process."""
    return msgspec.convert(json.loads("".join(sys.argv[1:])), kind)


class SupervisorLine:
    """Used by the main thread only, so a heartbeat shows that the real work goes on."""

    def __init__(self, endpoint: str, identity: str) -> None:
        self.socket = endpoints.new_socket(zmq.DEALER)
        self.socket.identity = identity.encode()
        self.phase: Phase = "starting"
        self.patience_s = PATIENCE_S
        self.positions: Callable[[], dict[str, Position] | None] = lambda: None
        self.warnings: deque[str] = deque()  # any thread may add to it
        self._beaten: tuple[Phase, float] | None = None
        self._beaten_at = 0.0
        lifeline = self.socket.get_monitor_socket(
            zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
        )
        threading.Thread(target=_exit_when_cut, args=[lifeline], daemon=True).start()
        self.socket.connect(endpoint)

    def send(self, notice: protocol.Notice) -> None:
        """Warnings go first, so that those from starting reach the user before `start` returns."""
        while self.warnings:
            self.socket.send(protocol.encode(protocol.Warned(self.warnings.popleft())))
        self.socket.send(protocol.encode(notice))

    def beat(self) -> None:
        """Cheap enough to call at every step. A change is sent at once."""
        news, now = (self.phase, self.patience_s), time.monotonic()
        if news != self._beaten or now - self._beaten_at >= BEAT_S:
            self._beaten, self._beaten_at = news, now
            self.send(protocol.Heartbeat(*news, self.positions()))

    def enter(self, phase: Phase, patience_s: float = PATIENCE_S) -> None:
        self.phase, self.patience_s = phase, patience_s
        self.beat()

    def order(self, wait_s: float = 0) -> protocol.Order | None:
        if wait_s:
            self.socket.poll(round(1000 * wait_s))
        return protocol.decode_order(self.socket.recv()) if can(self.socket, zmq.POLLIN) else None


def _exit_when_cut(lifeline: endpoints.Socket) -> None:
    """An orphan must let go of the microphone, even with its main thread stuck in a driver."""
    lifeline.recv()
    os._exit(1)


def serve(work: Callable[[Any, SupervisorLine], None], job_kind: type) -> NoReturn:
    """Be a child. It never exits by itself, for ZeroMQ can lose what an exited peer has sent."""
    warnings.simplefilter("always", StreamloadWarning)
    endpoint, identity, job = own_job(tuple[str, str, job_kind])  # type: ignore[valid-type]
    line = SupervisorLine(endpoint, identity)
    warnings.showwarning = lambda message, *_, **__: line.warnings.append(printable(str(message)))
    try:
        work(job, line)
        line.enter("done")
    except (StreamloadError, OSError) as error:
        text = str(error).encode(errors="replace").decode()
        is_fatal = isinstance(error, keys.AuthenticatorDied)
        line.send(Failed(text, isinstance(error, InputError), is_fatal))
    except Exception:
        traceback.print_exc()
        os._exit(1)  # an ordinary exit would wait for PortAudio
    while True:
        time.sleep(3600)
