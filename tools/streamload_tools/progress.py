"""Progress of long work, on standard error: a bar on a terminal, occasional lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

LINE_EVERY_S = 10.0

Item = TypeVar("Item")


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Yield `items`, showing how many of `total` have gone by."""
    show = _bar if sys.stderr.isatty() else _lines
    return show(items, description, total)


def _bar(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total, description=escape(description))


def _lines(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    shown_at = time.monotonic()
    for done, item in enumerate(items, 1):
        if time.monotonic() - shown_at >= LINE_EVERY_S:
            print(f"{description}: {done} of {total}", file=sys.stderr, flush=True)
            shown_at = time.monotonic()
        yield item
