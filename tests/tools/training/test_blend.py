import numpy as np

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


def test_the_blend_beats_its_best_member_and_is_calibrated():
    blend = fit_blend(*opinions(400, 0), clips=400)
    members, labels = opinions(8000, 1)
    blended = softmax(blend.logits(members))
    accuracy = (blended.argmax(axis=1) == labels).mean()
    assert accuracy > (members.argmax(axis=2) == labels[:, None]).mean(axis=0).max() + 0.08
    assert abs(blended.max(axis=1).mean() - accuracy) < 0.04
