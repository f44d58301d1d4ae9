import numpy as np
import pytest
from hypothesis import given

from streamload.frontend.frames import RATE_HZ
from streamload.frontend.offset import OffsetRemover
from support.chunking import chunked, cuts


def test_sound_without_an_offset_is_left_exactly_as_it_is(speech):
    rumbling = speech + np.sin(2 * np.pi * 20 * np.arange(len(speech), dtype="f") / RATE_HZ) / 20
    for samples in (speech, rumbling):
        np.testing.assert_array_equal(OffsetRemover().push(samples), samples)


@pytest.mark.parametrize("offset", [-0.5, 0.02])
def test_an_offset_goes_within_a_second(speech, offset):
    centred = OffsetRemover().push(speech + np.float32(offset))
    np.testing.assert_allclose(centred[RATE_HZ:], speech[RATE_HZ:], atol=1e-3)


def test_an_offset_that_ends_is_forgotten():
    samples = np.repeat(np.float32([0.1, 0]), 5 * RATE_HZ)
    assert not OffsetRemover().push(samples)[-RATE_HZ // 4 :].any()


@given(cuts)
def test_chunking_changes_nothing(speech, fractions):
    samples, remover = speech + np.float32(0.02), OffsetRemover()
    pieces = [remover.push(piece) for piece in chunked(samples, fractions)]
    np.testing.assert_array_equal(np.concatenate(pieces), OffsetRemover().push(samples))
