"""Samples in, frames out, the same for any chunking."""

from collections.abc import Iterable, Iterator

import numpy as np

from streamload.frontend.blocks import Blocker
from streamload.frontend.frames import (
    FRAME,
    FRAME_SAMPLES,
    RATE_HZ,
    STEP_SAMPLES,
    Floats,
    Frames,
    no_frames,
)
from streamload.frontend.offset import OffsetRemover
from streamload.frontend.pitch import PITCH_SAMPLES, PitchTracker
from streamload.frontend.spectrum import POWER_FLOOR, mfcc
from streamload.frontend.speech import CHUNK_SAMPLES, SpeechDetector
from streamload.steps import Steps, finish

BATCH_SAMPLES = 3 * RATE_HZ  # more at once would leave the processor's cache
MAX_SAMPLE = 1e5  # allows floats scaled like 16-bit integers, and keeps powers finite


def samples_for(frames: int) -> int:
    """How many samples a stream needs to complete its first `frames` frames."""
    return (frames - 1) * STEP_SAMPLES + FRAME_SAMPLES


def without_bad(samples: Floats) -> tuple[Floats, int]:
    """With NaN and absurdly large samples as silence, and how many they were."""
    usable = np.abs(samples) <= MAX_SAMPLE
    bad = usable.size - int(np.count_nonzero(usable))
    return np.where(usable, samples, np.float32(0)) if bad else samples, bad


class Analyser:
    """One stream's front end. A frame comes out as soon as its last sample has gone in."""

    def __init__(self) -> None:
        self._offset = OffsetRemover()
        # Pitch needs a longer block than the spectrum; both end on the same sample.
        self._blocks = Blocker(PITCH_SAMPLES, STEP_SAMPLES, lead=PITCH_SAMPLES - FRAME_SAMPLES)
        self._pitch = PitchTracker()
        self._detector = SpeechDetector()
        self._speech = np.zeros(1, np.float32)  # ends with the newest chunk's probability
        self._chunks_done = 0
        self._frames_done = 0

    def push(self, samples: Floats) -> Frames:
        """Take mono samples at 16 kHz. One that is not finite counts as silence."""
        return finish(self.pushing(samples))

    def pushing(self, samples: Floats) -> Steps[Frames]:
        """`push`, for a caller that has other streams to push at the same time."""
        parts = []
        for start in range(0, len(samples), BATCH_SAMPLES):
            parts.append((yield from self._analyse(samples[start : start + BATCH_SAMPLES])))
        return parts[0] if len(parts) == 1 else np.concatenate([no_frames(), *parts])

    def _analyse(self, samples: Floats) -> Steps[Frames]:
        samples = self._offset.push(without_bad(samples)[0])
        long = self._blocks.push(samples)
        short = long[:, -FRAME_SAMPLES:]
        frames = np.empty(len(long), FRAME)
        frames["level_db"] = 10 * np.log10(np.square(short).mean(axis=1) + POWER_FLOOR)
        yield
        frames["mfcc"] = mfcc(short)
        yield
        frames["pitch_hz"], frames["voicing"] = self._pitch.push(long)
        yield
        frames["speech"] = self._speech_for(samples, len(frames))
        self._frames_done += len(frames)
        return frames

    def _speech_for(self, samples: Floats, count: int) -> Floats:
        """Each frame takes the newest chunk that ended within or before it, and never waits."""
        known = np.concatenate((self._speech[-1:], self._detector.push(samples)))
        ends = samples_for(self._frames_done + 1) + STEP_SAMPLES * np.arange(count)
        chosen = known[ends // CHUNK_SAMPLES - self._chunks_done]
        self._speech = known
        self._chunks_done += len(known) - 1
        return chosen


def analyse(samples: Floats) -> Frames:
    """All frames of a whole clip."""
    return Analyser().push(samples)


def analyse_chunks(chunks: Iterable[Floats]) -> Iterator[Frames]:
    """The frames of a recording of any length, a chunk at a time."""
    return map(Analyser().push, chunks)
