import numpy as np
import pytest

from streamload.models.score import softmax
from streamload_tools.training.blend import STRANGERS_REST_LOG_ODDS, fit_blend


def opinions(count, seed):
    """Two fair members with independent errors, one of them overconfident, and five that guess."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=count)
    skill = np.array([1.5, 1.5, 0, 0, 0, 0, 0])[:, None]
    logits = skill * np.eye(4)[labels][:, None] + rng.standard_normal((count, 7, 4))
    logits[:, 1] *= 2.5
    return softmax(logits.astype(np.float32)), labels


@pytest.mark.parametrize(("clips", "most_underconfidence"), [(400, 0.1), (4000, 0.02)])
def test_the_blend_beats_its_best_member_and_is_never_overconfident(clips, most_underconfidence):
    blend = fit_blend(*opinions(clips, 0), clips=clips, for_strangers=False)
    members, labels = opinions(8000, 1)
    blended = softmax(blend.logits(members))
    accuracy = (blended.argmax(axis=1) == labels).mean()
    assert accuracy > (members.argmax(axis=2) == labels[:, None]).mean(axis=0).max() + 0.08
    assert -0.02 < accuracy - blended.max(axis=1).mean() < most_underconfidence


def test_a_blend_for_strangers_does_not_correct_how_the_members_lean_on_one_corpus():
    members, labels = opinions(2000, 0)
    leaning = softmax(np.log(members) + np.float32([1, 0, 0, 0]))
    unsure = np.full((1, 7, 4), 0.25, np.float32)
    at_home, abroad = (fit_blend(leaning, labels, 2000, for_strangers=x) for x in (False, True))
    assert softmax(at_home.logits(unsure))[0, 0] < 0.15
    assert softmax(abroad.logits(unsure))[0] == pytest.approx([0.25] * 4, abs=1e-4)
    members, labels = opinions(8000, 1)
    assert (abroad.logits(members).argmax(axis=1) == labels).mean() > 0.78


@pytest.mark.parametrize("for_strangers", [False, True])
def test_a_strangers_changes_are_less_readily_taken_for_rest(for_strangers):
    given = *opinions(400, 0), 400
    plain, relative = (
        fit_blend(*given, for_strangers=for_strangers, unchanged=x) for x in (None, 2)
    )
    expected = [0, 0, STRANGERS_REST_LOG_ODDS * for_strangers, 0]
    assert relative.bias - plain.bias == pytest.approx(expected, abs=1e-6)
