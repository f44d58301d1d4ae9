from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.frontend.analyser import analyse
from streamload.frontend.frames import FRAME
from streamload.voices import clustering, offline
from streamload.voices.prints import LOG_PITCH, TILT, Prints, voice_prints
from streamload.voices.roster import Roster


def made_up(truth, rng):
    centres = rng.normal(0, 1, (truth.max() + 1, LOG_PITCH + 1))
    rows = (centres[truth] + rng.normal(0, 1.5, (len(truth), LOG_PITCH + 1))).astype(np.float32)
    rows[:, TILT:] = 5
    size = len(truth)
    return Prints(np.arange(size), rows, np.ones(size, np.float32), np.zeros(size, bool))


def is_same_partition(labels, truth):
    return len(set(zip(labels, truth, strict=True))) == len(set(truth)) == len(set(labels))


@given(st.integers(0, 10_000))
def test_the_path_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 4, (5, 3))

    def total(path):
        changes = np.count_nonzero(np.diff(path))
        return scores[range(5), path].sum() - changes * clustering.CHANGE_COST

    found = clustering.likeliest(made_up(np.zeros(5, int), rng), scores)
    assert total(found) == pytest.approx(max(map(total, product(range(3), repeat=5))))


@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_voices_are_counted(count):
    truth = np.tile(np.arange(count), 4).repeat(14)
    assert is_same_partition(Roster().cluster(made_up(truth, np.random.default_rng(0))), truth)


def test_a_count_is_kept_to():
    prints = made_up(np.tile(np.arange(3), 4).repeat(14), np.random.default_rng(0))
    assert [len(set(Roster(n).cluster(prints))) for n in (1, 2, 3)] == [1, 2, 3]


def test_a_long_recording_is_labelled_whole_from_a_sample(monkeypatch):
    monkeypatch.setattr(offline, "MOST_EXCERPTS", 2)
    monkeypatch.setattr(offline, "PATH_PIECES", 700)
    truth = np.tile(np.arange(3), 50).repeat(14)
    labels = offline.speakers(made_up(truth, np.random.default_rng(0)), Roster())
    assert is_same_partition(labels, truth)


def test_a_print_does_not_depend_on_the_gain(speech):
    frames = analyse(speech[:48_000])
    quiet = frames.copy()
    quiet["mfcc"][:, 0] -= 30 * np.sqrt(FRAME["mfcc"].shape[0])
    quiet["level_db"] -= 30
    np.testing.assert_allclose(voice_prints(quiet).rows, voice_prints(frames).rows, atol=0.2)
