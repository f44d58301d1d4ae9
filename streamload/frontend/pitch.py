"""Pitch by window-corrected autocorrelation (Boersma, 1993), each frame on its own."""

import numpy as np

from streamload.frontend.frames import RATE_HZ, Floats

PITCH_SAMPLES = 640  # 40 ms: well over two periods of the lowest voice
LOWEST_HZ, HIGHEST_HZ = 65, 600
VOICED = 0.55  # the periodicity from which a frame has a pitch
OCTAVE_COST = 0.06  # every multiple of a period is also a peak, so favour the shortest

# Half the rate keeps the harmonics that carry pitch, at under half the cost.
_RATE_HZ, _SAMPLES, _FFT = RATE_HZ // 2, PITCH_SAMPLES // 2, 480
_SHORTEST, _LONGEST = _RATE_HZ // HIGHEST_HZ, _RATE_HZ // LOWEST_HZ
_HANN = np.hanning(_SAMPLES + 2)[1:-1].astype(np.float32)
_COST = (OCTAVE_COST * np.log2(np.arange(_SHORTEST, _LONGEST + 1))).astype(np.float32)


def _autocorrelation(rows: Floats) -> Floats:
    """Normalised, from one lag before the shortest period to one after the longest."""
    spectrum = np.fft.rfft(rows, _FFT)
    lags = np.fft.irfft(spectrum * spectrum.conj(), _FFT)
    return lags[..., _SHORTEST - 1 : _LONGEST + 2] / (lags[..., :1] + np.float32(1e-20))


_HANN_LAGS = _autocorrelation(_HANN)


def pitch(framed: Floats) -> tuple[Floats, Floats]:
    """(frames, 640) samples to pitch in Hz (0 where unvoiced) and periodicity from 0 to 1."""
    halved = framed[:, ::2] + framed[:, 1::2]
    halved -= halved.mean(axis=1, keepdims=True)
    lags = _autocorrelation(halved * _HANN) / _HANN_LAGS
    before, at, after = lags[:, :-2], lags[:, 1:-1], lags[:, 2:]
    is_peak = (at > before) & (at >= after)
    best = np.where(is_peak, at - _COST, np.float32(-np.inf)).argmax(axis=1)

    chosen = np.arange(len(best)), best
    left, top, right = before[chosen], at[chosen], after[chosen]
    shift = 0.5 * (left - right) / np.minimum(left - 2 * top + right, np.float32(-1e-9))
    voicing = np.clip(top, 0, 1) * is_peak[chosen]
    period = best + _SHORTEST + np.clip(shift, -0.5, 0.5)
    return np.where(voicing >= VOICED, _RATE_HZ / period, 0).astype(np.float32), voicing
