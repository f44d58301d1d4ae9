"""Driving the real daemon from a test, as a user would."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil

from streamload.daemon import control, protocol
from streamload.errors import StreamloadError
from streamload.transport.subscriber import Subscriber

PATIENCE_S = 60
STREAMLOAD = [sys.executable, "-m", "streamload"]


def cli(*arguments, **options):
    """Run a command to its end. `input` is bytes; the output comes back as text."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    command = [*STREAMLOAD, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, timeout=2 * PATIENCE_S, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def bodies(text, kind=None):
    return [body for body in map(json.loads, text.splitlines()) if kind in (None, body.get("type"))]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def pcm(samples):
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


class Daemon:
    """A subscriber that is there first, and whatever a test starts after it."""

    def __init__(self):
        self.subscriber = Subscriber()
        self.seen = []
        self._started = []

    def start(self, *flags, **options):
        done = cli("start", *flags, **options)
        assert done.returncode == 0, done.stderr
        self._started += self.processes().values()
        return done

    def spawn(self, *arguments, **options):
        """Any command, in the background."""
        process = psutil.Popen([*STREAMLOAD, *map(str, arguments)], **options)
        self._started.append(process)
        return process

    def overview(self):
        return control.ask(protocol.Inspect(), PATIENCE_S)

    def processes(self):
        overview = self.overview()
        pids = {"supervisor": overview.pid} | {p.name: p.pid for p in overview.processes if p.pid}
        return {name: psutil.Process(pid) for name, pid in pids.items()}

    def next(self, kind, where=lambda message: True, **fields):
        """The next message of this type with these fields."""
        deadline = time.monotonic() + PATIENCE_S
        while message := self.subscriber.receive(deadline - time.monotonic()):
            self.seen.append(message)
            has_fields = all(getattr(message, k, None) == v for k, v in fields.items())
            if message.type == kind and has_fields and where(message):
                return message
            if time.monotonic() > deadline:
                break
        raise AssertionError(f"no {kind} with {fields} came; the last were {self.seen[-5:]}")

    def fresh(self, kind, **fields):
        """The same, from sound that is captured after this call."""
        now = time.time()
        return self.next(kind, lambda message: message.time > now, **fields)

    def all(self, kind):
        return [message for message in self.seen if message.type == kind]

    def close(self):
        self.subscriber.close()
        with suppress(StreamloadError, psutil.NoSuchProcess):
            self._started.append(psutil.Process(control.ask(protocol.Inspect(), 1).pid))
        for process in self._started:  # their children follow by themselves
            with suppress(psutil.NoSuchProcess):
                process.kill()
