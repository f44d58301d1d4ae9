import numpy as np

from streamload.features.frame_features import POOL
from streamload_tools.method_a.sample import Sample, evenly, fit_space
from support.made_up_frames import in_mfcc_7, planted


def sample_of(windows, labels, groups, most=1000):
    return Sample.of(fit_space(POOL, windows), windows, labels, groups, most)


def test_a_rare_class_is_kept_whole():
    windows, _, speakers = planted(100, in_mfcc_7)
    sample = sample_of(windows, (np.arange(100) < 5).astype(int), speakers, most=40)
    assert np.bincount(sample.labels).tolist() == [20, 5]


def test_folds_keep_speakers_whole():
    sample = sample_of(*planted(96, in_mfcc_7))
    folds = sample.folds(4)
    assert np.bincount(folds).tolist() == [24] * 4
    assert len(set(zip(sample.groups, folds, strict=True))) == 8


def test_every_fold_leaves_each_class_something_to_learn_from():
    windows, labels, _ = planted(6, in_mfcc_7)
    for groups in (np.zeros(6), labels, np.arange(6)):
        sample = sample_of(windows, labels, groups)
        assert all(set(sample.labels[sample.folds(4) != fold]) == {0, 1, 2} for fold in range(4))


def test_an_even_choice_does_not_fall_in_with_a_period():
    assert np.bincount(evenly(np.arange(400), 100) % 4, minlength=4).min() > 20
