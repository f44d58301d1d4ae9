"""Finding this user's one daemon, and asking things of it."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

import msgspec
import zmq

from streamload.daemon import protocol
from streamload.daemon.protocol import Enrolling, Failed, Finish, Overview, Request
from streamload.errors import InputError, StreamloadError
from streamload.paths import runtime_dir
from streamload.transport import endpoints
from streamload.waiting import short_waits

ANSWER_S = 5.0
SLOW_S = 45.0  # loading models and opening devices take their time
PROGRESS_S = 0.3


class NotRunning(StreamloadError):
    def __init__(self) -> None:
        super().__init__("no daemon is running: `streamload start` starts one")


class AlreadyRunning(StreamloadError):
    def __init__(self) -> None:
        super().__init__("a daemon is already running: see `streamload status`, or `stop` it")


class NoAnswer(StreamloadError):
    def __init__(self) -> None:
        super().__init__("the daemon does not answer: `streamload stop` ends it")


def endpoint() -> str:
    return endpoints.local("control")


@contextmanager
def only_daemon() -> Iterator[None]:
    """The operating system drops the lock with its process, so none is ever stale."""
    from filelock import FileLock, Timeout  # only the supervisor pays for this import

    lock = FileLock(runtime_dir() / "daemon.lock", thread_local=False)
    pid_file = runtime_dir() / "daemon.pid"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise AlreadyRunning from None
    try:
        with suppress(OSError):  # only needed to end a frozen daemon, and the disk may be full
            pid_file.write_text(str(os.getpid()))
        yield
    finally:
        pid_file.unlink(missing_ok=True)
        lock.release()


def read(data: bytes) -> Request | None:
    try:
        return protocol.decode_request(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def ask(request: Request, wait_s: float = ANSWER_S) -> Overview:
    """Send `request`, and return the state of the daemon once it has obeyed."""
    return cast(Overview, _exchange(request, wait_s))


def add(request: protocol.Add) -> list[str]:
    """Return the names of the new streams."""
    return cast(protocol.Added, _exchange(request, SLOW_S)).streams


def enrol(name: str, stream: str, *, replace: bool) -> Iterator[Enrolling]:
    """Have the daemon make a baseline from a stream's next speech, and give its progress."""
    request = protocol.Enrol(name, stream, replace, secrets.token_hex(4))
    while True:
        yield (progress := cast(Enrolling, _exchange(request, SLOW_S)))
        if progress.is_saved:
            return
        time.sleep(PROGRESS_S)


def _exchange(request: Request, wait_s: float) -> protocol.Reply:
    gone = zmq.EVENT_CONNECT_RETRIED | zmq.EVENT_DISCONNECTED
    with (
        endpoints.new_socket(zmq.DEALER, maxmsgsize=-1) as line,
        line.get_monitor_socket(gone) as cut,
    ):
        line.connect(endpoint())
        line.send(protocol.encode(request))
        woken = any(zmq.select([line, cut], [], [], each_s)[0] for each_s in short_waits(wait_s))
        line.disable_monitor()
        if not line.poll(0):
            raise NotRunning if woken else NoAnswer
        reply = protocol.decode_reply(line.recv())
    if isinstance(reply, Failed):
        raise (InputError if reply.is_input else StreamloadError)(reply.error)
    return reply


def stop() -> None:
    """Return when the daemon has gone. One that does not answer is killed."""
    try:
        pid, grace_s = ask(Finish()).pid, ANSWER_S
    except NoAnswer:  # something holds the socket, so the process id is not a stale one
        pid, grace_s = int((runtime_dir() / "daemon.pid").read_text()), 0
    wait_for_exit(pid, grace_s)


def wait_for_exit(pid: int, grace_s: float) -> None:
    """Kill it after `grace_s`. A zombie has exited, even where nothing ever reaps it."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        daemon, deadline = psutil.Process(pid), time.monotonic() + grace_s
        while daemon.is_running() and daemon.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                daemon.kill()
            time.sleep(0.01)
