"""One long recording on several cores. The decoder, numpy and onnxruntime release the GIL.

Work is only done earlier, never differently, so results do not depend on the number of cores.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from typing import Generic, TypeVar

import numpy  # noqa: F401 (its BLAS must be loaded to be found)
from threadpoolctl import OpenBLASController, ThreadpoolController

WITHOUT_THREADS = 4  # items: a clip is over before threads would pay
DEPTH = 8  # items under way
THREADS = 4  # more would wait for the front end, which must read a recording in order

T = TypeVar("T")


class _OneBlasThread:
    """The matrices are small: more BLAS threads only spin, and they change the rounding.

    The setting belongs to the whole process, so the last caller to leave restores it.
    """

    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self._lock = threading.RLock()  # a dropped generator may leave at any moment
        self._limit = ExitStack()
        self._callers = 0

    def __enter__(self) -> None:
        with self._lock:
            self._callers += 1
            if self._callers == 1:
                _take_control()
                self._limit.enter_context(self._blas.limit(limits=1))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                _take_control()
                self._limit.close()


def _take_control() -> None:
    """From 3.8, threadpoolctl ignores every thread but the one that set the limit in force."""
    if hasattr(OpenBLASController, "clear_controlling_thread"):
        OpenBLASController.clear_controlling_thread(force=True)


one_blas_thread = _OneBlasThread()


def _has_one_core() -> bool:
    """Then threads only get in each other's way."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores == 1


def prefetched(items: Iterable[T]) -> Iterator[T]:
    """`items`, produced on another thread while earlier ones are in use."""
    remaining = iter(items)
    yield from islice(remaining, None if _has_one_core() else WITHOUT_THREADS)
    if (item := next(remaining, None)) is None:
        return
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, remaining, None) for _ in range(DEPTH))
        while item is not None:
            yield item
            coming.append(pool.submit(next, remaining, None))
            item = coming.popleft().result()


class Lookahead(Generic[T]):
    """Threads that `prepare` items just before they are needed. The first few go unprepared."""

    def __init__(self, prepare: Callable[[T], object]) -> None:
        self._prepare = prepare
        self._pool = ThreadPoolExecutor(THREADS)  # starts no thread until it is given work
        self._seen = 0

    def __enter__(self) -> Callable[[Iterable[T]], Iterator[T]]:
        return iter if _has_one_core() else self._ahead

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _ahead(self, items: Iterable[T]) -> Iterator[T]:
        coming: deque[Future[T]] = deque()
        for item in items:
            self._seen += 1
            if self._seen <= WITHOUT_THREADS:
                yield item
                continue
            coming.append(self._pool.submit(self._prepared, item))
            if len(coming) > DEPTH:
                yield coming.popleft().result()
        yield from (future.result() for future in coming)

    def _prepared(self, item: T) -> T:
        self._prepare(item)
        return item
