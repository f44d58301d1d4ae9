"""What a speaker is told before a take, and shown during it."""

from typing import NamedTuple

from rich.text import Text


class Cue(NamedTuple):
    """Shown from `at_s` into the take, until the next one."""

    at_s: float
    text: Text


class Script(NamedTuple):
    instructions: str
    cues: list[Cue]
    letters: str = ""  # to be typed from memory afterwards
