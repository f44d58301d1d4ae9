import subprocess
import sys

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings

from streamload.errors import InputError
from streamload.features.prosody import measure
from streamload.frontend.analyser import analyse
from streamload.messages import Prediction, Prosody, Result, Utterance
from streamload.models.scoring import WindowScorer
from streamload.pipeline import conversation as whole
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.stream import Stream
from streamload.pipeline.turns import Turn, alone, turn_taking
from streamload.pipeline.voices import Voices
from support.chunking import chunked, cuts
from support.conversation import conversation, share_right, two_voices
from support.models import loudness_model

IDS = {"s1": "ada", "s2": "bo"}


@pytest.fixture(scope="module")
def models():
    return [loudness_model()]


@pytest.fixture(scope="module")
def talk(speech):
    samples, turns = conversation(speech)
    return analyse(samples), turns


@pytest.fixture(scope="module")
def enrolled(speech):
    voices = two_voices(speech)
    return {name: Baseline(name, analyse(samples)) for name, samples in voices.items()}


def marked(turns):
    return Voices(marked={"talk": [Turn(round(100 * a), round(100 * b), x) for a, b, x in turns]})


def live(chunks, models, voices):
    stream = Stream("talk", models, voices=voices)
    return [each for frames in chunks for each in stream.push(frames, 0)] + stream.flush()


def in_file(chunks, models, voices):
    return list(whole.timeline(chunks, models, name="talk", voices=voices))


def results(frames, models, voices):
    return whole.classify([frames], models, name="talk", voices=voices, with_prosody=True)


def only(kind, messages):
    return [each for each in messages if isinstance(each, kind)]


def timeless(messages):
    return [msgspec.structs.replace(each, time=0, run="") for each in messages]


@pytest.mark.parametrize("count", [2, None])
def test_speech_goes_to_the_right_person(talk, models, count):
    frames, turns = talk
    messages = in_file([frames], models, Voices(count))
    for kind in (Utterance, Prediction, Prosody):
        assert share_right(only(kind, messages), turns, IDS) > 0.95


@pytest.mark.parametrize("count", [2, None])
def test_so_it_does_live_once_both_have_been_heard(talk, models, count):
    frames, turns = talk
    later = [(a + len(frames) / 100, b + len(frames) / 100, name) for a, b, name in turns]
    messages = live([frames, frames], models, Voices(count))
    for kind in (Utterance, Prediction, Prosody):
        assert share_right(only(kind, messages), later, IDS) > 0.9


@pytest.mark.parametrize("run", [in_file, live])
def test_one_person_stays_one(speech, models, run):
    assert {each.speaker for each in run([analyse(speech)], models, Voices())} == {"s1"}


@pytest.mark.parametrize("run", [in_file, live])
def test_each_enrolled_person_has_their_name_and_baseline(talk, models, enrolled, run):
    frames, turns = talk
    messages = run([frames], models, Voices(enrolled=(enrolled["bo"], enrolled["ada"])))
    assert share_right(only(Utterance, messages), turns, {"ada": "ada", "bo": "bo"}) > 0.85
    applied = {(x.speaker, x.baseline) for x in only(Prosody, messages)} - {("s1", None)}
    assert applied == {("ada", "ada"), ("bo", "bo")}


@pytest.mark.parametrize("run", [in_file, live])
def test_a_stranger_gets_no_name(talk, models, enrolled, run):
    frames, turns = talk
    messages = run([frames], models, Voices(enrolled=(enrolled["bo"],)))
    named = [each for each in only(Utterance, messages) if each.speaker == "bo"]
    assert share_right(named, turns, {"bo": "bo"}) > 0.9
    assert {x.baseline for x in only(Prosody, messages) if x.speaker != "bo"} == {None}


@pytest.mark.parametrize("run", [in_file, live])
def test_nor_the_name_of_someone_absent(speech, models, enrolled, run):
    messages = run([analyse(speech)], models, Voices(enrolled=(enrolled["bo"],)))
    assert {each.speaker for each in messages} == {"s1"}


@pytest.mark.parametrize("run", [in_file, live])
def test_with_a_count_that_leaves_no_stranger_a_short_enrolment_will_do(speech, talk, models, run):
    voices = two_voices(speech[-80_000:])  # which the conversation leaves out
    short = tuple(Baseline(name, analyse(samples)) for name, samples in voices.items())
    found = only(Utterance, run([talk[0]], models, Voices(2, short)))
    assert {each.speaker for each in found} == {"ada", "bo"}
    assert share_right(found, talk[1], {"ada": "ada", "bo": "bo"}) > 0.8


@pytest.mark.parametrize("run", [in_file, live])
@settings(max_examples=5)
@given(fractions=cuts)
def test_chunking_changes_nothing(talk, models, run, fractions):
    frames, voices = talk[0][:900], Voices(2)
    assert timeless(run(chunked(frames, fractions), models, voices)) == timeless(
        run([frames], models, voices)
    )


def test_one_person_going_on_is_not_delayed(speech, models):
    stream, frames = Stream("talk", models, voices=Voices()), analyse(speech)[:600]
    stream.push(frames[:200], 0)
    for stop in range(250, 650, 50):
        found = only(Prediction, stream.push(frames[stop - 50 : stop], 0))
        assert [each.end_s for each in found] in ([], [stop / 100])
    assert found


def test_voices_outlast_a_gap(talk, models):
    stream, frames = Stream("talk", models, voices=Voices(2)), talk[0]
    stream.push(frames[:730], 0)
    stream.skip_to(777)
    after = only(Prediction, stream.push(frames[777:1090], 0) + stream.flush())
    assert {(each.speaker, each.end_s % 0.5) for each in after} == {("s2", 0)}


def test_one_baseline_is_refused_for_several_people(models, enrolled):
    with pytest.raises(InputError, match="own baseline"):
        Stream("talk", models, voices=Voices()).use_baseline(enrolled["ada"])


def test_nothing_spans_two_marked_turns(talk, models):
    frames, turns = talk
    messages = only(Utterance | Prediction | Prosody, in_file([frames], models, marked(turns)))
    assert len(only(Utterance, messages)) >= len(turns)
    for each in messages:
        assert any(a <= each.start_s < each.end_s <= b and x == each.speaker for a, b, x in turns)


def test_short_turns_fill_a_long_window_with_one_persons_speech(speech, monkeypatch):
    samples, turns = conversation(speech)
    frames, model, scored = analyse(samples), loudness_model(window_s=10), []
    for start_s, end_s, name in turns:
        frames["level_db"][round(100 * start_s) : round(100 * end_s)] = -20 - (name == "bo")
    scoring = WindowScorer.scoring
    monkeypatch.setattr(WindowScorer, "scoring", lambda *x: scored.append(x[1]) or scoring(*x))
    found = only(Prediction, in_file([frames], [model], marked(turns)))
    assert {each.speaker for each in found} == {"ada", "bo"}
    assert all(window.size >= 500 and len(set(window.frames["level_db"])) == 1 for window in scored)


def test_overlap_and_unmarked_speech_are_nobodys(talk, models):
    turns = [(0, 4, "ada"), (2, 6, "bo"), (9, 12, "bo")]
    for each in only(Utterance | Prosody, in_file([talk[0]], models, marked(turns))):
        assert any(a <= each.start_s < each.end_s <= b for a, b in [(0, 2), (4, 6), (9, 12)])


def test_a_result_for_each_person_says_how_they_took_turns(speech, models):
    samples, turns = conversation(speech, gap_s=0.6)
    # Each has 8 s of turns, which hold up to 2 s of the clip's own silence.
    for voices, least_s, slack in ((marked(turns), 8, 0.01), (Voices(2), 6, 0.2)):
        found = only(Result, results(analyse(samples), models, voices))
        assert [IDS.get(x.speaker, x.speaker) for x in found] == ["ada", "bo"]
        assert [(x.turns, x.seq) for x in found] == [(3, found[0].seq), (3, found[0].seq + 1)]
        assert all(least_s <= each.speaking_s <= 8 for each in found)
        assert [x.answer_gap_s for x in found] == pytest.approx([0.6, 0.6], abs=slack)
        assert 3.6 <= found[1].start_s < 4.5


def test_the_other_persons_turn_is_no_pause(talk, models):
    frames, turns = talk
    ada, bo = only(Prosody, results(frames, models, marked(turns)))
    own = [measure(frames[round(100 * a) : round(100 * b)]) for a, b, x in turns if x == "ada"]
    assert ada.pause_ratio == pytest.approx(np.mean([x["pause_ratio"] for x in own]), abs=0.04)
    assert ada.run_max_s <= 3
    assert bo.pitch_hz / ada.pitch_hz == pytest.approx(0.72, abs=0.06)


def test_frames_that_wait_on_disk_give_the_same(talk, models, monkeypatch):
    expected = timeless(results(talk[0], models, Voices(2)))
    monkeypatch.setattr(whole, "IN_MEMORY_BYTES", 1000)
    assert timeless(results(talk[0], models, Voices(2))) == expected


@pytest.mark.parametrize("samples", [0, 3000, 48_000])
def test_silence_has_no_speaker(models, samples):
    frames = analyse(np.zeros(samples, np.float32))
    (result,) = results(frames, models, Voices(2))
    assert (result.state, result.speaker) == ("no_speech", None)
    assert live([frames], models, Voices(2)) == in_file([frames], models, Voices(2)) == []


def test_turns_in_another_unit_are_refused(talk, models):
    with pytest.raises(InputError, match="in seconds"):
        results(talk[0], models, marked([(0, 3000, "ada"), (3000, 5500, "bo")]))


def test_a_remark_within_a_turn_takes_none():
    talk = [Turn(0, 500, "a"), Turn(100, 150, "b"), Turn(550, 800, "a"), Turn(780, 900, "b")]
    assert turn_taking(talk, "a") == {"speaking_s": 7.5, "turns": 1, "answer_gap_s": None}
    assert turn_taking(talk, "b") == {"speaking_s": 1.7, "turns": 1, "answer_gap_s": -0.2}
    assert [turn[:2] for turn in alone(talk)] == [(0, 100), (150, 500), (550, 780), (800, 900)]


def test_nothing_of_this_loads_unless_asked_for(demo_clip):
    script = (
        "import sys, streamload; streamload.Stream(16000); streamload.classify(sys.argv[1]);"
        "assert not [name for name in sys.modules if name.startswith('streamload.voices')]"
    )
    subprocess.run([sys.executable, "-c", script, str(demo_clip)], check=True)
