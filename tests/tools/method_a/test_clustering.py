import numpy as np
import pytest

from streamload.errors import InputError
from streamload_tools.method_a.clustering import find_states


def blobs(count):
    noise = np.random.default_rng(0).normal(0, 0.05, (200, 6))
    return (np.eye(6)[np.arange(200) % count] + noise).astype(np.float32)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_elbow_finds_the_number_of_blobs(count):
    centroids, errors = find_states(blobs(count), None)
    assert sorted(centroids.argmax(axis=1)) == list(range(count))
    assert list(errors) == list(range(1, 9))


@pytest.mark.parametrize("count", [1, 11])
def test_k_can_be_set(count):
    centroids, errors = find_states(blobs(3), count)
    assert len(centroids) == count
    assert count in errors


@pytest.mark.parametrize("count", [0, 33])
def test_an_impossible_k_is_refused(count):
    with pytest.raises(InputError, match="from 1 to 32"):
        find_states(blobs(3), count)
