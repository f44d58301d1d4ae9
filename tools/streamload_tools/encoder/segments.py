"""The speech in each recording, cut as the product's gate would cut it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from streamload import paths
from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.analyser import analyse, samples_for
from streamload.frontend.frames import STEP_SAMPLES, Floats
from streamload.pipeline.gate import Gate, Span
from streamload.progress import track
from streamload_tools.encoder.holdout import corpus_of
from streamload_tools.extraction.cache import cached, digest, front_end_digest

SHORTEST_FRAMES = 40
LONGEST_FRAMES = WINDOW_FRAMES * 4 // 3  # a little over a window leaves room for random crops
SMALL_CORPUS_SHARE = 0.2  # of the labelled clips
SMALL_CORPUS_REPEATS, ORDINARY_REPEATS = 3, 2  # in an epoch


class Clip(NamedTuple):
    samples: Floats
    label: str | None
    speaker: str


def speech_clips(
    samples: Sequence[Floats], labels: Sequence[str | None], speakers: Sequence[str]
) -> list[Clip]:
    """Pieces of about a window at most. A recording without speech gives none."""
    recordings = track(zip(samples, labels, speakers, strict=True), "Finding speech", len(samples))
    return [
        Clip(whole[start * STEP_SAMPLES : samples_for(stop)], label, speaker)
        for whole, label, speaker in recordings
        for start, stop in pieces(_stretches(whole))
    ]


def epoch_rows(clips: Sequence[Clip]) -> list[int]:
    """Every clip, and those of small corpora again, lest one language and studio decide all."""
    sizes = Counter(corpus_of(clip.speaker) for clip in clips if clip.label is not None)

    def repeats(clip: Clip) -> int:
        if clip.label is None:
            return ORDINARY_REPEATS
        is_small = sizes[corpus_of(clip.speaker)] < SMALL_CORPUS_SHARE * sizes.total()
        return SMALL_CORPUS_REPEATS if is_small else 1

    return [row for row, clip in enumerate(clips) for _ in range(repeats(clip))]


def pieces(spans: Sequence[Span]) -> list[tuple[int, int]]:
    """Join stretches while they fit one piece, and cut a longer one into equal parts."""
    joined: list[tuple[int, int]] = []
    for start, stop in spans:
        if joined and stop - joined[-1][0] <= LONGEST_FRAMES:
            start = joined.pop()[0]
        joined.append((start, stop))
    cut: list[tuple[int, int]] = []
    for start, stop in joined:
        count = -(-(stop - start) // LONGEST_FRAMES)
        size = (stop - start) // count
        if size >= SHORTEST_FRAMES:
            cut += [(start + part * size, start + (part + 1) * size) for part in range(count)]
    return cut


def _stretches(samples: Floats) -> list[Span]:
    key = digest("speech", samples, front_end_digest())
    speech = cached(paths.cache_dir(), key, lambda: analyse(samples)["speech"])
    gate = Gate()
    return gate.push(speech) + gate.flush()
