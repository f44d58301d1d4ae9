"""Conversations of people whom the voice prints did not learn from, with every piece's speaker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamload.audio.files import read
from streamload.frontend.frames import Floats
from streamload.progress import track
from streamload.voices.clustering import merges, starts
from streamload.voices.prints import PIECE_FRAMES, Labels, Prints, projected
from streamload_tools.extraction.augment import Rng
from streamload_tools.extraction.conversations import (
    NOBODY,
    Clip,
    held_out_speakers,
    recorded,
    rooms,
    rows,
    shuffled,
    split_for_enrolment,
    take_turns,
    talk,
)
from streamload_tools.maintenance.speaker_projection import features_of, some_place

COUNTS = (1, 2, 2, 3, 1, 2, 2, 4)
TALK_S, MONOLOGUE_S, ENROLMENT_S, LONGEST_GAP_S = 35, 70, 15, 0.6
ROOM_SHARE, ENROLLED_THERE_SHARE = 0.8, 0.6


@dataclass(frozen=True)
class Trial:
    prints: Prints
    truth: Labels
    enrolments: Sequence[Prints] = ()  # of people 0 and 1; in a monologue, 1 is absent
    is_enrolled_there: bool = True

    def __getitem__(self, chosen: slice | NDArray[np.bool]) -> "Trial":
        return replace(self, prints=self.prints[chosen], truth=self.truth[chosen])


def trials(corpora: Path, corpus: str, count: int) -> Iterator[Trial]:
    everyone = held_out_speakers(corpora / corpus)
    responses = rooms(corpora, test=False)
    for index in track(range(count), corpus, count):
        rng = np.random.default_rng([index, len(everyone)])
        people = [shuffled(everyone[n], rng) for n in rng.permutation(len(everyone))[:4]]
        yield _trial(people, COUNTS[index % len(COUNTS)], responses, rng)


def calls(corpora: Path) -> Iterator[Trial]:
    """Real talk, which is long and unscripted: whole calls, parts of them, and each side alone.

    Each call has two people, so its last two clusters stand in for the truth.
    """
    folder = corpora / "consultations"
    for row in rows(folder, test=False):
        prints = projected(features_of(read(folder / row["file"])))
        *_, sides, _ = merges(prints, next(starts(prints)), at_least=2)
        call = Trial(prints, sides)
        yield from (call, call[:300], call[300:1000], call[sides == 0], call[sides == 1])


def _trial(people: list[list[Clip]], count: int, responses: Sequence[Floats], rng: Rng) -> Trial:
    def heard(samples: Floats, place: Floats | None) -> Prints:
        return projected(features_of(recorded(samples, place, rng)))

    room, other = (some_place(responses, rng) if rng.random() < ROOM_SHARE else None for _ in "ab")
    is_there, enrolments = rng.random() < ENROLLED_THERE_SHARE, []
    for person in (0, 1):
        resting, people[person] = split_for_enrolment(people[person])
        enrolments.append(heard(talk(resting, ENROLMENT_S), room if is_there else other))
    talks = [talk(clips, TALK_S if count > 1 else MONOLOGUE_S) for clips in people[:count]]
    channels, truth = take_turns(talks, rng, LONGEST_GAP_S * rng.integers(2))
    prints = heard(channels.sum(axis=0), room)
    # The echo in a gap is that of whoever spoke last.
    truth = truth[np.maximum.accumulate(np.arange(len(truth)) * (truth != NOBODY))]
    return Trial(
        prints, truth[prints.places * PIECE_FRAMES + PIECE_FRAMES // 2], enrolments, is_there
    )
