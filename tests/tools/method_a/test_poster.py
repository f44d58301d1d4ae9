import numpy as np
import pytest

from streamload.errors import InputError
from streamload_tools.method_a import poster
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


def test_the_table_shows_what_mfcc_0_gives_away():
    def louder(mfcc, label, speaker):
        mfcc[:, 0] += 2 * label

    windows, labels, _ = planted(80, louder, classes=4)
    table = poster.run([[window] for window in windows], labels, NAMES, seed=0)
    rows = {line.split()[0]: line.split()[1:] for line in table.splitlines() if line}
    assert rows["train"][0] == rows["test"][0] == "1.000"
    assert all(rows[name] == ["1.000", "1.000"] for name in NAMES)


def test_a_class_too_small_to_split_is_named():
    windows, labels, _ = planted(11, lambda *_: None, classes=4)
    with pytest.raises(InputError, match="'sadness' has 2"):
        poster.run([[window] for window in windows], labels, NAMES)
