"""Progress of long work, on standard error: a bar on a terminal, occasional lines in a log."""

import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import TypeVar

LINE_EVERY_S = 15.0

T = TypeVar("T")


def track(items: Iterable[T], description: str, total: int | Sequence[int]) -> Iterator[T]:
    """Yield `items`, showing how many have gone by. For batches, `total` lists their sizes."""
    show = _bar if sys.stderr.isatty() else _lines
    if isinstance(total, int):
        return show(zip(items, repeat(1)), description, total)
    return show(zip(items, total, strict=True), description, sum(total))


def _bar(items: Iterable[tuple[T, int]], description: str, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, soft_wrap=True)
    # Results bound for the same terminal go above the bar; piped ones are left alone.
    shared = sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=shared) as bar:
        task = bar.add_task(escape(description), total=total)
        for item, size in items:
            yield item
            bar.advance(task, size)


def _lines(items: Iterable[tuple[T, int]], description: str, total: int) -> Iterator[T]:
    done, finished = 0, threading.Event()

    def report() -> None:
        while not finished.wait(LINE_EVERY_S):
            print(f"{description}: {done} of {total}", file=sys.stderr, flush=True)

    threading.Thread(target=report, daemon=True).start()
    try:
        for item, size in items:
            yield item
            done += size
    finally:
        finished.set()
