"""Pitch by generalised autocorrelation. A frame depends on its own samples and the frame before."""

import numpy as np

from streamload.frontend.frames import RATE_HZ, Floats

PITCH_SAMPLES = 640  # 40 ms: well over two periods of the lowest voice
LOWEST_HZ, HIGHEST_HZ = 65, 600
ROLL_OFF_HZ = 500  # low harmonics count most: higher ones ring at a formant's period
OCTAVE_COST = 0.03  # every multiple of a period is also a peak, so favour the shortest

# A frame is voiced if it is clearly periodic, or faintly so at the previous frame's period.
CLEAR, FAINT = 0.5, 0.26
LARGEST_STEP = 0.15

# Half the rate keeps the harmonics that carry pitch, at under half the cost.
_RATE_HZ, _SAMPLES, _FFT = RATE_HZ // 2, PITCH_SAMPLES // 2, 480
_SHORTEST, _LONGEST = _RATE_HZ // HIGHEST_HZ, _RATE_HZ // LOWEST_HZ
_HANN = np.hanning(_SAMPLES + 2)[1:-1].astype(np.float32)
_ROLL_OFF = (1 / np.hypot(1, np.fft.rfftfreq(_FFT, 1 / _RATE_HZ) / ROLL_OFF_HZ)).astype(np.float32)
_COST = (OCTAVE_COST * np.log2(np.arange(_SHORTEST, _LONGEST + 1))).astype(np.float32)


def _correlation(spectrum: Floats) -> Floats:
    """Normalised, from one lag before the shortest period to one after the longest."""
    lags = np.fft.irfft(spectrum.astype(np.complex64), _FFT).astype(np.float32, copy=False)
    return lags[..., _SHORTEST - 1 : _LONGEST + 2] / (lags[..., :1] + np.float32(1e-20))


_HANN_LAGS = _correlation(np.abs(np.fft.rfft(_HANN, _FFT)) ** 2)


def _best_periods(framed: Floats) -> tuple[Floats, Floats]:
    """Each frame's likeliest period in samples at half rate, and its periodicity."""
    halved = framed[:, ::2] + framed[:, 1::2]
    halved -= halved.mean(axis=1, keepdims=True)
    padded = np.zeros((len(framed), _FFT), np.float32)  # numpy's own padding loses its SIMD
    np.multiply(halved, _HANN, out=padded[:, :_SAMPLES])
    # Magnitudes, not powers: one harmonic that a room has boosted cannot outvote the others.
    magnitudes = np.abs(np.fft.rfft(padded, norm="ortho"))  # unscaled, it runs in double precision
    lags = _correlation(magnitudes * _ROLL_OFF) / _HANN_LAGS
    before, at, after = lags[:, :-2], lags[:, 1:-1], lags[:, 2:]
    is_peak = (at > before) & (at >= after)
    best = np.where(is_peak, at - _COST, np.float32(-np.inf)).argmax(axis=1)

    chosen = np.arange(len(best)), best
    left, top, right = before[chosen], at[chosen], after[chosen]
    shift = 0.5 * (left - right) / np.minimum(left - 2 * top + right, np.float32(-1e-9))
    periods = (best + _SHORTEST).astype(np.float32) + shift.clip(-0.5, 0.5)
    return periods, top.clip(0, 1) * is_peak[chosen]


class PitchTracker:
    """One stream's pitch, the same for any chunking and any gain."""

    def __init__(self) -> None:
        self._periods = np.zeros(1, np.float32)  # ends with the newest frame's

    def push(self, framed: Floats) -> tuple[Floats, Floats]:
        """(frames, 640) samples to pitch in Hz (0 where unvoiced) and periodicity from 0 to 1."""
        periods, voicing = _best_periods(framed)
        self._periods = np.concatenate((self._periods[-1:], periods))
        is_steady = np.abs(periods - self._periods[:-1]) < LARGEST_STEP * periods
        is_voiced = (voicing >= CLEAR) | (is_steady & (voicing >= FAINT))
        return _RATE_HZ / periods * is_voiced, voicing
