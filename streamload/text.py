"""Text on a terminal: users' own, one-line notices and tables."""

import sys
from collections.abc import Sequence


def printable(text: str) -> str:
    """Spell out what a terminal would obey, such as escape codes and line breaks."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def tell(text: object) -> None:
    """One line on standard error, whatever names it quotes."""
    print(printable(f"streamload: {text}"), file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Plain aligned columns, which `grep` and `awk` can read and no terminal width cuts."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
