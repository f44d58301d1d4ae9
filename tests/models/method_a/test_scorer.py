import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from streamload.frontend.analyser import analyse
from streamload.models.method_a import MEMBERS
from streamload.models.method_a.scorer import Panel
from support.made_up_frames import noise_frames, window_of

spans = st.tuples(st.integers(0, 300), st.integers(1, 300))


def by_hmmlearn(with_hmmlearn, member, state, features):
    at = member.subset_of_state[state]
    own = features[member.subsets[at]].T
    theirs = [with_hmmlearn.as_hmmlearn(member.hmms, (at, label)) for label in range(3)]
    return np.array([hmm.score(own) for hmm in theirs])


@given(span=spans)
def test_probabilities_match_hmmlearn(with_hmmlearn, hmms, speech_frames, span):
    window = window_of(speech_frames, span[0], sum(span))
    features = hmms.space.features(window.context)
    state = np.linalg.norm(hmms.centroids - features.mean(axis=1), axis=1).argmin()
    expected, scores = [], []
    for member in hmms.members:
        at = member.subset_of_state[state]
        evidence = by_hmmlearn(with_hmmlearn, member, state, features) / window.size
        expected.append(softmax(member.scale[at] * evidence + member.offsets[at]))
        scores.append(member.score[at])
    expected.append(np.average(expected, axis=0, weights=scores))

    verdict = hmms.scorer().score(window)
    assert verdict.cluster == state
    assert verdict.features == [hmms.space.names[at] for at in hmms.top_three[state]]
    np.testing.assert_allclose(verdict.probabilities, expected, atol=1e-3)


@pytest.mark.parametrize("state", range(3))
def test_log_likelihoods_match_hmmlearn_far_from_the_training_data(with_hmmlearn, hmms, state):
    features = np.random.default_rng(0).choice(np.float32([-6, 6]), (len(hmms.space.names), 130))
    panel = hmms.panels[state]
    found = panel.log_likelihoods(list(map(panel.transfer, np.split(features, [50, 80], axis=1))))
    expected = [by_hmmlearn(with_hmmlearn, member, state, features) for member in hmms.members]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@given(several=st.lists(spans, min_size=2, max_size=5))
def test_a_result_does_not_depend_on_what_came_before(hmms, speech_frames, several):
    scorer = hmms.scorer()
    for start, size in several:
        window = window_of(speech_frames, start, start + size)
        fresh = hmms.scorer().score(window).probabilities
        np.testing.assert_allclose(scorer.score(window).probabilities, fresh, atol=1e-4)


def test_another_recording_at_the_same_position_is_scored_afresh(hmms, speech_frames):
    scorer, other = hmms.scorer(), window_of(speech_frames[200:], 0, 100)
    scorer.score(window_of(speech_frames, 0, 100))
    np.testing.assert_array_equal(
        scorer.score(other).probabilities, hmms.scorer().score(other).probabilities
    )


def test_a_hop_computes_only_its_new_frames_and_forgets_old_ones(hmms, monkeypatch):
    frames, scorer = noise_frames(50, np.random.default_rng(0)), hmms.scorer()
    frames, computed, transfer = np.tile(frames, 20), [], Panel.transfer

    def counted(panel, features):
        computed.append(features.shape[1])
        return transfer(panel, features)

    monkeypatch.setattr(Panel, "transfer", counted)
    for start in range(50, 701, 50):
        scorer.score(window_of(frames, start, start + 300))
    assert sum(computed) == 950
    scorer.score(window_of(frames, 50, 350))
    assert sum(computed) == 950 + 300


def test_silence_gets_proper_probabilities(hmms):
    verdict = hmms.scorer().score(window_of(analyse(np.zeros(48_000, np.float32))))
    assert verdict.probabilities.shape == (len(MEMBERS), 3)
    np.testing.assert_allclose(verdict.probabilities.sum(axis=1), 1)
