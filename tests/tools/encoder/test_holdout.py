from hypothesis import given
from hypothesis import strategies as st

from streamload_tools.encoder.holdout import held_out

SPEAKERS = [f"big/{n}" for n in range(60)] + [f"small/{n}" for n in range(3)] + ["alone/1"]


def test_each_corpus_gives_a_sixth_but_keeps_someone():
    corpora = [name.partition("/")[0] for name in held_out(SPEAKERS)]
    assert [corpora.count(name) for name in ("big", "small", "alone")] == [10, 1, 0]


@given(st.permutations(SPEAKERS * 2))
def test_order_and_repetition_do_not_matter(shuffled):
    assert held_out(shuffled) == held_out(SPEAKERS)


def test_another_corpus_does_not_change_the_choice_but_the_seed_does():
    assert held_out(SPEAKERS[:60]) < held_out(SPEAKERS)
    assert held_out(SPEAKERS, seed=1) != held_out(SPEAKERS)
