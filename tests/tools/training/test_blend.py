import numpy as np
import pytest

from streamload.models.score import softmax
from streamload_tools.training.blend import fit_blend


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
    blend = fit_blend(*opinions(clips, 0), clips=clips)
    members, labels = opinions(8000, 1)
    blended = softmax(blend.logits(members))
    accuracy = (blended.argmax(axis=1) == labels).mean()
    assert accuracy > (members.argmax(axis=2) == labels[:, None]).mean(axis=0).max() + 0.08
    assert -0.02 < accuracy - blended.max(axis=1).mean() < most_underconfidence
