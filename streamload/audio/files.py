"""Audio and video files, decoded by PyAV."""

from pathlib import Path

import av
import numpy as np
import soxr

from streamload.frontend.frames import RATE_HZ, Floats


def read(path: Path) -> Floats:
    """A whole file as mono samples at 16 kHz."""
    with Path(path).open("rb") as file, av.open(file) as container:
        planar = av.AudioResampler("fltp")
        frames = [out for frame in container.decode(audio=0) for out in planar.resample(frame)]
    samples = np.concatenate([frame.to_ndarray() for frame in frames], axis=1).mean(axis=0)
    return soxr.resample(samples, frames[0].sample_rate, RATE_HZ)
