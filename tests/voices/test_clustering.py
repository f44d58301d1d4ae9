from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.frontend.analyser import analyse
from streamload.frontend.frames import FRAME
from streamload.voices import clustering, live, offline
from streamload.voices.beam import Beam
from streamload.voices.prints import LOG_PITCH, TILT, Prints, voice_prints
from streamload.voices.roster import Roster


def made_up(truth, rng):
    centres = rng.normal(0, 0.6, (truth.max() + 1, LOG_PITCH + 1))
    rows = (centres[truth] + rng.normal(0, 0.6, (len(truth), LOG_PITCH + 1))).astype(np.float32)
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


def test_a_roster_of_names_does_not_force_a_split_as_a_bare_count_does():
    both = made_up(np.repeat([0, 1, 0], [60, 60, 200]), np.random.default_rng(0))
    alone = both[120:]
    alone.rows[100:, :TILT] += 0.05  # a slight change of mood
    roster = Roster(2, {"ada": both[:60], "bo": both[60:120]})
    assert Roster(2).cluster(alone).any()
    assert not roster.cluster(alone).any()
    assert set(offline.speakers(alone, roster)) == {0}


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


def followed(prints, roster):
    """Each print's speaker, as a stream gives it once the print may wait no longer."""
    voices, speakers = live.LiveVoices(roster), []
    for stop in range(live.STEP_PIECES, len(prints) + 1, live.STEP_PIECES):
        voices.add(prints[stop - live.STEP_PIECES : stop])
        kept = len(voices.prints)
        for index in range(kept + len(speakers) - stop, kept - live.STEP_PIECES):
            speakers.append(voices.name(index) or voices.give_id(index))
    assert len(voices.prints) < 2 * live.KEPT_PIECES * len(set(speakers))
    return speakers


@given(st.integers(0, 10_000), st.integers(1, 4))
def test_the_beam_finds_each_voice_from_its_first_print(seed, count):
    truth = np.tile(np.arange(count), 2).repeat(8)
    prints = made_up(truth, np.random.default_rng(seed))
    np.testing.assert_array_equal(Beam(prints, truth[:0], count).labels, truth)


def test_the_beam_is_the_same_in_steps():
    prints = made_up(np.arange(2).repeat(20), np.random.default_rng(0))
    beam = Beam(prints[:0], np.empty(0, int), 4)
    for stop in range(1, len(prints) + 1):
        beam.follow(prints[:stop])
    np.testing.assert_array_equal(beam.labels, Beam(prints, np.empty(0, int), 4).labels)


@pytest.mark.parametrize("count", [3, None])
def test_a_stream_keeps_its_ids_after_a_monologue_and_over_many_reviews(count):
    truth = np.r_[np.zeros(300, int), np.tile([1, 0, 2], 30).repeat(14)]
    speakers = followed(made_up(truth, np.random.default_rng(0)), Roster(count))
    expected = np.array(["s1", "s2", "s3"])[truth[: len(speakers)]]
    assert np.mean(speakers == expected) > 0.98
