"""One supervised process: started, watched, and started again when it dies or goes silent."""

import math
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


class Child:
    """`job` is asked at each start, so a new process takes up where the last one left off."""

    def __init__(
        self, name: str, module: str, job: Callable[[], Struct], *, reads_stdin: bool = False
    ) -> None:
        self.name, self._module, self._job = name, module, job
        self._stdin = None if reads_stdin else subprocess.DEVNULL
        self._process: subprocess.Popen[str] | None = None
        self.phase: Phase = "starting"
        self.should_run = True
        self.restarts = 0
        self.last_words = ""
        self.wait_s = 0.0  # until it is killed for its silence, or started
        self._backoff_s = self._age_s = 0.0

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
        self.wait_s = math.inf if beat.phase == "done" else beat.patience_s

    def watch(self, elapsed_s: float, endpoint: str) -> None:
        self.wait_s -= elapsed_s
        self._age_s += elapsed_s
        if self._process and self.phase != "done":
            if (code := self._process.poll()) is not None:
                self.fail(f"ended with code {code}")
            elif self.wait_s < 0:
                self.fail("stopped answering")
        if not self._process and self.wait_s <= 0:
            self._start(endpoint)

    def fail(self, cause: str) -> None:
        self.kill()
        self.phase = "starting"
        self.restarts += 1
        self.wait_s = self._backoff_s if self._age_s < HEALTHY_S else 0.0
        self._backoff_s = min(max(2 * self.wait_s, FIRST_BACKOFF_S), LONGEST_BACKOFF_S)
        warn(f"{self.name} {cause}; starting it again in {self.wait_s:g} s")

    def kill(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(subprocess.TimeoutExpired):  # one stuck in a driver dies later
                process.wait(0.5)

    def _start(self, endpoint: str) -> None:
        self.wait_s, self._age_s = STARTING_S, 0.0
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
            self.last_words = str(error)
            self.fail(f"could not start ({error})")
        else:
            threading.Thread(target=self._relay, args=[self._process.stderr], daemon=True).start()
            log.info("%s started as process %d", self.name, self._process.pid)

    def _relay(self, stderr: IO[str]) -> None:
        """Tracebacks and the sound system's chatter go to the diary."""
        with stderr:
            for line in map(str.rstrip, stderr):
                if line:
                    self.last_words = line
                    log.info("%s: %s", self.name, line)
