"""One supervised process: started, watched, and started again when it dies or goes silent."""

import math
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from streamload.daemon.logs import log, warn
from streamload.daemon.protocol import STARTING_S, Beat, Phase, Struct
from streamload.daemon.spawn import spawn

FIRST_BACKOFF_S = 0.25
LONGEST_BACKOFF_S = 5.0
HEALTHY_S = 10.0  # a life this long forgives the crashes before it
MAX_FAILURES = 3  # in a row, with no work done between them
KILLED = (-9, -signal.SIGTERM)  # the exit codes of a process that was ended from outside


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
        self.has_device = has_device
        self._process: subprocess.Popen[str] | None = None
        self._stderr_reader: threading.Thread | None = None
        self.phase: Phase = "starting"
        self.should_run = True
        self.is_hung = False  # killed for its silence, and not up again yet
        self.restarts = 0
        self.fatal_error: str | None = None  # why it will not be started again
        self.wait_s = 0.0  # until it is killed for its silence, or started
        self._backoff_s = self._age_s = 0.0
        self._has_worked, self._failures, self._last_words = False, 0, ""

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def identity(self) -> bytes:
        return f"{self.name}/{self.restarts}".encode()

    @property
    def is_settled(self) -> bool:
        """Whether it runs or holds as it should."""
        return self.phase in ("done", "running" if self.should_run else "held")

    def heard(self, beat: Beat) -> None:
        self.phase = beat.phase
        self.is_hung &= beat.phase == "starting"
        self.wait_s = math.inf if beat.phase == "done" else beat.patience_s

    def has_progressed(self) -> None:
        """It has taken a stream further than any process before it."""
        self._has_worked, self._failures = True, 0

    def take_stdin(self) -> IO[str] | None:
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
        return f" ({self._last_words})" if self._last_words else ""

    def _start(self, endpoint: str) -> None:
        self.wait_s, self._age_s, self._last_words = STARTING_S, 0.0, ""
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
        """Tracebacks and the sound system's chatter go to the diary."""
        with stderr:
            for line in map(str.rstrip, stderr):
                if line:
                    self._last_words = line
                    log.info("%s: %s", self.name, line)
