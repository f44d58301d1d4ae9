"""A child's line to its supervisor: heartbeats and reports up, orders down."""

import os
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn

import zmq

from streamload.daemon import protocol
from streamload.daemon.protocol import (
    PATIENCE_S,
    Beat,
    Failed,
    Order,
    Phase,
    Position,
    Report,
    Warned,
)
from streamload.daemon.spawn import own_job
from streamload.errors import InputError, StreamloadError, StreamloadWarning
from streamload.text import printable
from streamload.transport import endpoints, keys
from streamload.transport.endpoints import can

BEAT_S = 0.3  # the least between heartbeats, which ride on wake-ups that happen anyway


class Link:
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

    def send(self, report: Report) -> None:
        """Warnings go first, so that those from starting reach the user before `start` returns."""
        while self.warnings:
            self.socket.send(protocol.encode(Warned(self.warnings.popleft())))
        self.socket.send(protocol.encode(report))

    def beat(self) -> None:
        """Cheap enough to call at every step. A change is sent at once."""
        news, now = (self.phase, self.patience_s), time.monotonic()
        if news != self._beaten or now - self._beaten_at >= BEAT_S:
            self._beaten, self._beaten_at = news, now
            self.send(Beat(*news, self.positions()))

    def enter(self, phase: Phase, patience_s: float = PATIENCE_S) -> None:
        self.phase, self.patience_s = phase, patience_s
        self.beat()

    def order(self, wait_s: float = 0) -> Order | None:
        if wait_s:
            self.socket.poll(round(1000 * wait_s))
        return protocol.decode_order(self.socket.recv()) if can(self.socket, zmq.POLLIN) else None


def _exit_when_cut(lifeline: endpoints.Socket) -> None:
    """An orphan must let go of the microphone, even with its main thread stuck in a driver."""
    lifeline.recv()
    os._exit(1)


def serve(work: Callable[[Any, Link], None], job_kind: type) -> NoReturn:
    """Be a child. It never exits by itself, for ZeroMQ can lose what an exited peer has sent."""
    warnings.simplefilter("always", StreamloadWarning)
    endpoint, identity, job = own_job(tuple[str, str, job_kind])  # type: ignore[valid-type]
    link = Link(endpoint, identity)
    warnings.showwarning = lambda message, *_, **__: link.warnings.append(printable(str(message)))
    try:
        work(job, link)
        link.enter("done")
    except (StreamloadError, OSError) as error:
        text = str(error).encode(errors="replace").decode()
        is_fatal = isinstance(error, keys.AuthenticatorDied)
        link.send(Failed(text, isinstance(error, InputError), is_fatal))
    except Exception:
        traceback.print_exc()
        os._exit(1)  # an ordinary exit would wait for PortAudio
    while True:
        time.sleep(3600)
