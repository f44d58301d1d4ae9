"""Offline work spread over this machine's cores or a Dask cluster, with the same results."""

import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import chain
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from streamload.errors import InputError, StreamloadError
from streamload.progress import track

CONNECT_TIMEOUT_S = 10
HEAD_START_S = 1.0  # about what it takes to start workers
MANY_ITEMS_PER_CORE = 4

T = TypeVar("T")
R = TypeVar("R")

_one_at_a_time = threading.Lock()
_is_nested = ContextVar("is_nested", default=False)
_is_on_cluster = ContextVar("is_on_cluster", default=False)


def run(
    function: Callable[[T], R], items: Iterable[T], description: str, sizes: Sequence[int] = ()
) -> list[R]:
    """Call `function` on each item, in any process, and return the results in order.

    Workers may have another working folder and environment, so pass them absolute paths.
    A call from within another's `function` runs serially, without progress.
    If the items are batches, progress counts their `sizes`.
    """
    return list(each(function, items, description, sizes))


def each(
    function: Callable[[T], R], items: Iterable[T], description: str, sizes: Sequence[int] = ()
) -> Iterator[R]:
    """As `run`, but yield each result as soon as those before it are done."""
    items = list(items)
    if _is_nested.get():
        yield from map(function, items)
        return
    # A sum's rounding depends on the thread count, so use one here, as the workers do.
    with threadpool_limits(1):
        for result, caught in track(_spread(function, items), description, sizes or len(items)):
            for warning in caught:
                warnings.warn(warning, stacklevel=2)
            yield result


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send every `run` in the block to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
    token = _is_on_cluster.set(True)
    try:
        with client, joblib.parallel_config(backend="dask"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # see `_on_workers`
            if not client.nthreads():
                print(f"Waiting for a worker to join {address}", file=sys.stderr)
                client.wait_for_workers(1)
            yield
    except (KilledWorker, CancelledError) as error:
        raise StreamloadError(f"the cluster at {address!r} gave up: {error}") from error
    finally:
        _is_on_cluster.reset(token)


def _spread(function: Callable[[T], R], items: list[T]) -> Iterator[tuple[R, list[Warning]]]:
    waiting = iter(items)
    if _is_on_cluster.get():
        yield from _on_workers(function, waiting)
        return
    cores = joblib.cpu_count()
    is_serial = min(cores, len(items)) < 2
    # Many small items may all be done before workers could have started.
    head_start_s = HEAD_START_S if len(items) > MANY_ITEMS_PER_CORE * cores else 0
    deadline = time.monotonic() + head_start_s
    for item in waiting:
        if is_serial or time.monotonic() < deadline:
            yield _call(function, item)
        else:
            with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
                yield from _on_workers(function, chain([item], waiting))


def _on_workers(
    function: Callable[[T], R], items: Iterable[T]
) -> Iterator[tuple[R, list[Warning]]]:
    # Dask would place a large argument on one worker, and lose it with that worker. Inside a
    # partial it stays with the scheduler, which can then run the call again elsewhere.
    calls = (joblib.delayed(partial(_call_alone, function, item))() for item in items)
    # joblib replaces a worker that has grown, as importing torch makes it, and warns of a leak.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    return joblib.Parallel(n_jobs=-1, return_as="generator")(calls)


def _call_alone(function: Callable[[T], R], item: T) -> tuple[R, list[Warning]]:
    """A Dask worker may have many threads, but they would share torch's random numbers."""
    with _one_at_a_time:
        return _call(function, item)


def _call(function: Callable[[T], R], item: T) -> tuple[R, list[Warning]]:
    """Also return the warnings, which a worker's own standard error would lose."""
    token = _is_nested.set(True)
    try:
        # Left alone, scikit-learn's own joblib calls would queue on the cluster behind this one.
        with joblib.parallel_config("sequential"), warnings.catch_warnings(record=True) as caught:
            result = function(item)
    finally:
        _is_nested.reset(token)
    return result, [one.message for one in caught if isinstance(one.message, Warning)]
