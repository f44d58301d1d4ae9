import numpy as np

from streamload_tools.method_a import select
from streamload_tools.method_a.selection import rank
from support.made_up_frames import in_mfcc_7, planted


def test_the_telling_feature_comes_first_and_the_ranking_repeats():
    data = planted(72, in_mfcc_7)
    selection = select(*data)
    firsts = {selection.pooled[0], *selection.rankings[:, 0]}
    assert {selection.feature_names[at] for at in firsts} == {"mfcc_7"}
    assert (np.sort(selection.rankings) == np.arange(len(selection.feature_names))).all()
    np.testing.assert_array_equal(select(*data).q_table, selection.q_table)


def test_a_feature_that_only_tells_speakers_apart_earns_nothing():
    """Each speaker has one label and a voice of their own, which would give it away."""
    voices = np.random.default_rng(0).permutation(8)

    def plant(mfcc, label, speaker):
        mfcc[:, 4] += 10 * voices[speaker]
        mfcc[:, 7] += 0.5 * (speaker % 2)

    windows, _, speakers = planted(96, plant)
    selection = select(windows, speakers % 2, speakers, clusters=1)
    assert selection.feature_names[selection.pooled[0]] == "mfcc_7"


def test_each_state_learns_its_own_feature(monkeypatch):
    monkeypatch.setattr("streamload_tools.method_a.selection.POOLED_WINDOWS", 10)

    def plant(mfcc, label, speaker):
        mfcc[:, 1] += 20 * (speaker < 4)
        mfcc[:, 5 if speaker < 4 else 9] += label - 1

    selection = select(*planted(144, plant), clusters=2)
    by_mfcc_1 = selection.centroids[:, selection.feature_names.index("mfcc_1")].argsort()
    firsts = [selection.feature_names[at] for at in selection.rankings[by_mfcc_1, 0]]
    assert firsts == ["mfcc_9", "mfcc_5"]


def test_a_weaker_feature_beats_a_copy_of_the_best():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    strengths = np.array([1.0, 1.0, 0.7, 0, 0, 0, 0])[:, None, None]
    evidence = strengths * np.eye(2)[labels] + rng.normal(size=(7, 2000, 2))
    evidence[1] = evidence[0]
    ranking, values = rank(evidence.astype(np.float32), labels, np.ones(2000))
    assert ranking[:2].tolist() == [0, 2]
    assert values[0] > values[2] > values[1]
