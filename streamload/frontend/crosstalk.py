"""A person on each channel: each one's frames, without the speech that leaks in from the others.

A leak is a weaker copy, so its channel is the weaker in nearly every band. When two people talk at
once, each is the stronger in the bands that carry most of their own power, and both are kept.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.analyser import Analyser
from streamload.frontend.frames import BANDS, OTHERS_SPEECH, Floats, Frames
from streamload.frontend.spectrum import DCT
from streamload.steps import Steps, finish, together

Doubles = NDArray[np.float64]

WIDE_BANDS = 16  # wide enough to even out a room's resonances
FALL_DB = 0.5  # a peak is held, and falls by this each frame: more slowly than a room's echo
RISE_DB = 1 / 16  # and the noise floor rises by this
ABOVE_NOISE = 10  # times the floor's power: only more than this is evidence
MARGIN_DB = 3  # a channel that is weaker by less is no leak
OWN_SHARE = 0.4  # of its power, that a channel must have where no other is stronger
SPEECH_AT = 0.3  # the probability from which a channel's sound can count against another's
SPEECH_FALL = 1 / 64  # which is held too, as the detector lets go of a leak later
TRACE_SHARE = 0.1  # of its power, where it is the strongest: more than a leak alone would give it
TRACE_FALL = 1 / 32  # so that such a trace of its own voice holds for 32 frames

BALANCE_FRAMES = 50  # how often the channels' gains are compared
RANGE_DB = 60
CLEAR_DB = 20  # above its noise floor, for a channel's level to be measured
LEAST_FRAMES = 50  # of each person, to know the gains
APART_DB = 12  # the least between the two people's differences in level
SEPARATION = 0.9  # the share of the variance that lies between them, and not within each


class ChannelAnalyser:
    """The front end of several channels. It looks only at the past, the same for any chunking."""

    def __init__(self, channels: int) -> None:
        self._analysers = [Analyser() for _ in range(channels)]
        self._crosstalk = Crosstalk(channels) if channels > 1 else None

    def push(self, samples: Floats) -> list[Frames]:
        """Take (samples, channels) at 16 kHz. Every channel gives the same number of frames."""
        return finish(self.pushing(samples))

    def pushing(self, samples: Floats) -> Steps[list[Frames]]:
        columns = samples.reshape(len(samples), len(self._analysers)).T
        frames = yield from together(list(map(Analyser.pushing, self._analysers, columns)))
        return self._crosstalk.push(frames) if self._crosstalk else frames


def analyse_channels(chunks: Iterable[Floats]) -> Iterator[list[Frames]]:
    """Each channel's frames of a recording of any length, a chunk at a time."""
    analyser = None
    for samples in chunks:
        analyser = analyser or ChannelAnalyser(samples.shape[1])
        yield analyser.push(samples)


class Crosstalk:
    """A frame that holds little but another channel's speech loses its speech and its pitch.

    It is the other's turn only if it has no trace of the channel's own voice, because the quieter
    of two who talk at once loses frames too.
    """

    def __init__(self, channels: int) -> None:
        self._peaks, self._speech = _PeakHold(FALL_DB), _PeakHold(SPEECH_FALL)
        self._troughs, self._traces = _PeakHold(RISE_DB), _PeakHold(TRACE_FALL)
        self._balance = _Balance(channels)
        self._frames_done = 0

    def push(self, channels: list[Frames]) -> list[Frames]:
        frames = np.stack(channels)
        first = BALANCE_FRAMES - self._frames_done % BALANCE_FRAMES
        for part in np.split(frames, range(first, frames.shape[1], BALANCE_FRAMES), axis=1):
            if part.size:
                is_leak, may_talk = self._leaks(part)
                part["speech"][is_leak] = part["pitch_hz"][is_leak] = part["voicing"][is_leak] = 0
                has_speech = part["speech"] >= SPEECH_AT
                part["speech"][has_speech.any(axis=0) & ~has_speech & ~may_talk] = OTHERS_SPEECH
        return list(frames)

    def _leaks(self, frames: Frames) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which frames are leaks, and in which the channel's own person may be talking.

        Both are (channels, frames), which never cross a multiple of BALANCE_FRAMES.
        """
        narrow = _power(frames["mfcc"].astype(np.float64) @ DCT.T)
        bands_db = _db(narrow.reshape(*frames.shape, WIDE_BANDS, BANDS // WIDE_BANDS).sum(axis=3))
        peaks_db, floor_db = self._peaks.push(bands_db), -self._troughs.push(-bands_db)
        is_speech = self._speech.push(frames["speech"][..., None]) >= SPEECH_AT
        evidence = np.maximum(_power(peaks_db) - ABOVE_NOISE * _power(floor_db), 0)
        speech_db = np.where(is_speech, peaks_db, -np.inf)

        is_leak, has_trace = np.empty((2, *frames.shape), bool)
        for channel, gains_db in enumerate(self._balance.gains_db):
            others_db = np.delete(speech_db + gains_db[:, None, None], channel, axis=0).max(axis=0)
            is_weaker = peaks_db[channel] < others_db - MARGIN_DB
            total = evidence[channel].sum(axis=1)
            own = (evidence[channel] * ~is_weaker).sum(axis=1)
            is_leak[channel] = (own <= OWN_SHARE * total) & is_weaker.any(axis=1)
            strongest = (evidence[channel] * (peaks_db[channel] > others_db)).sum(axis=1)
            has_trace[channel] = strongest > TRACE_SHARE * total
        is_heard = frames["speech"] >= SPEECH_AT
        traces = self._traces.push((has_trace & is_heard).astype(np.float64)[..., None])

        level_db, noise_db = (_db(_power(each).sum(axis=2)) for each in (peaks_db, floor_db))
        self._balance.count(level_db, is_speech[..., 0] & (level_db > noise_db + CLEAR_DB))
        self._frames_done += frames.shape[1]
        if self._frames_done % BALANCE_FRAMES == 0:
            self._balance.update()
        return is_leak, is_heard & (traces[..., 0] > 0)


class _PeakHold:
    """The highest value so far, less `fall` for each frame since. Shapes: (channels, frames, n)."""

    def __init__(self, fall: float) -> None:
        self._fall, self._frames_done = fall, 0
        self._highest: Doubles | float = -np.inf

    def push(self, values: Doubles | Floats) -> Doubles:
        ramp = self._fall * (self._frames_done + np.arange(values.shape[1]))[:, None]
        highest = np.maximum(np.maximum.accumulate(values + ramp, axis=1), self._highest)
        self._highest, self._frames_done = highest[:, -1:], self._frames_done + values.shape[1]
        return highest - ramp


class _Balance:
    """Learns how much higher one channel's gain is than another's, once both people have spoken.

    The difference in level has one value while the first speaks and another while the second does,
    however loudly. The gains differ by the midpoint. Until two values stand out, they are equal.
    """

    def __init__(self, channels: int) -> None:
        self.gains_db = np.zeros((channels, channels))  # of the row's channel over the column's
        self._steps_db = np.arange(-RANGE_DB, RANGE_DB + 1)
        pairs = combinations(range(channels), 2)
        self._counts = {pair: np.zeros(len(self._steps_db)) for pair in pairs}

    def count(self, level_db: Doubles, is_clear: NDArray[np.bool_]) -> None:
        for (first, second), counts in self._counts.items():
            difference_db = (level_db[first] - level_db[second])[is_clear[first] & is_clear[second]]
            steps = np.rint(difference_db).clip(-RANGE_DB, RANGE_DB).astype(int) + RANGE_DB
            counts += np.bincount(steps, minlength=len(counts))

    def update(self) -> None:
        for (first, second), counts in self._counts.items():
            if (midpoint_db := self._midpoint(counts)) is not None:
                self.gains_db[first, second] = midpoint_db
                self.gains_db[second, first] = -midpoint_db

    def _midpoint(self, counts: Doubles) -> float | None:
        """Split the differences in two by Otsu's method, if they do form two groups."""
        below, sums = counts.cumsum(), (counts * self._steps_db).cumsum()
        total, above = below[-1], below[-1] - below
        if not (is_split := np.minimum(below, above) >= LEAST_FRAMES).any():
            return None
        below, above = below[is_split], above[is_split]
        low_db, high_db = sums[is_split] / below, (sums[-1] - sums[is_split]) / above
        between = below * above * (high_db - low_db) ** 2 / total
        spread = counts @ (self._steps_db - sums[-1] / total) ** 2
        best = between.argmax()
        if high_db[best] - low_db[best] < APART_DB or between[best] < SEPARATION * spread:
            return None
        return float(low_db[best] + high_db[best]) / 2


def _power(db: Doubles) -> Doubles:
    return np.exp(db * (np.log(10) / 10))


def _db(power: Doubles) -> Doubles:
    return 10 * np.log10(power)
