"""Ending in good order on a signal."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

REPEAT_S = 1.0  # `timeout` and a closing terminal both send their signal twice


def on_signal(stop: Callable[[], None]) -> None:
    """Call `stop` on each signal that asks the process to end."""
    _install(lambda *_: stop())


@contextmanager
def interrupting() -> Iterator[list[int]]:
    """Make every such signal raise KeyboardInterrupt, as Ctrl+C does. Give those that came."""
    came: list[int] = []
    deaf_until = 0.0

    def interrupt(number: int, _: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + REPEAT_S
            came.append(number)
            raise KeyboardInterrupt

    with _handled_by(interrupt):
        yield came


@contextmanager
def deferred() -> Iterator[None]:
    """Let the block finish before a signal takes effect."""
    came: list[int] = []
    try:
        with _handled_by(lambda number, _: came.append(number)):
            yield
    finally:
        if came:
            signal.raise_signal(came[0])


@contextmanager
def _handled_by(handler: Callable[[int, Any], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()  # no other gets signals
    previous = _install(handler) if is_main else {}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


def _install(handler: Callable[[int, Any], None]) -> dict[int, Any]:
    """Return the handlers that were replaced."""
    previous = {}
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if number := getattr(signal, name, None):
            earlier = signal.getsignal(number)  # None if a program that embeds Python set it
            is_nohup = name == "SIGHUP" and earlier == signal.SIG_IGN
            if earlier is not None and not is_nohup:
                previous[number] = signal.signal(number, handler)
    return previous
