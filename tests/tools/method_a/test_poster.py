import sys

import numpy as np
import pytest
from scipy.special import softmax

from streamload.errors import InputError
from streamload.models.method_a import MethodA
from streamload_tools.method_a import poster
from streamload_tools.method_a.baum_welch import VARIANCE_FLOOR
from support.made_up_frames import planted

NAMES = ["anger", "fear", "joy", "sadness"]


def test_the_update_rule_is_the_posters():
    right = np.array([[True, True]])
    q_table = poster.q_learning(np.array([0, 0]), right, 1, np.random.default_rng(0))
    assert q_table.item() == pytest.approx(0.5 * 1000 + 0.5 * (1000 + 0.99 * 1000))
    assert poster.q_learning(np.array([1]), ~right, 2, np.random.default_rng(0))[1] == -1000


def test_the_split_is_70_15_15_with_even_classes():
    parts = poster.split([np.arange(120), np.arange(120, 300)], np.random.default_rng(0))
    assert [np.bincount(part < 120).tolist() for part in parts] == [[84, 84], [18, 18], [18, 18]]
    assert len(set(np.concatenate(parts))) == 240


def test_a_state_ranks_by_its_own_rewards_and_breaks_ties_by_all():
    q_table = np.array([[0, 0, -9, 1], [1, 5, 20, 0]])
    assert poster.rank(q_table).tolist() == [[3, 1, 0, 2], [2, 1, 0, 3], [2, 1, 0, 3]]


@pytest.fixture(scope="module")
def louder(with_hmmlearn):
    def plant(mfcc, label, speaker):
        mfcc[:, 0] += 2 * label

    windows, labels, _ = planted(32, plant, classes=4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        return windows, poster.run([[window] for window in windows], labels, NAMES, clusters=2)


def test_the_table_shows_what_mfcc_0_gives_away(louder):
    lines = louder[1].table.splitlines()
    rows = {line[:16].strip(): line[16:].split() for line in lines}
    assert rows["train"][0] == rows["test"][0] == rows["test, by state"][0] == "1.000"
    assert all(rows[name] == ["1.000", "1.000"] for name in NAMES)


def test_the_run_time_scores_the_kept_model_as_hmmlearn_does(with_hmmlearn, louder):
    windows, (_, trained, parts) = louder
    model = MethodA.from_arrays(trained.arrays(), len(NAMES))
    for window in (windows[clip] for clip in parts.test):
        verdict, features = model.scorer().score(window), model.space.features(window.context)
        for member, ours in zip(model.members, verdict.probabilities, strict=False):
            at = member.subset_of_state[verdict.cluster]
            hmms = [with_hmmlearn.as_hmmlearn(member.hmms, (at, label)) for label in range(4)]
            theirs = [hmm.score(features[member.subsets[at]].T) / window.size for hmm in hmms]
            np.testing.assert_allclose(ours, softmax(theirs), atol=1e-3)


def test_repeated_frames_leave_hmmlearn_finite_and_quiet(with_hmmlearn, caplog):
    stuck = np.repeat(np.float32([[0, 1], [0, 0]]), 150, axis=1)
    hmms = with_hmmlearn.train(np.array([[0, 1]]), [[stuck] * 3, [stuck + 5]])
    assert all(np.isfinite(part).all() for part in hmms)
    assert hmms.variances.min() == pytest.approx(VARIANCE_FLOOR)
    assert hmms.start.min() > 0
    assert not caplog.records


def test_a_python_without_hmmlearn_is_told_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn", None)
    with pytest.raises(InputError, match="pip install hmmlearn"):
        poster.check_installed()


def test_a_class_too_small_to_split_is_named(with_hmmlearn):
    windows, labels, _ = planted(11, lambda *_: None, classes=4)
    with pytest.raises(InputError, match="'sadness' has 2"):
        poster.run([[window] for window in windows], labels, NAMES)
