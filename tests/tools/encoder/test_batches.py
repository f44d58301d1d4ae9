import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.analyser import samples_for
from streamload.pipeline.gate import Span
from streamload_tools.encoder.batches import batch_count, batches
from streamload_tools.encoder.segments import (
    LONGEST_FRAMES,
    SHORTEST_FRAMES,
    Clip,
    epoch_rows,
    pieces,
    speech_clips,
)

LENGTHS = st.lists(st.integers(SHORTEST_FRAMES, LONGEST_FRAMES), min_size=1, max_size=40)


@given(LENGTHS, st.integers(0, 99))
def test_an_epoch_hears_each_clip_once_and_within_a_window(lengths, seed):
    rng = np.random.default_rng(seed)
    clips = [rng.standard_normal(samples_for(frames), np.float32) for frames in lengths]
    epoch = list(batches(clips, [], rng))
    assert len(epoch) == batch_count(len(clips))
    assert sorted(row for batch in epoch for row in batch.rows.tolist()) == list(range(len(clips)))
    for rows, mels in epoch:
        assert len(mels) == len(rows)
        assert SHORTEST_FRAMES * 3 // 4 <= mels.shape[1] <= WINDOW_FRAMES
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


def test_only_a_small_labelled_corpus_is_heard_twice():
    kinds = [("a", "big/1")] * 9 + [("a", "small/1"), (None, "read/1")]
    assert epoch_rows([Clip(np.zeros(1), *kind) for kind in kinds]) == [*range(11), 9]
