"""Work that pauses between its steps, so that several streams or windows take each together.

One prediction runs more code and reads more weights than a processor's cache holds. A step that
has just run for another stream finds them there, and takes as little as a third of the time.
Each stream still does its own arithmetic, so its results do not depend on its company.
"""

import math
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")

Steps = Generator[None, None, T]
"""It yields between its steps, and returns its result."""


def finish(steps: Steps[T]) -> T:
    """Take all the steps without a pause."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def together(jobs: Sequence[Steps[T]]) -> Steps[list[T]]:
    """A step of each job in turn, and then all their results."""
    results: dict[int, T] = {}

    def keeping(index: int) -> Steps[None]:
        results[index] = yield from jobs[index]

    yield from interleave([keeping(index) for index in range(len(jobs))])
    return [results[index] for index in range(len(jobs))]


def interleave(jobs: Sequence[Iterator[T]], within_s: float = math.inf) -> Generator[T, None, None]:
    """One item of each job in turn. After `within_s`, the rest of each, in their order."""
    deadline, waiting = time.monotonic() + within_s, deque(jobs)
    while waiting and time.monotonic() < deadline:
        job = waiting.popleft()
        for item in islice(job, 1):
            waiting.append(job)
            yield item
    yield from chain(*jobs)
