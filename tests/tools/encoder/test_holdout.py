from hypothesis import given
from hypothesis import strategies as st

from streamload_tools.encoder.holdout import held_out

SPEAKERS = [f"big/{n}" for n in range(60)] + [f"small/s{n}" for n in range(3)] + ["alone/me"]


def test_each_corpus_gives_a_sixth_but_keeps_someone():
    corpora = [name.partition("/")[0] for name in held_out(SPEAKERS)]
    assert [corpora.count(name) for name in ("big", "small", "alone")] == [10, 1, 0]


@given(st.permutations(SPEAKERS * 2))
def test_order_and_repetition_do_not_matter(shuffled):
    assert held_out(shuffled) == held_out(SPEAKERS)


def test_another_corpus_does_not_change_the_choice_but_the_seed_does():
    assert held_out(SPEAKERS[:60]) < held_out(SPEAKERS)
    assert held_out(SPEAKERS, seed=1) != held_out(SPEAKERS)


def test_a_person_in_several_folders_is_held_out_of_them_all():
    days = ["day1/ann", "day1/bo", "day2/Ann", "day2/bo"]
    for seed in range(4):
        assert held_out(days, seed) in ({"day1/ann", "day2/Ann"}, {"day1/bo", "day2/bo"})


def test_public_corpora_do_not_share_their_numbers():
    readers = [f"librispeech/{n:02}" for n in range(30)]
    others = [f"{corpus}/{n:02}" for corpus in ("bangla", "day1", "speechocean") for n in range(30)]
    assert held_out(readers) == held_out(readers + others) & set(readers)
