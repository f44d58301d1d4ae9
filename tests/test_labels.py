import pytest

from streamload.labels import in_order


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (["high", "low", "medium"], ["low", "medium", "high"]),
        (["High", "Low", "Very_high"], ["Low", "High", "Very_high"]),
        (["high", "low", "drowsy"], ["high", "low", "drowsy"]),
        ([], []),
    ],
)
def test_levels_go_from_low_to_high_and_other_labels_stay(stored, shown):
    assert in_order(stored) == shown
