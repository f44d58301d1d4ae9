"""Waits that Ctrl+C can end. On Windows a signal interrupts no poll, lock, queue or pipe."""

import math
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

WAKE_S = 0.25  # Python runs a signal's handler between two waits


def short_waits(timeout_s: float | None = None) -> Iterator[float]:
    """How many seconds each wait may take, until the time is up. None is for ever."""
    deadline = math.inf if timeout_s is None else monotonic() + timeout_s
    while (left_s := deadline - monotonic()) > 0:
        yield min(left_s, WAKE_S)


def get(queue: SimpleQueue[T], timeout_s: float | None = None) -> T:
    """As `queue.get`, which raises `Empty` when the time is up."""
    for wait_s in short_waits(timeout_s):
        with suppress(Empty):
            return queue.get(timeout=wait_s)
    return queue.get_nowait()
