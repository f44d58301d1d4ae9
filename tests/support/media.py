"""Audio files for tests, written by programs other than the one under test."""

import shutil
import subprocess
import wave

import numpy as np
import pytest


def write_wav(path, samples, rate_hz=16_000):
    """Floats of (samples,) or (samples, channels) as 16 bits."""
    samples = np.asarray(samples, float)
    with path.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((samples.shape[1] if samples.ndim == 2 else 1, 2, rate_hz, 0, "NONE", ""))
        wav.writeframes(np.round(samples * 32767).astype("<i2").tobytes())
    return path


def ffmpeg(*arguments, **options):
    if not shutil.which("ffmpeg"):
        pytest.skip("makes its files with ffmpeg: install it")
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def error_db(heard, truth):
    """How far below `truth` its difference from `heard` lies."""
    size = min(len(heard), len(truth))
    error = np.square(heard[:size] - truth[:size], dtype=float).sum()
    return 10 * np.log10(error / np.square(truth, dtype=float).sum() + 1e-20)
