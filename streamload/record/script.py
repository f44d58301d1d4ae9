"""What a speaker is told and shown: Stroop colour naming, reading span, and a plain passage."""

import math
from itertools import cycle, islice
from random import Random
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


INKS = {"red": "red1", "green": "green1", "blue": "dodger_blue1", "yellow": "yellow1"}
LINE_S = 7.5
HURRIED_WORD_S = 0.6  # under time pressure a word vanishes this long after the one before

_ASK = "Say aloud the colour of the ink of each word, from left to right."
STROOP_INSTRUCTIONS = {
    "low": f"{_ASK} The words and their inks match.",
    "medium": f"{_ASK} Ignore what the word says.",
    "high": f"{_ASK} Ignore what the word says, and hurry: the words vanish one by one.",
}


def stroop_script(level: str, take_s: float, rng: Random) -> Script:
    """At every level the same colours are said, in lines at the same times."""
    cues = []
    for number in range(math.ceil(take_s / LINE_S)):
        inks = [ink for _ in range(2) for ink in rng.sample(list(INKS), len(INKS))]
        conflicting = [rng.choice([word for word in INKS if word != ink]) for ink in inks]
        words = inks if level == "low" else conflicting
        for vanished in range(len(words) + 1 if level == "high" else 1):
            cues.append(Cue(number * LINE_S + _gone_s(vanished), _line(words, inks, vanished)))
    return Script(STROOP_INSTRUCTIONS[level], cues)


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


SENTENCES = (
    "The ferry leaves the harbour at seven each morning.",
    "Most of the passengers carry a bag or a basket.",
    "A few of them stand outside to watch the water.",
    "The crossing takes a little less than an hour.",
    "On the island, a narrow road climbs to the village.",
    "There is a bakery on the corner of the square.",
    "The owner sets out two tables when it is dry.",
    "Behind the school, a footpath runs through the fields.",
    "It crosses a stream by a small wooden bridge.",
    "Sheep have worn a track along the stone wall.",
    "From the top of the hill you can see the coast.",
    "An old lighthouse stands at the northern end.",
    "Its lamp was changed for a new one last year.",
    "Visitors may climb the stairs in the afternoon.",
    "Below the cliff there is a beach of grey pebbles.",
    "Fishing boats are pulled up above the tide line.",
    "The way back follows the edge of a pine wood.",
    "It passes a farm where eggs are sold at the gate.",
    "By five o'clock the shops have begun to close.",
    "People gather on the pier and wait in a line.",
    "The crew check the ropes and lower the ramp.",
    "Gulls follow the boat for the first mile or so.",
    "The lights of the town appear one after another.",
    "Everyone is home again before it gets dark.",
)

SENTENCE_S, LETTER_S = 4.0, 1.0
CONSONANTS = "BFHJKLMQRX"
LETTERS_HELD = {"low": 1, "medium": 3, "high": 6}

SPAN_INSTRUCTIONS = (
    "Read each sentence aloud. Letters appear between some of them: do not say those, "
    "but remember them in order. You will type them afterwards."
)
_READ = "read the text aloud at your own pace. If you reach its end, start again."
PASSAGE_INSTRUCTIONS = {
    "low": f"Rest until your breathing is calm. Then {_READ}",
    "high": "Exercise for a minute or more, until you are out of breath: step-ups, or running on "
    f"the spot. Come straight back to the same place, and {_READ}",
}
PASSAGE_SENTENCES = 12


def span_script(level: str, take_s: float, rng: Random) -> Script:
    """The letters are typed, never said, so every level's audio has the same words."""
    slot_s = SENTENCE_S + LETTER_S
    sentences = _some_sentences(math.ceil(take_s / slot_s), rng)
    letters = rng.sample(CONSONANTS, min(LETTERS_HELD[level], int(take_s // slot_s)))
    cues = []
    for number, sentence in enumerate(sentences):
        between = f"remember  {letters[number]}" if number < len(letters) else ""
        cues.append(Cue(number * slot_s, Text(sentence)))
        cues.append(Cue(number * slot_s + SENTENCE_S, Text(between, "bold")))
    return Script(SPAN_INSTRUCTIONS, cues, "".join(letters))


def passage_script(level: str, take_s: float, rng: Random) -> Script:
    passage = " ".join(_some_sentences(PASSAGE_SENTENCES, rng))
    return Script(PASSAGE_INSTRUCTIONS[level], [Cue(0, Text(passage))])


def _some_sentences(count: int, rng: Random) -> list[str]:
    first = rng.randrange(len(SENTENCES))
    return list(islice(cycle(SENTENCES), first, first + count))
