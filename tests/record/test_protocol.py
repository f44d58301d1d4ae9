from collections import Counter
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from streamload.record.protocol import SessionBlock, plan
from streamload.record.script import INKS, LINE_S, SENTENCES

LEVELS = ("low", "medium", "high")
seeds, takes_s = st.integers(0, 2**32), st.floats(7, 120)


def stroop_lines(level, seed, take_s):
    """Each line as it first appears: pairs of a word and the name of its ink."""
    names = {style: name for name, style in INKS.items()}
    return [
        [
            (cue.text.plain[span.start : span.end].strip().lower(), names[span.style.split()[1]])
            for span in cue.text.spans
        ]
        for cue in SessionBlock("stroop", level, seed).script(take_s).cues
        if cue.at_s % LINE_S == 0
    ]


def test_no_place_in_the_order_gives_the_level_away():
    plans = [plan("cognitive_load", 2, Random(seed)) for seed in range(300)]
    for place in zip(*plans, strict=True):
        assert min(Counter(block.level for block in place)[level] for level in LEVELS) > 70
    assert len(set(plans[0])) == 12


def test_rest_comes_before_exercise_with_the_same_texts():
    blocks = plan("physical_load", 3, Random(0))
    texts = [block.script(30).cues[0].text.plain for block in blocks]
    assert [block.level for block in blocks] == ["low"] * 3 + ["high"] * 3
    assert texts[:3] == texts[3:]


@given(seeds, takes_s)
def test_stroop_levels_say_the_same_colours(seed, take_s):
    low, medium, high = (stroop_lines(level, seed, take_s) for level in LEVELS)
    assert medium == high
    for matching, conflicting in zip(low, medium, strict=True):
        assert [word for word, _ in matching] == [ink for _, ink in conflicting]
        assert all(word == ink for word, ink in matching)
        assert all(word != ink for word, ink in conflicting)


def test_hurried_words_vanish_before_the_next_line():
    cues = SessionBlock("stroop", "high", 0).script(LINE_S).cues
    assert [len(cue.text.plain.split()) for cue in cues] == list(range(8, -1, -1))
    assert cues[-1].at_s < LINE_S


@given(seeds, takes_s)
def test_reading_span_levels_read_the_same_sentences(seed, take_s):
    scripts = [SessionBlock("reading_span", level, seed).script(take_s) for level in LEVELS]
    low, medium, high = ([c for c in each.cues if c.text.plain in SENTENCES] for each in scripts)
    assert low == medium == high
    for script in scripts:
        shown = [c.text.plain[-1] for c in script.cues if "remember" in c.text and c.at_s < take_s]
        assert "".join(shown) == script.letters


def test_reading_span_levels_differ_in_letters_held():
    assert [len(SessionBlock("reading_span", level, 0).script(30).letters) for level in LEVELS] == [
        1,
        3,
        6,
    ]
