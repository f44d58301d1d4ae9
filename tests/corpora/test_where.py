from collections import Counter

import pytest

from streamload.corpora import load, load_each
from streamload.errors import InputError, StreamloadWarning
from support.studies import write_rows


@pytest.fixture
def data(tmp_path):
    """Corpora `one` and `two` have folds and emotions; `rest` has only a split."""
    columns = {
        "one": [{"fold": 1 + i % 3, "emotion": "anger"} for i in range(6)],
        "two": [
            {"fold": f"{1 + i % 2}.0", "emotion": ("Boredom", "fear")[i // 2]} for i in range(4)
        ],
        "rest": [{"split": "train"}, {"split": "test"}],
    }
    for name, rows in columns.items():
        write_rows(tmp_path / name / "manifest.csv", [{"file": i} | r for i, r in enumerate(rows)])
        for index in range(len(rows)):
            (tmp_path / name / str(index)).touch()
    return [tmp_path / name for name in columns]


@pytest.mark.parametrize(
    ("where", "counts"),
    [
        (["fold=1"], {"one": 2, "two": 2}),
        (["Fold = 2, 3"], {"one": 4, "two": 2}),
        (["one:fold!=1"], {"one": 4, "two": 4}),
        (["one:fold!=1,2", "emotion!=boredom"], {"one": 2, "two": 2}),
    ],
)
def test_conditions_pick_rows(data, where, counts):
    assert (
        Counter(row.corpus for row in load(data[:2], label="emotion", where=where).rows) == counts
    )


def test_a_condition_applies_to_whichever_data_has_its_column(data):
    parts = [(data[:2], "emotion"), (data[2:], None), ([], None)]
    assert list(map(len, load_each(parts, where=["one:fold!=1", "split=train"]))) == [8, 1, 0]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("fold", "should be COLUMN=VALUE"),
        ("fold>=2", "should be COLUMN=VALUE"),
        ("flod!=1", "no column 'flod'"),
        ("won:fold!=1", "names no corpus here; there are 'one', 'two'"),
        ("fold=9", "the values are '1', '2', '3'"),
        ("fold=3", "no row of .*two"),
    ],
)
def test_a_slip_is_refused(data, condition, cause):
    with pytest.raises(InputError, match=cause):
        load(data[:2], label="emotion", where=[condition])


def test_leaving_out_a_value_that_no_row_has_is_pointed_out(data):
    with pytest.warns(StreamloadWarning, match="no row has 'awe'"):
        load(data[:2], label="emotion", where=["emotion!=awe"])
