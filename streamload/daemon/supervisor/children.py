"""Supervised processes: started, watched, and started again when they die or go silent."""

import math
import os
import secrets
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, Any

import zmq

from streamload.daemon import protocol
from streamload.daemon.process import spawn
from streamload.daemon.protocol import (
    STARTING_S,
    Failed,
    Heartbeat,
    Notice,
    Order,
    Phase,
    Run,
    Struct,
    Warned,
)
from streamload.daemon.supervisor.diagnostics import log, warn
from streamload.errors import InputError, StreamloadError
from streamload.transport import endpoints, keys

FIRST_BACKOFF_S = 0.25
LONGEST_BACKOFF_S = 5.0
HEALTHY_S = 10.0  # a life this long forgives the crashes before it
MAX_FAILURES = 3  # in a row, with no work done between them
KILLED = (-9, -signal.SIGTERM)  # the exit codes of a process that was ended from outside
IDLE_S = 0.6  # a little over the time between heartbeats
WATCH_S = 0.1


class Child:
    """`job` is asked at each start, so a new process takes up where the last one left off."""

    def __init__(
        self,
        name: str,
        module: str,
        job: Callable[[], Struct],
        *,
        on_lost: Callable[[], None] | None = None,
        reads_stdin: bool = False,
        has_device: bool = False,
    ) -> None:
        self.name, self._module, self._job, self._on_lost = name, module, job, on_lost
        self._stdin = subprocess.PIPE if reads_stdin else subprocess.DEVNULL
        self._token = secrets.token_hex(4)  # a later child may have the same name
        self.has_device = has_device
        self._process: subprocess.Popen[str] | None = None
        self._stderr_reader: threading.Thread | None = None
        self.phase: Phase = "starting"
        self.should_run = True
        self.is_on_trial = False  # its error is raised, to refuse the request that started it
        self.is_hung = False  # killed for its silence, and not up again yet
        self.restarts = 0
        self.fatal_error: str | None = None  # why it will not be started again
        self.wait_s = 0.0  # until it is killed for its silence, or started
        self._backoff_s = self._age_s = 0.0
        self._has_worked, self._failures, self._last_line = False, 0, ""

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def identity(self) -> bytes:
        return f"{self._token}/{self.restarts}".encode()

    @property
    def is_settled(self) -> bool:
        """Whether it runs or holds as it should."""
        return self.phase in ("done", "running" if self.should_run else "held")

    def on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self.phase = heartbeat.phase
        self.is_hung &= heartbeat.phase == "starting"
        self.wait_s = math.inf if heartbeat.phase == "done" else heartbeat.patience_s

    def has_progressed(self) -> None:
        """It has taken a stream further than any process before it."""
        self._has_worked, self._failures = True, 0

    def detach_stdin(self) -> IO[str] | None:
        """The process's standard input, once. The caller closes it."""
        if not self._process:
            return None
        stdin, self._process.stdin = self._process.stdin, None
        return stdin

    def watch(self, elapsed_s: float, endpoint: str) -> None:
        self.wait_s -= elapsed_s
        self._age_s += elapsed_s
        if self._process:
            if (code := self._process.poll()) in KILLED:
                self.fail(f"ended with code {code}", is_own_fault=False)
            elif code is not None:
                self.fail(f"ended with code {code}{self._explanation()}")
            elif self.wait_s < 0:
                self.is_hung = True
                self.fail("stopped answering", is_own_fault=False)
        if not self._process and self.wait_s <= 0 and not self.fatal_error:
            self._start(endpoint)

    def fail(self, cause: str, *, is_own_fault: bool = True) -> None:
        self._failures += self._is_likely_to_recur(is_own_fault)
        self.restart()
        if self._failures >= MAX_FAILURES:
            self.fatal_error = f"{self.name} keeps failing without doing any work: it {cause}"
            return
        self.wait_s = self._backoff_s if self._age_s < HEALTHY_S else 0.0
        self._backoff_s = min(max(2 * self.wait_s, FIRST_BACKOFF_S), LONGEST_BACKOFF_S)
        warn(f"{self.name} {cause}; starting it again in {self.wait_s:g} s")

    def restart(self) -> None:
        self.kill()
        self.phase, self.wait_s = "starting", 0.0
        self.restarts += 1
        if self._on_lost:
            self._on_lost()

    def kill(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            if process.stdin:
                process.stdin.close()
            with suppress(subprocess.TimeoutExpired):  # one stuck in a driver dies later
                process.wait(0.5)

    def _is_likely_to_recur(self, is_own_fault: bool) -> bool:
        """A device may come back, and so may the files of a process that has started before."""
        if self.has_device:
            return is_own_fault and not self._has_worked
        return not self._has_worked if self.phase == "starting" else is_own_fault

    def _explanation(self) -> str:
        """The last line that the dead process wrote, which for a traceback is the error."""
        if self._stderr_reader:
            self._stderr_reader.join(0.5)
        return f" ({self._last_line})" if self._last_line else ""

    def _start(self, endpoint: str) -> None:
        self.wait_s, self._age_s, self._last_line = STARTING_S, 0.0, ""
        job = endpoint, self.identity.decode(), self._job()
        try:
            self._process = spawn(
                self._module,
                job,
                stdin=self._stdin,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            self.fail(f"could not start ({error})")
        else:
            stderr = self._process.stderr
            self._stderr_reader = threading.Thread(target=self._relay, args=[stderr], daemon=True)
            self._stderr_reader.start()
            log.info("%s started as process %d", self.name, self._process.pid)

    def _relay(self, stderr: IO[str]) -> None:
        """Tracebacks and the sound system's chatter go to the diagnostic log."""
        with stderr:
            for line in map(str.rstrip, stderr):
                if line:
                    self._last_line = line
                    log.info("%s: %s", self.name, line)


class Children:
    """While `is_strict`, a child's error is raised. Otherwise the child is started again."""

    def __init__(self, on_notice: Callable[[Child, Notice], None]) -> None:
        self.all: list[Child] = []
        self.is_strict = True
        self.must_stop = False
        self.fatal_error: str | None = None  # why it must stop, if nobody asked it to
        self._on_notice = on_notice
        self._socket = endpoints.new_socket(zmq.ROUTER, maxmsgsize=-1)
        self._endpoint = endpoints.bind(self._socket, endpoints.local(f"children-{os.getpid()}"))
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._poller = zmq.Poller()
        self._handlers: dict[Any, Callable[[], object]] = {}
        self.register(self._socket, self._receive)
        self.register(self._wake_reader.fileno(), lambda: self._wake_reader.recv(1))
        self._watched_at = -math.inf

    def register(self, readable: Any, handler: Callable[[], object]) -> None:
        self._poller.register(readable, zmq.POLLIN)
        self._handlers[readable] = handler

    def stop(self) -> None:
        """Safe from a signal handler or another thread."""
        self.must_stop = True
        with suppress(OSError):
            self._wake_writer.send(b"!")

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
            wait_s = min(left_s, IDLE_S, *(max(child.wait_s, WATCH_S) for child in self.all))
            for readable, _ in self._poller.poll(math.ceil(1000 * wait_s)):
                self._handlers[readable]()
            self._watch()

    def discard(self, child: Child) -> None:
        child.kill()
        self.all.remove(child)

    def close(self) -> None:
        for child in self.all:
            child.kill()
        for each in (self._socket, self._wake_reader, self._wake_writer):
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
        for child in self.all:
            child.watch(elapsed_s, self._endpoint)
            if child.fatal_error and child.is_on_trial:
                raise StreamloadError(child.fatal_error)
            if child.fatal_error:
                self.abort(child.fatal_error)

    def _receive(self) -> None:
        identity, data = self._socket.recv(), self._socket.recv()
        child = next((child for child in self.all if child.identity == identity), None)
        if child is None:
            return  # from one that has been killed since
        match notice := protocol.decode_notice(data):
            case Failed() if self.is_strict or child.is_on_trial:
                raise (InputError if notice.is_input else StreamloadError)(notice.error)
            case Failed(is_fatal=True):
                child.restart()
                self.abort(notice.error)
            case Failed():
                child.fail(f"failed ({notice.error})")
            case Warned(text):
                warn(text)
            case Heartbeat():
                child.on_heartbeat(notice)
                if child.phase != "starting" and not child.is_settled:
                    self.order([child], Run(child.should_run))
        self._on_notice(child, notice)
