import numpy as np
import pytest

from streamload.audio.files import read
from streamload.corpora import load
from streamload.frontend.analyser import analyse
from streamload_tools.extraction.duplicates import same_sounds
from support.media import ffmpeg, write_wav


def pairs_among(sounds):
    frames = [analyse(sound) for sound in sounds]
    return {frozenset(pair) for pair in same_sounds(frames.__getitem__, len(frames))}


@pytest.mark.parametrize("suffix", ["m4a", "aac", "mp3", "opus"])
def test_a_short_clip_is_known_in_another_format_and_at_another_gain(speech, tmp_path, suffix):
    clip, other = speech[16_000:40_100], speech[48_000:72_100]
    ffmpeg("-i", write_wav(tmp_path / "clip.wav", clip / 3), tmp_path / f"copy.{suffix}")
    assert pairs_among([clip, other, read(tmp_path / f"copy.{suffix}")]) == {frozenset((0, 2))}


def test_silence_is_nobodys_twin():
    assert not pairs_among([np.zeros(8000, np.float32), np.zeros(8200, np.float32)])


def test_an_actors_takes_of_one_line_are_not_twins(corpora):
    rows = load([corpora / "bangla"], label="emotion", where=["speaker=03,14,25"]).rows
    assert len(rows) > 100
    assert not pairs_among(read(row.path) for row in rows)
