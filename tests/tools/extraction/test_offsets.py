import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamload_tools.extraction.offsets import voice_offsets


@settings(max_examples=20, derandomize=True)
@given(st.integers(0, 2**16))
def test_offsets_are_found_though_some_voices_lack_a_class(seed):
    rng = np.random.default_rng(seed)
    voices = np.repeat(np.arange(6), 300)
    classes = rng.integers(np.where(voices < 3, 3, 2))
    means, offsets = rng.normal(0, 3, (3, 4)), rng.normal(0, 3, (6, 4))
    found = voice_offsets(means[classes] + offsets[voices], classes, voices, classes >= 0)
    assert found - found[0] == pytest.approx(offsets - offsets[0], abs=0.15)


def test_unlabelled_rows_do_not_move_their_class():
    features, voices = np.repeat([[1.0], [5.0]], 200, axis=0), np.repeat([0, 1], 200)
    found = voice_offsets(features, voices * 0, voices, voices == 0)
    assert found[:, 0] == pytest.approx([0, 4], abs=0.05)
