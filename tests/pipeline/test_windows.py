from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.features.prosody import measure
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import FRAME, RATE_HZ
from streamload.pipeline.file_windows import FileCutter, file_windows
from streamload.pipeline.gate import Span, stretches
from streamload.pipeline.live_windows import Ended, LiveCutter, live_windows
from streamload.pipeline.long_windows import LONGEST_PAUSE_FRAMES, REACH, longest_span
from support.chunking import chunked, cuts


def talk(*lengths):
    """Frames of silence and speech in turn, each numbered in its `level_db`."""
    frames = np.zeros(sum(lengths), FRAME)
    frames["speech"] = np.repeat(np.arange(len(lengths)) % 2, lengths)
    frames["level_db"] = np.arange(len(frames))
    return frames


def spans(windows):
    return [(window.start, window.stop) for window in windows]


def covered(window):
    """The numbers of the frames from its first part to its last, but for the breaks."""
    frames = np.arange(window.start, window.stop)
    for before, after in pairwise(window.parts):
        if after.start - before.stop > LONGEST_PAUSE_FRAMES:
            frames = frames[(frames < before.stop) | (frames >= after.start)]
    return frames


talks = st.lists(st.integers(1, 80) | st.integers(1, 3500), min_size=2, max_size=8)
lengths = st.sampled_from([300, 1200, 3000])


def test_a_short_pause_stays_in_the_stretch_and_a_long_one_ends_it():
    assert stretches(talk(100, 80, 49, 71, 50, 60, 90)) == [Span(80, 310), Span(330, 420)]


def test_a_click_opens_no_stretch():
    assert stretches(talk(100, 9, 100)) == []


def test_live_windows_start_a_second_in_and_grow_to_three():
    expected = [(80, 200), (80, 250), (80, 300), (80, 350), (100, 400), (150, 450)]
    assert spans(live_windows(talk(100, 340, 200))) == expected


def test_a_word_too_short_for_a_hop_still_gets_a_window():
    assert spans(live_windows(talk(130, 40, 200))) == [(110, 180)]


def test_an_utterance_is_cut_at_30_s():
    cutter = LiveCutter()
    ended = [event.span for event in cutter.push(talk(20, 7000, 100)) if isinstance(event, Ended)]
    assert ended == [Span(0, 3000), Span(3000, 6000), Span(6000, 7030)]


def test_a_long_window_pools_the_short_ones_and_spans_their_pauses():
    last = live_windows(talk(100, 400, 200, 400, 100), 1200)[-1]
    assert (last.start, last.stop) == (80, 1100)
    assert all(part.size <= 300 for part in last.parts)
    assert (last.frames["speech"] == 0).sum() == 220


def test_silence_does_not_fill_a_long_window():
    frames = talk(100, 120, 500, 120, 300, 120, 100)
    assert file_windows(frames, 1200) == live_windows(frames, 1200) == []


def test_a_long_window_reaches_further_only_for_the_speech_that_it_lacks():
    sentences = talk(*[280, 220] * 6)
    assert spans(file_windows(sentences, 1200)) == [(260, 1510), (1760, 3000)]
    assert live_windows(sentences, 1200)[-1].stop == 3000
    for cut in (file_windows, live_windows):
        assert max(window.size for window in cut(talk(20, 4000), 1200)) == 1200


def test_sparse_phrases_fill_a_long_window_and_their_breaks_are_no_pauses(speech):
    phrase, silence = speech[RATE_HZ : 4 * RATE_HZ], np.zeros(12 * RATE_HZ, np.float32)
    frames = analyse(np.tile(np.r_[phrase, silence], 4))
    alone = measure(frames[:400])
    tiles, live = file_windows(frames, 1200), live_windows(frames, 1200)
    assert 600 <= sum(window.size for window in tiles) <= sum(s.size for s in stretches(frames))
    assert {window.stop // 1500 for window in live} >= {2, 3}
    for window in tiles:
        assert window.prosody["pause_ratio"] == pytest.approx(alone["pause_ratio"], abs=0.03)
    assert max(window.prosody["pause_max_s"] for window in tiles + live) < 1


@given(talks, st.sampled_from([1200, 3000]))
def test_half_of_a_long_windows_length_is_speech(runs, length):
    frames = talk(*runs)
    for window in file_windows(frames, length) + live_windows(frames, length):
        covered = {frame for part in window.parts for frame in range(part.start, part.stop)}
        assert len(covered) >= length // 2


@given(talks)
def test_tiles_cover_the_speech_once(runs):
    frames = talk(*runs)
    found = spans(file_windows(frames))
    assert all(50 <= stop - start <= 300 for start, stop in found)
    assert all(one[1] <= two[0] for one, two in pairwise(found))
    assert sum(b - a for a, b in found) == sum(s.size for s in stretches(frames) if s.size >= 50)


@given(talks, cuts, lengths)
def test_any_chunking_gives_the_same_tiles_with_the_right_frames(runs, fractions, length):
    frames = talk(*runs)
    windows = [window for _, window in FileCutter([length]).cut(chunked(frames, fractions))]
    assert spans(windows) == spans(file_windows(frames, length))
    for window in windows:
        assert window.size <= longest_span(length)
        assert np.array_equal(window.frames["level_db"], covered(window))


@given(talks, lengths)
def test_live_windows_hold_the_right_frames_and_their_history(runs, length):
    for window in live_windows(talk(*runs), length):
        expected = np.r_[window.start - 50 : window.start, covered(window)].clip(0)
        assert window.stop - window.start <= REACH * length
        assert np.array_equal(window.context["level_db"], expected)
