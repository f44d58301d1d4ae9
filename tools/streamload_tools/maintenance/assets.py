"""Rebuild the front end's files from their makers: `python -m streamload_tools.maintenance.assets`.

Needs `pip install --no-deps silero-vad==6.3`; only its files are read.
"""

from importlib.metadata import distribution

import librosa
import numpy as np

from streamload.frontend.frames import BANDS, FRAME_SAMPLES, RATE_HZ
from streamload.frontend.spectrum import MEL_FILTERS_FILE
from streamload.frontend.speech import SILERO_FILE


def main() -> None:
    filters = librosa.filters.mel(sr=RATE_HZ, n_fft=FRAME_SAMPLES, n_mels=BANDS)
    np.save(MEL_FILTERS_FILE, np.ascontiguousarray(filters.T))
    silero = {file.name: file for file in distribution("silero-vad").files or ()}
    SILERO_FILE.write_bytes(silero["silero_vad_16k_sequence.onnx"].read_binary())
    SILERO_FILE.with_suffix(".LICENSE").write_bytes(silero["LICENSE"].read_binary())


if __name__ == "__main__":
    main()
