"""Progress of long work, on standard error: a bar on a terminal, occasional lines in a log."""

import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

LINE_EVERY_S = 15.0

T = TypeVar("T")


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `items`, showing how many of `total` have gone by."""
    show = _bar if sys.stderr.isatty() else _lines
    return show(items, description, total)


def _bar(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, soft_wrap=True)
    # Results bound for the same terminal go above the bar; piped ones are left alone.
    shared = sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=shared) as bar:
        yield from bar.track(items, total, description=escape(description))


def _lines(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    done, finished = 0, threading.Event()

    def report() -> None:
        while not finished.wait(LINE_EVERY_S):
            print(f"{description}: {done} of {total}", file=sys.stderr, flush=True)

    threading.Thread(target=report, daemon=True).start()
    try:
        for item in items:
            yield item
            done += 1
    finally:
        finished.set()
