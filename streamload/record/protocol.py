"""Which blocks a session has, and in what order."""

from collections.abc import Callable
from itertools import product
from random import Random
from typing import Literal, get_args

import msgspec

from streamload.record.script import Script, passage_script, span_script, stroop_script

LoadTask = Literal["cognitive_load", "physical_load"]
Level = Literal["low", "medium", "high"]
SpeakingTask = Literal["stroop", "reading_span", "reading"]

COGNITIVE_TASKS: tuple[SpeakingTask, ...] = ("stroop", "reading_span")
USUAL_ROUNDS: dict[LoadTask, int] = {"cognitive_load": 3, "physical_load": 5}
USUAL_TAKE_S = 30.0
SCRIPTS: dict[SpeakingTask, Callable[[str, float, Random], Script]] = {
    "stroop": stroop_script,
    "reading_span": span_script,
    "reading": passage_script,
}


class SessionBlock(msgspec.Struct, frozen=True):
    """One take of one speaking task at one level."""

    speaking_task: SpeakingTask
    level: Level
    words: int  # a seed that the levels of a round share, so that they say the same words

    def script(self, take_s: float) -> Script:
        return SCRIPTS[self.speaking_task](self.level, take_s, Random(self.words))


def plan(task: LoadTask, rounds: int, rng: Random) -> list[SessionBlock]:
    """A round has each speaking task once at each level."""
    seeds = [rng.getrandbits(32) for _ in range(rounds)]
    if task == "physical_load":
        # Rest has to come first: breathing takes many minutes to settle after exercise.
        return [SessionBlock("reading", level, seed) for level in ("low", "high") for seed in seeds]
    blocks = []
    for seed in seeds:
        pairs = product(COGNITIVE_TASKS, get_args(Level))
        one_round = [SessionBlock(speaking_task, level, seed) for speaking_task, level in pairs]
        blocks += rng.sample(one_round, len(one_round))
    return blocks
