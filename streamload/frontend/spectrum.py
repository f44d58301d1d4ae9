"""Log-mel bands and their full DCT. The first 13 coefficients are the classic MFCCs."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.blocks import blocks
from streamload.frontend.frames import BANDS, FRAME_SAMPLES, STEP_SAMPLES, Floats

POWER_FLOOR = 1e-10  # fixed, so that no frame depends on the rest of the clip
MEL_FILTERS_FILE = Path(__file__).parents[1] / "assets" / "mel_filters.npy"
MEL_FILTERS: Floats = np.load(MEL_FILTERS_FILE)  # (201 bins, 80 bands)


def _dct() -> NDArray[np.float64]:
    basis = np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(BANDS)) * np.pi / BANDS)
    return basis / np.linalg.norm(basis, axis=0)


def _bank(filters: Floats) -> tuple[slice, NDArray[np.float64]]:
    """Neighbouring filters, without the many bins at which all of them are zero."""
    used = np.flatnonzero(filters.any(axis=1))
    bins = slice(used[0], used[-1] + 1)
    return bins, filters[bins].astype(np.float64)


# Double precision inside: a matrix product rounds differently for each batch size, and the
# final rounding to single precision hides that.
_HANN = np.hanning(FRAME_SAMPLES + 1)[:-1]
_BANKS = [_bank(filters) for filters in np.hsplit(MEL_FILTERS, [48, 64])]
_DCT = _dct()
DCT: Floats = _DCT.astype(np.float32)
"""Orthonormal: `mfcc = log_mel @ DCT` and `log_mel = mfcc @ DCT.T`."""


def _bands_db(framed: Floats) -> NDArray[np.float64]:
    spectrum = np.fft.rfft(framed * _HANN)
    power = spectrum.real**2 + spectrum.imag**2
    bands = np.concatenate([power[:, bins] @ filters for bins, filters in _BANKS], axis=1)
    return 10 * np.log10(np.maximum(bands, POWER_FLOOR))


def mfcc(framed: Floats) -> Floats:
    """(frames, 400) samples to (frames, 80) coefficients."""
    return (_bands_db(framed) @ _DCT).astype(np.float32)


def log_mel(samples: Floats) -> Floats:
    """A whole clip's bands in dB: (frames, 80)."""
    return _bands_db(blocks(samples, FRAME_SAMPLES, STEP_SAMPLES)).astype(np.float32)
