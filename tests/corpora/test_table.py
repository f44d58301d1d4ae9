import numpy as np
import pytest

from streamload.corpora import load, load_each
from streamload.errors import InputError, StreamloadWarning
from support.studies import table_rows, write_rows

FEATURES = tuple(f"f{index}" for index in range(6))


@pytest.fixture
def table(tmp_path):
    def read(extra=lambda index: {}, **options):
        rows = [row | extra(index) for index, row in enumerate(table_rows())]
        return load([write_rows(tmp_path / "table.csv", rows)], label="load", **options)

    return read


@pytest.mark.parametrize(
    "heading", ["fold", "Clip ID", "Unnamed: 0", "age", "valence", "start", "frameTime", "label_2"]
)
def test_a_describing_heading_is_never_a_feature(table, heading):
    dataset = table(lambda index: {heading: np.sin(index)})
    assert dataset.feature_names == FEATURES
    assert dataset.rows[0].value(heading) == "0.0"


@pytest.mark.parametrize(
    ("values", "why"),
    [
        (lambda index: 47 - index, "number the rows"),
        (lambda index: 1000 + 7 * index, "number the rows"),
        (lambda index: 1.5 + index // 8 / 10, "fixed for each speaker"),
        (lambda index: 0.25 + index % 4, "give the label away"),
        (lambda index: index % 5, "codes or ratings"),
        (lambda index: "", "empty"),
    ],
)
def test_numbers_that_describe_a_row_are_left_out_under_any_heading(table, values, why):
    with pytest.warns(StreamloadWarning, match=f"{why}: 'mystery'"):
        assert table(lambda index: {"mystery": values(index)}).feature_names == FEATURES


@pytest.mark.parametrize("heading", ["SAM arousal", "valence_mean", "Mental Demand", "my_ratings"])
def test_another_rating_is_no_feature(table, heading):
    assert table(lambda index: {heading: np.sin(index)}).feature_names == FEATURES


def test_features_can_be_named_but_never_include_the_label_or_speaker(table):
    def counts(index):
        return {"count": index % 5}

    assert table(counts, features=["*", "count"]).feature_names == ("count", *FEATURES)
    assert table(counts, features=["f*", "!f1", "speaker"]).feature_names == ("f0", *FEATURES[2:])
    with pytest.raises(InputError, match="no feature column 'pitch'"):
        table(features=["pitch"])


def test_gaps_are_announced_and_rows_without_numbers_are_skipped(table):
    changes = {1: {"f0": "NaN"}, 2: dict.fromkeys(FEATURES, ""), 3: {"f2": "oops"}}
    with pytest.warns(StreamloadWarning, match="NaN.*line 3'"):
        dataset = table(lambda index: changes.get(index, {}))
    assert np.isnan(dataset.features).sum() == 1
    assert [each.reason for each in dataset.skipped] == [
        "no numbers",
        "'oops' under 'f2' is not a number (line 5)",
    ]


def test_a_column_with_units_in_its_cells_is_refused(table):
    with pytest.raises(InputError, match="'100 Hz' under 'pitch' is not a number"):
        table(lambda index: {"pitch": f"{100 + index} Hz"})


def test_a_second_table_is_read_in_the_first_ones_order(tmp_path):
    rows = table_rows()
    first = write_rows(tmp_path / "a.csv", rows)
    second = write_rows(tmp_path / "b.csv", [dict(reversed(row.items())) for row in rows])
    train, held = load_each([([first], "load"), ([second], "load")])
    np.testing.assert_array_equal(train.features, held.features)
    write_rows(second, [{k: v for k, v in row.items() if k != "f3"} for row in rows])
    with pytest.raises(InputError, match="no feature column 'f3'"):
        load([first, second], label="load")


def test_a_compare_partition(tmp_path):
    values = np.random.default_rng(0).normal(size=(4, 6373)).astype(np.float32)
    lines = ["@relation openSMILE_features", "@attribute name string"]
    lines += [f"@attribute mfcc_sma[{index}]_range numeric" for index in range(6373)]
    lines += ["@attribute class {low,high}", "@data"]
    for index, label in enumerate(["low", "high", "low", "?"]):
        lines.append(f"'train_{index}.wav',{','.join(f'{x:.8e}' for x in values[index])},{label}")
    (tmp_path / "train.arff").write_text("\n".join(lines))
    dataset = load([tmp_path / "train.arff"], label="class")
    np.testing.assert_array_equal(dataset.features, values[:3])
    assert [(each.name, each.reason) for each in dataset.skipped] == [("train_3.wav", "no label")]


def test_opensmiles_file_column_does_not_make_a_manifest(table):
    dataset = table(lambda i: {"file": f"{i}.wav"} | {f"g{k}": np.sin(i + k) for k in range(20)})
    assert (len(dataset.feature_names), dataset.rows[0].name) == (26, "0.wav")
