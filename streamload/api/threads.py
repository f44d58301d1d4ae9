"""One long recording on several cores. The decoder, numpy and onnxruntime release the GIL.

Work is only done earlier, never differently, so results do not depend on the number of cores.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Generic, TypeVar

WITHOUT_THREADS = 4  # items: a clip is over before threads would pay
DEPTH = 8  # items under way
HELPERS = 4  # more would wait for the front end, which must hear a recording in order

Item = TypeVar("Item")


def prefetched(items: Iterable[Item]) -> Iterator[Item]:
    """`items`, produced on another thread while earlier ones are in use."""
    remaining = iter(items)
    yield from islice(remaining, WITHOUT_THREADS)
    for item in remaining:
        with ThreadPoolExecutor(1) as pool:
            coming = deque(pool.submit(next, remaining, None) for _ in range(DEPTH))
            while item is not None:
                yield item
                coming.append(pool.submit(next, remaining, None))
                item = coming.popleft().result()


class Helpers(Generic[Item]):
    """Threads that `prepare` items just before they are needed. The first few go unprepared."""

    def __init__(self, prepare: Callable[[Item], object]) -> None:
        self._prepare = prepare
        self._pool = ThreadPoolExecutor(HELPERS)  # starts no thread until it is given work
        self._seen = 0

    def __enter__(self) -> Callable[[Iterable[Item]], Iterator[Item]]:
        return self._ahead

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _ahead(self, items: Iterable[Item]) -> Iterator[Item]:
        coming: deque[Future[Item]] = deque()
        for item in items:
            self._seen += 1
            if self._seen <= WITHOUT_THREADS:
                yield item
                continue
            coming.append(self._pool.submit(self._prepared, item))
            if len(coming) > DEPTH:
                yield coming.popleft().result()
        yield from (future.result() for future in coming)

    def _prepared(self, item: Item) -> Item:
        self._prepare(item)
        return item
