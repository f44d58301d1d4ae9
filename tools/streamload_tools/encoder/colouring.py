"""Giving one speaker's clip the long-term spectrum and noise floor of another's recordings.

These two tell a corpus, and so its labels, more surely than anything that is said.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.analyser import samples_for
from streamload.frontend.frames import Floats
from streamload.frontend.spectrum import log_mel
from streamload.models.encoder import RANGE_DB
from streamload_tools.encoder.holdout import corpus_of
from streamload_tools.encoder.segments import Clip

CLIPS_A_SPEAKER = 24
FLOOR_PERCENTILE = 10
NEPERS_A_DB = np.float32(np.log(10) / 10)  # of power


class Colour(NamedTuple):
    """Each is (bands,), in dB from a clip's peak."""

    spectrum: Floats
    floor: Floats


class Colours:
    def __init__(self, clips: Sequence[Clip]) -> None:
        spoken = defaultdict(list)
        for clip in clips:
            spoken[clip.speaker].append(clip.samples)
        self._of = {speaker: _colour(own) for speaker, own in spoken.items()}
        corpora = defaultdict(list)
        for speaker in sorted(spoken):
            corpora[corpus_of(speaker)].append(self._of[speaker])
        self._by_corpus = list(corpora.values())
        white = np.random.default_rng(0).standard_normal(samples_for(6 * WINDOW_FRAMES), np.float32)
        self._hiss = log_mel(white)
        self._hiss -= np.percentile(self._hiss, FLOOR_PERCENTILE, axis=0)

    def swap(self, bands: Floats, speaker: str, rng: np.random.Generator) -> Floats:
        """Recolour `speaker`'s log-mel bands. Each corpus lends its colours equally often."""
        corpus = self._by_corpus[rng.integers(len(self._by_corpus))]
        other = corpus[rng.integers(len(corpus))]
        bands = bands + (other.spectrum - self._of[speaker].spectrum)
        start = rng.integers(len(self._hiss) - len(bands))
        floor = self._hiss[start : start + len(bands)] + other.floor + bands.max()
        return np.logaddexp(bands * NEPERS_A_DB, floor * NEPERS_A_DB) / NEPERS_A_DB


def _colour(clips: Sequence[Floats]) -> Colour:
    colours = []
    for samples in clips[:: max(1, len(clips) // CLIPS_A_SPEAKER)]:
        bands = log_mel(samples)
        bands = np.maximum(bands - bands.max(), -RANGE_DB)
        peaks = bands.max(axis=1)
        spectrum = bands[peaks >= np.median(peaks)].mean(axis=0)
        colours.append((spectrum, np.percentile(bands, FLOOR_PERCENTILE, axis=0)))
    means: Floats = np.array(colours, np.float32).mean(axis=0)
    return Colour(*means)
