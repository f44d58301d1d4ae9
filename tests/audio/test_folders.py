import os
import pickle

import numpy as np

from streamload.audio.folders import recordings_in
from support.media import ffmpeg, write_wav


def test_recordings_are_found_whatever_their_suffix_and_nothing_else_is(speech, tmp_path):
    source = write_wav(tmp_path / "no suffix", speech[:16_000])
    ffmpeg("-i", source, tmp_path / "a.ts", tmp_path / "b.voc", "-f", "mp3", tmp_path / "c.2024")
    (tmp_path / "damaged.wav").write_text("reported when it is read")
    recordings = sorted(tmp_path.iterdir())

    ffmpeg("-f", "lavfi", "-i", "color=size=32x32", "-frames", 1, tmp_path / "photo.bmp")
    for name in ("README", "script.ts", "labels.csv", "a.TextGrid", "notes.rtf"):
        (tmp_path / name).write_text("file,speaker\n" * 100)
    rng = np.random.default_rng(0)
    for number in range(10):
        (tmp_path / f"{number}.pkl").write_bytes(pickle.dumps(rng.normal(size=5000).astype("f")))
        (tmp_path / f"{number}.raw").write_bytes((speech * 3000 * number).astype("<i2").tobytes())
    (tmp_path / ".hidden.wav").write_bytes(source.read_bytes())
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    assert recordings_in(tmp_path) == recordings
