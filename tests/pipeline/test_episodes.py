"""Episodes, with a model whose arousal and log-odds of `high` are the level that a test plays."""

from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import UNSET, to_builtins

from streamload.errors import InputError
from streamload.frontend.frames import FRAME
from streamload.messages import Episode
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.episode_rule import EpisodeRule
from streamload.pipeline.episodes import Episodes
from streamload.pipeline.stream import Stream
from support.chunking import chunked, cuts
from support.models import loudness_model
from support.published import prediction

MODEL = loudness_model(values=["arousal"])
RULE = EpisodeRule(arousal=0.5, hold_s=2, release_s=4)
SILENCE, CALM, AROUSED, HIGH = None, -1, 0.75, 4  # only the last is enough for the label


def frames_of(*parts):
    """Each part is a level and its seconds."""
    levels = [level for level, length_s in parts for _ in range(round(100 * length_s))]
    frames = np.zeros(len(levels), FRAME)
    frames["speech"] = [level is not SILENCE for level in levels]
    frames["mfcc"][:, 0] = [level or 0 for level in levels]
    return frames


def episodes_in(messages):
    found = (each for each in messages if isinstance(each, Episode))
    return [(each.name, each.start_s, each.end_s) for each in found]


def play(*parts, model=MODEL, rule=RULE):
    stream = Stream("a", [model], episodes=rule)
    return episodes_in(stream.push(frames_of(*parts), 0) + stream.flush())


def test_a_start_has_no_end_s_for_a_reader_of_every_topic_to_trip_on():
    stream = Stream("a", [MODEL], episodes=RULE)
    sent = to_builtins(stream.push(frames_of((AROUSED, 2)), 0) + stream.flush())
    assert ["end_s" in each for each in sent if each["type"] == "episode"] == [False, True]


def test_it_starts_once_it_has_held_and_says_since_when():
    assert play((AROUSED, 1.5)) == []
    assert play((AROUSED, 2)) == [("high_arousal", 0, UNSET), ("high_arousal", 0, 2)]
    assert play((AROUSED, 2), rule=EpisodeRule(hold_s=2.5)) == []
    assert play((AROUSED, 9), rule=EpisodeRule(arousal=0.8)) == []


def test_the_resting_label_makes_none_and_another_label_does():
    assert play((-4, 9)) == []
    assert {name for name, *_ in play((HIGH, 3))} == {"high", "high_arousal"}


def test_it_lasts_across_short_pauses_and_dips_but_not_long_ones():
    def count(*between):
        return len(play((AROUSED, 3), *between, (AROUSED, 6))) // 2

    assert (count((SILENCE, 2)), count((CALM, 1)), count((0.4, 20))) == (1, 1, 1)
    assert (count((SILENCE, 5)), count((CALM, 6))) == (2, 2)


def test_short_phrases_add_up_unless_calm_speech_comes_between():
    phrase = (AROUSED, 1), (SILENCE, 1)
    assert play(*phrase * 3)
    assert not play(*(*phrase, (CALM, 1.2), (SILENCE, 0.8)) * 3)


def test_silence_ends_it_without_further_speech():
    stream = Stream("a", [MODEL], episodes=RULE)
    assert len(episodes_in(stream.push(frames_of((AROUSED, 3), (SILENCE, 3.5)), 6.5))) == 1
    (end,) = stream.push(frames_of((SILENCE, 1.5)), 8)
    assert (end.topic, end.phase, end.seq) == ("episode/loudness/a/", "end", 1)
    assert (end.end_s, end.peak, end.time) == (3, AROUSED, pytest.approx(7, abs=0.02))
    assert stream.flush() == []


def test_a_gap_ends_it():
    stream = Stream("a", [MODEL], episodes=RULE)
    stream.push(frames_of((AROUSED, 3)), 0)
    assert episodes_in(stream.skip_to(400)) == [("high_arousal", 0, 3)]


def test_a_swap_ends_only_the_episodes_of_the_model_that_goes():
    stream = Stream("a", [MODEL], episodes=RULE)
    stream.push(frames_of((AROUSED, 3)), 0)
    stream.swap([replace(MODEL)])
    assert episodes_in(stream.push(frames_of((AROUSED, 1)), 0)) == []
    stream.swap([loudness_model()])
    assert episodes_in(stream.push(frames_of((AROUSED, 0.1)), 0)) == [("high_arousal", 0, 4)]


def test_ratings_on_a_users_own_scale_make_none():
    assert play((HIGH, 9), model=loudness_model(labels=False, values=["arousal"])) == []


def followed(*said):
    """Each item holds the fields of the next half second's prediction."""
    envelopes = Envelopes("mic")
    episodes = Episodes([MODEL], RULE, envelopes.stamp)
    spans = ({"start_s": n / 2, "end_s": (n + 1) / 2} for n in range(len(said)))
    made = [prediction(model=MODEL.id, **a, **b) for a, b in zip(spans, said, strict=True)]
    return [each for each in episodes.follow(made) if isinstance(each, Episode)]


def test_a_new_label_ends_the_last_one_of_the_same_speaker_only():
    sad = {"label": "sadness", "probabilities": {"anger": 0.1, "sadness": 0.9}}
    found = followed(*[{"speaker": "ada"}, {"speaker": "bo"}] * 4, *[{"speaker": "ada"} | sad] * 4)
    assert [(each.speaker, each.name, each.phase) for each in found] == [
        ("ada", "anger", "start"),
        ("bo", "anger", "start"),
        ("ada", "anger", "end"),
        ("ada", "sadness", "start"),
    ]


@pytest.mark.parametrize(("reason", "count"), [("weak_evidence", 1), ("unfamiliar_sound", 0)])
def test_arousal_counts_without_a_label_but_not_in_a_sound_unlike_speech(reason, count):
    doubt = {"state": "uncertain", "label": None, "reason": reason, "values": {"arousal": 0.9}}
    assert len(followed(*[doubt] * 8)) == count


levels = st.sampled_from([SILENCE, SILENCE, CALM, 0.4, AROUSED, HIGH])
scripts = st.lists(st.tuples(levels, st.floats(0.3, 5)), min_size=3, max_size=8)


@given(scripts, cuts, st.sampled_from([RULE, EpisodeRule(hold_s=0, release_s=1)]))
def test_any_chunking_gives_the_same_messages_and_every_start_its_end(parts, fractions, rule):
    def messages(chunks):
        stream, count, found = Stream("a", [MODEL], episodes=rule), 0, []
        for chunk in chunks:
            count += len(chunk)
            found += stream.push(chunk, count / 100)
        every = found + stream.flush()
        return [msgspec.structs.replace(x, run="", time=round(x.time, 3)) for x in every]

    frames = frames_of(*parts)
    whole = messages([frames])
    assert messages(chunked(frames, fractions)) == whole
    assert messages(np.array_split(frames, len(frames) // 30)) == whole
    for name in ("high", "high_arousal"):
        own = [each[1:] for each in episodes_in(whole) if each[0] == name]
        starts, ends = own[::2], own[1::2]
        assert starts == [(start_s, UNSET) for start_s, _ in ends]
        assert all(a <= b for a, b in pairwise(time_s for end in ends for time_s in end))


@pytest.mark.parametrize("bad", [{"arousal": 45}, {"hold_s": -1}, {"release_s": float("nan")}])
def test_a_setting_out_of_range_is_refused(bad):
    with pytest.raises(InputError, match="an episode's"):
        EpisodeRule(**bad)
