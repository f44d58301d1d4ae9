"""Times for a transcript's turns, from the words that Whisper hears. They are model-labelled."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from streamload.audio.files import read
from streamload.frontend.frames import RATE_HZ, Floats
from streamload_tools.encoder.whisper import REVISIONS

SIZE = "tiny"
PIECE_S = (22, 29)  # Whisper hears 30 s at once; each piece ends at its quietest moment in between
WORD = re.compile(r"[a-z0-9']+")


class Word(NamedTuple):
    text: str
    start_s: float
    end_s: float


def aligned_turns(recording: Path, transcript: Path) -> list[tuple[str, float, float]]:
    """Each turn's speaker, start and end. A turn whose words Whisper missed is left out."""
    written = list(_written(transcript.read_text(encoding="utf-8")))
    heard = list(_heard(read(recording)))
    matcher = SequenceMatcher(
        None, [text for _, text in written], [word.text for word in heard], autojunk=False
    )
    matched = [
        (written[a + offset][0], heard[b + offset])
        for a, b, size in matcher.get_matching_blocks()
        for offset in range(size)
    ]
    turns = []
    for (_, speaker), pairs in groupby(matched, key=lambda pair: pair[0]):
        words = [word for _, word in pairs]
        turns.append((speaker, words[0].start_s, words[-1].end_s))
    return turns


def _written(transcript: str) -> Iterator[tuple[tuple[int, str], str]]:
    """Each word with its turn's number and speaker. A turn begins like `D: `."""
    parts = re.split(r"^([A-Z])[:;]", transcript, flags=re.MULTILINE)
    for turn, text in zip(enumerate(parts[1::2]), parts[2::2], strict=True):
        yield from ((turn, word) for word in WORD.findall(text.lower()))


def _heard(samples: Floats) -> Iterator[Word]:
    from transformers import pipeline

    recognise = pipeline(
        "automatic-speech-recognition", f"openai/whisper-{SIZE}", revision=REVISIONS[SIZE]
    )
    options = {"language": "en", "num_beams": 1, "max_new_tokens": 200}
    for start, stop in _pieces(samples):
        found: Any = recognise(
            samples[start:stop], return_timestamps="word", generate_kwargs=options
        )
        for chunk in found["chunks"]:
            if None not in chunk["timestamp"]:
                times_s = [start / RATE_HZ + time_s for time_s in chunk["timestamp"]]
                yield from (Word(text, *times_s) for text in WORD.findall(chunk["text"].lower()))


def _pieces(samples: Floats) -> Iterator[tuple[int, int]]:
    start, (least, most), block = 0, (RATE_HZ * s for s in PIECE_S), RATE_HZ // 4
    while len(samples) - start > most:
        powers = np.square(samples[start + least : start + most]).reshape(-1, block).sum(axis=1)
        stop = start + least + block * int(powers.argmin()) + block // 2
        yield start, stop
        start = stop
    yield start, len(samples)
