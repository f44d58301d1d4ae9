import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.errors import InputError
from streamload.names import as_name, check_name, distinct_names

DECOMPOSED = unicodedata.normalize("NFD", "Zoë")


@pytest.mark.parametrize(
    "name", ["सीता", "மீனா", "น้ำฝน", "مُحَمَّد", "علی\u200cمحمد", "ශ්\u200dරී", "声", DECOMPOSED]
)
def test_a_name_in_any_script_survives(name):
    assert as_name(name) == check_name(name, "speaker") == name


@pytest.mark.parametrize(
    "name", ["", "..", "a/b", "a b", "-a", "a\n", "\u0301a", "a\u202e", "a" * 65]
)
def test_what_could_leave_a_folder_or_forge_a_topic_is_refused(name):
    with pytest.raises(InputError, match="cannot be a stream name"):
        check_name(name, "stream")


@pytest.mark.parametrize(
    ("texts", "names"),
    [
        (["take", "take", "take-2"], ["take", "take-3", "take-2"]),
        (["a b", "a_b"], ["a_b-2", "a_b"]),
        (["Take", "take", "TAKE-2"], ["Take", "take-3", "TAKE-2"]),
        (["Zoë", DECOMPOSED], ["Zoë", f"{DECOMPOSED}-2"]),
        (["a" * 70, "a" * 64], ["a" * 62 + "-2", "a" * 64]),
    ],
)
def test_a_name_stays_with_its_owner(texts, names):
    assert distinct_names(texts) == names


@given(st.lists(st.text("aA -2_.\u0301", max_size=3) | st.text(max_size=70), max_size=12))
def test_names_are_valid_and_distinct(texts):
    names = distinct_names(texts, taken=["a"])
    assert len({"a", *(check_name(name, "stream").casefold() for name in names)}) == len(texts) + 1
    assert all(
        name == as_name(text) or name not in texts for name, text in zip(names, texts, strict=True)
    )
