"""A set of children, and the loop that hears and watches them."""

import math
import os
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import zmq

from streamload.daemon import protocol
from streamload.daemon.child import Child
from streamload.daemon.logs import warn
from streamload.daemon.protocol import Beat, Failed, Order, Report, Run, Warned
from streamload.errors import InputError, StreamloadError
from streamload.transport import endpoints, keys

IDLE_S = 0.6  # a little over the time between heartbeats
WATCH_S = 0.1


class Crew:
    """While `is_strict`, a child's error is raised. Otherwise the child is started again."""

    def __init__(self, hear: Callable[[Child, Report], None]) -> None:
        self.children: list[Child] = []
        self.is_strict = True
        self.must_stop = False
        self.fatal_error: str | None = None  # why it must stop, if nobody asked it to
        self._hear = hear
        self._socket = endpoints.new_socket(zmq.ROUTER, maxmsgsize=-1)
        self._endpoint = endpoints.bind(self._socket, endpoints.local(f"crew-{os.getpid()}"))
        self._bell, self._ringer = socket.socketpair()
        self._poller = zmq.Poller()
        self._handlers: dict[Any, Callable[[], object]] = {}
        self.attend(self._socket, self._receive)
        self.attend(self._bell.fileno(), lambda: self._bell.recv(1))
        self._watched_at = -math.inf

    def attend(self, readable: Any, handler: Callable[[], object]) -> None:
        self._poller.register(readable, zmq.POLLIN)
        self._handlers[readable] = handler

    def stop(self) -> None:
        """Safe from a signal handler or another thread."""
        self.must_stop = True
        with suppress(OSError):
            self._ringer.send(b"!")

    def abort(self, cause: str) -> None:
        """End for this cause: at once while starting, and later in good order."""
        if self.is_strict:
            raise StreamloadError(cause)
        self.fatal_error = self.fatal_error or cause
        self.stop()

    def order(self, children: Iterable[Child], order: Order) -> None:
        for child in children:
            self._socket.send_multipart([child.identity, protocol.encode(order)])

    def switch(self, children: list[Child], on: bool) -> None:
        for child in children:
            child.should_run = on
        self.order(children, Run(on))

    def until(self, is_over: Callable[[], object], limit_s: float = math.inf) -> None:
        deadline = time.monotonic() + limit_s
        self._watch()
        while not is_over() and (left_s := deadline - time.monotonic()) > 0:
            wait_s = min(left_s, IDLE_S, *(max(child.wait_s, WATCH_S) for child in self.children))
            for readable, _ in self._poller.poll(math.ceil(1000 * wait_s)):
                self._handlers[readable]()
            self._watch()

    def close(self) -> None:
        for child in self.children:
            child.kill()
        for each in (self._socket, self._bell, self._ringer):
            each.close()
        endpoints.unlink(self._endpoint)

    def _watch(self) -> None:
        now = time.monotonic()
        if self.must_stop or now - self._watched_at < WATCH_S:
            return
        # Time in which this process itself stood still is not held against its children.
        elapsed_s, self._watched_at = min(now - self._watched_at, IDLE_S + WATCH_S), now
        if not self.is_strict and endpoints.is_removed(self._endpoint):
            # A daemon that `status` and `stop` cannot find must not keep the microphone.
            self.abort("stopped, as its sockets were removed: a logout can do that")
        try:
            keys.check()
        except keys.AuthenticatorDied as error:
            self.abort(str(error))
        for child in self.children:
            child.watch(elapsed_s, self._endpoint)
            if child.fatal_error:
                self.abort(child.fatal_error)

    def _receive(self) -> None:
        identity, data = self._socket.recv(), self._socket.recv()
        child = next((child for child in self.children if child.identity == identity), None)
        if child is None:
            return  # from one that has been killed since
        match report := protocol.decode_report(data):
            case Failed() if self.is_strict:
                raise (InputError if report.is_input else StreamloadError)(report.error)
            case Failed(is_fatal=True):
                child.restart()
                self.abort(report.error)
            case Failed():
                child.fail(f"failed ({report.error})")
            case Warned(text):
                warn(text)
            case Beat():
                child.heard(report)
                if child.phase != "starting" and not child.is_settled:
                    self.order([child], Run(child.should_run))
        self._hear(child, report)
