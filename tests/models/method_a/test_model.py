import numpy as np
import pytest

from streamload.models.method_a import MethodA
from support.made_up_frames import window_of


def test_a_saved_model_scores_the_same(hmms, speech_frames, tmp_path):
    np.savez(tmp_path / "hmms.npz", **hmms.arrays())
    loaded = MethodA.from_arrays(dict(np.load(tmp_path / "hmms.npz", allow_pickle=False)), 3)
    window = window_of(speech_frames, 20, 300)
    np.testing.assert_equal(loaded.scorer().score(window), hmms.scorer().score(window))


def test_each_missing_array_is_named(hmms):
    for name in hmms.arrays():
        rest = {key: array for key, array in hmms.arrays().items() if key != name}
        with pytest.raises(ValueError, match=f"{name} is missing"):
            MethodA.from_arrays(rest, 3)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("hmm_all_means", lambda array: array * np.nan, "impossible value"),
        ("hmm_top3_variances", lambda array: array * 0, "impossible value"),
        ("hmm_top6_transitions", lambda array: array * np.eye(5), "impossible value"),
        ("hmm_top6_subsets", lambda array: array + 100, "impossible value"),
        ("hmm_top3_subset_of_state", lambda array: array - 1, "impossible value"),
        ("top_three", lambda array: array.astype(float), "wrong type"),
        ("centroids", lambda array: array[:, :-1], "wrong shape"),
        ("centroids", lambda array: array[:0], "wrong shape"),
        ("centre", lambda array: array[None], "wrong shape"),
        ("features", lambda array: np.char.add(array, "_new"), "this release lacks"),
    ],
)
def test_damage_is_refused(hmms, name, damage, cause):
    arrays = hmms.arrays()
    with pytest.raises(ValueError, match=cause):
        MethodA.from_arrays(arrays | {name: damage(arrays[name])}, 3)


def test_another_number_of_classes_is_refused(hmms):
    with pytest.raises(ValueError, match="wrong shape"):
        MethodA.from_arrays(hmms.arrays(), 4)
