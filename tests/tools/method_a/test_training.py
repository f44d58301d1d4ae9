import numpy as np
import pytest

from streamload.frontend.frames import FRAME
from streamload.models.method_a import MethodA
from streamload_tools.method_a import select, train
from support.made_up_frames import in_mfcc_7, planted, window_of

pytestmark = pytest.mark.filterwarnings("error")


def scores(model, windows):
    """(members, windows, classes)."""
    return np.stack([model.scorer().score(window).probabilities for window in windows], axis=1)


def fitted(*data, **options):
    selection = select(*data)
    model = train(selection, *data, **options)
    return MethodA.from_arrays(model.arrays(), selection.classes)


def test_every_member_learns_a_planted_difference():
    windows, labels, _ = planted(60, in_mfcc_7, seed=1)
    found = scores(fitted(*planted(72, in_mfcc_7)), windows)
    assert ((found.argmax(axis=2) == labels).mean(axis=1) > 0.85).all()


def test_labels_that_mean_nothing_give_doubtful_probabilities():
    data, (windows, labels, _) = (planted(120, lambda *_: None, seed=seed) for seed in (0, 1))
    found = scores(fitted(*data), windows)[:, np.arange(120), labels]
    assert np.log(found).mean(axis=1) == pytest.approx([np.log(1 / 3)] * 4, abs=0.15)


def test_the_same_seed_gives_the_same_model():
    data = planted(12, in_mfcc_7)
    first, again, other = (fitted(*data, seed=seed).arrays() for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first["hmm_all_means"], other["hmm_all_means"])
    np.testing.assert_equal(first["hmm_top6_subsets"], other["hmm_top6_subsets"])


@pytest.mark.parametrize("clips", [1, 2])
@pytest.mark.parametrize("is_constant", [False, True])
def test_the_least_data_still_gives_a_sound_model(clips, is_constant):
    windows, labels, speakers = planted(2 * clips, in_mfcc_7, classes=2)
    training = [window_of(np.zeros(50, FRAME))] * len(windows) if is_constant else windows
    found = scores(fitted(training, labels, speakers), windows)
    np.testing.assert_allclose(found.sum(axis=2), 1)


def test_a_fold_that_lacks_a_class_keeps_its_column():
    windows, labels, speakers = planted(24, in_mfcc_7)
    kept = np.flatnonzero(labels < 2)
    selection = select(windows, labels, speakers)
    model = train(selection, [windows[at] for at in kept], labels[kept], speakers[kept])
    assert scores(model, windows).shape == (4, 24, 3)
