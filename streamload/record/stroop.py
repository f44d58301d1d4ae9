"""Stroop colour naming. At every level the same colours are said, in lines at the same times."""

import math
from random import Random

from rich.text import Text

from streamload.record.script import Cue, Script

INKS = {"red": "red1", "green": "green1", "blue": "dodger_blue1", "yellow": "yellow1"}
LINE_S = 7.5
HURRIED_WORD_S = 0.6  # under time pressure a word vanishes this long after the one before

_ASK = "Say aloud the colour of the ink of each word, from left to right."
INSTRUCTIONS = {
    "low": f"{_ASK} The words and their inks match.",
    "medium": f"{_ASK} Ignore what the word says.",
    "high": f"{_ASK} Ignore what the word says, and hurry: the words vanish one by one.",
}


def script(level: str, take_s: float, rng: Random) -> Script:
    cues = []
    for number in range(math.ceil(take_s / LINE_S)):
        inks = [ink for _ in range(2) for ink in rng.sample(list(INKS), len(INKS))]
        conflicting = [rng.choice([word for word in INKS if word != ink]) for ink in inks]
        words = inks if level == "low" else conflicting
        for vanished in range(len(words) + 1 if level == "high" else 1):
            cues.append(Cue(number * LINE_S + _gone_s(vanished), _line(words, inks, vanished)))
    return Script(INSTRUCTIONS[level], cues)


def _gone_s(vanished: int) -> float:
    """The first word stays twice as long, since the eye has to find it."""
    return (vanished + 1) * HURRIED_WORD_S if vanished else 0


def _line(words: list[str], inks: list[str], vanished: int) -> Text:
    shown = [""] * vanished + words[vanished:]
    return Text.assemble(
        *(
            (word.upper().center(9), f"bold {INKS[ink]} on grey0")
            for word, ink in zip(shown, inks, strict=True)
        )
    )
