"""Users' text on a terminal."""

import sys


def printable(text: str) -> str:
    """Spell out what a terminal would obey, such as escape codes and line breaks."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def tell(text: object) -> None:
    """One line on standard error, whatever names it quotes."""
    print(printable(f"streamload: {text}"), file=sys.stderr, flush=True)
