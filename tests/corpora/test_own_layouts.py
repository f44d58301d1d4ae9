from pathlib import Path

import pytest

from streamload.corpora import load
from streamload.errors import InputError, StreamloadWarning

PATTERN = "{language}_{speaker}_{emotion}_{take}.wav"


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wav/more").mkdir(parents=True)
    for name in ("EN_004_A_1", "more/DK_005_S_2"):
        Path(f"wav/{name}.wav").touch()


def described(*paths, label="emotion", **options):
    return [(row.speaker, row.label) for row in load(paths, label=label, **options).rows]


@pytest.mark.parametrize(
    "options",
    [
        {"pattern": PATTERN, "map": ["A=anger,S=sadness"]},
        {"pattern": "*_{Participant}_{emotion}_*", "map": {"a": "anger", "s": "sadness"}},
        {
            "pattern": "*_{who:3}_{emotion:1}*",
            "columns": ["speaker=who"],
            "map": "A=anger,S=sadness",
        },
    ],
)
def test_a_pattern_and_a_map_read_a_corpus(options):
    assert described("wav", **options) == [("004", "anger"), ("005", "sadness")]


def test_a_star_takes_the_rest_of_a_name():
    assert described("wav", pattern="{emotion}_{speaker}_*") == [("004", "EN"), ("005", "DK")]


def test_rows_are_picked_by_their_new_names():
    maps = ["A=anger", "speaker:004=ann"]
    assert described("wav", pattern=PATTERN, map=maps, where=["emotion=anger"]) == [
        ("ann", "anger")
    ]


def test_a_table_apart_from_its_audio_takes_columns_from_the_names():
    Path("ratings.csv").write_text("clip,mood\nEN_004_A_1,tense\nDK_005_S_2.wav,calm\n")
    found = described("ratings.csv", label="mood", audio="wav", pattern=PATTERN)
    assert found == [("004", "tense"), ("005", "calm")]


def test_a_name_that_fits_badly_is_listed_and_not_guessed():
    for name in ("noise", "EN_ann_lee_A_1"):
        Path(f"wav/{name}.wav").touch()
    reasons = [each.reason for each in load(["wav"], label="emotion", pattern=PATTERN).skipped]
    assert len(reasons) == 2
    assert "in two ways" in reasons[0]
    assert "does not fit" in reasons[1]


def test_a_code_that_no_row_has_is_a_warning():
    with pytest.warns(StreamloadWarning, match="emotion:h"):
        described("wav", pattern=PATTERN, map=["A=anger,H=happiness"])


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ("wav/more", {}, "--pattern.*--map.*--audio"),
        ("m.csv", {}, "no such file.*--audio"),
        ("wav", {"pattern": "{speaker}-{emotion}"}, "fits no name, such as 'EN_004_A_1.wav'"),
        ("wav", {"pattern": "{emotion}_{emotion}"}, "each column once"),
        ("wav", {"pattern": "{emotion"}, "should be"),
        ("wav", {"pattern": PATTERN, "map": ["A"]}, "OLD=NEW"),
        ("wav", {"pattern": PATTERN, "map": ["A=x", "a=y"]}, "two meanings"),
        ("wav", {"pattern": PATTERN, "map": ["mood:A=x"]}, "no row has 'mood:a'"),
        ("wav", {"pattern": PATTERN, "audio": "wav"}, "no table lists any"),
        ("m.csv", {"audio": "gone"}, "does not exist"),
    ],
)
def test_a_slip_is_refused_with_its_cause(data, options, cause):
    Path("m.csv").write_text("file,emotion\nEN_004_A_1.wav,anger\n")
    with pytest.raises(InputError, match=cause):
        described(data, **options)
