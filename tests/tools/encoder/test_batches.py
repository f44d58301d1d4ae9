import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.analyser import samples_for
from streamload.frontend.spectrum import log_mel
from streamload.models.encoder import PIECE_FRAMES
from streamload.pipeline.gate import Span
from streamload_tools.encoder.batches import batch_count, batches
from streamload_tools.encoder.colouring import Colours
from streamload_tools.encoder.segments import (
    LONGEST_FRAMES,
    SHORTEST_FRAMES,
    Clip,
    epoch_rows,
    pieces,
    speech_clips,
)
from streamload_tools.extraction.augment import Acoustics

LENGTHS = st.lists(st.integers(SHORTEST_FRAMES, LONGEST_FRAMES), min_size=1, max_size=40)


@given(LENGTHS, st.integers(0, 99))
def test_an_epoch_hears_each_clip_once_and_within_a_window(lengths, seed):
    rng = np.random.default_rng(seed)
    clips = [
        Clip(rng.standard_normal(samples_for(n), np.float32), "a", f"made/{n % 2}") for n in lengths
    ]
    epoch = list(batches(clips, Acoustics(), Colours(clips), rng))
    assert len(epoch) == batch_count(len(clips))
    assert sorted(row for batch in epoch for row in batch.rows.tolist()) == list(range(len(clips)))
    for rows, mels in epoch:
        assert len(mels) == len(rows)
        assert SHORTEST_FRAMES * 3 // 4 <= mels.shape[1] * mels.shape[2] <= WINDOW_FRAMES
        assert mels.shape[2] < 1.5 * PIECE_FRAMES
        assert mels.isfinite().all()


def test_near_stretches_join_long_ones_split_and_scraps_go():
    spans = [Span(0, 100), Span(160, 250), Span(500, 1400), Span(2000, 2030)]
    assert pieces(spans) == [(0, 250), (500, 800), (800, 1100), (1100, 1400)]


def test_only_speech_is_kept(speech):
    silence = np.zeros(48_000, np.float32)
    padded = np.concatenate([silence, speech[:32_000], silence])
    clips = speech_clips([silence, padded], ["a", "b"], ["x", "y"])
    assert {(clip.label, clip.speaker) for clip in clips} == {("b", "y")}
    assert 16_000 < sum(len(clip.samples) for clip in clips) < 40_000


def test_small_corpora_and_ordinary_speech_are_repeated():
    kinds = [("a", "big/1")] * 9 + [("a", "small/1"), (None, "read/1")]
    rows = epoch_rows([Clip(np.zeros(1), *kind) for kind in kinds])
    assert np.bincount(rows).tolist() == [1] * 9 + [3, 2]


def test_a_recoloured_clip_takes_the_other_speakers_spectrum(speech):
    bright, dull = speech[:48_000], np.convolve(speech[:48_000], np.ones(4, np.float32), "same")
    colours = Colours([Clip(bright, None, "a/1"), Clip(dull, None, "b/1")])

    def tilt_db(bands):
        loud = bands[bands.max(axis=1) > np.median(bands.max(axis=1))]
        return loud[:, 60:].mean() - loud[:, :20].mean()

    rng, ends = np.random.default_rng(0), [tilt_db(log_mel(x)) for x in (dull, bright)]
    swapped = [tilt_db(colours.swap(log_mel(bright), "a/1", rng)) for _ in range(10)]
    assert ends[1] - ends[0] > 10
    assert min(swapped) < np.mean(ends)
    assert max(swapped) == pytest.approx(ends[1], abs=2)
