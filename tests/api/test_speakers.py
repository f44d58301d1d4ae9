import numpy as np
import pytest

import streamload
from streamload import baselines
from streamload.api.speakers import choose_voices
from streamload.errors import InputError, StreamloadWarning
from streamload.frontend.analyser import analyse
from streamload.pipeline.turns import Turn
from support.conversation import conversation

TURNS = [Turn(50, 200, "ada"), Turn(225, 400, "bo")]
RTTM = (
    "SPEAKER talk 1 0.50 1.50 <NA> <NA> ada <NA> <NA>\n"
    "SPEAKER talk 1 2.25 1.75 <NA> <NA> bo <NA> <NA>\n"
)


def grid(**tiers):
    lines = ['"ooTextFile"', '"TextGrid"', "0", "4", "<exists>", str(len(tiers))]
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', "0", "4", str(len(intervals))]
        lines += [f'{start}\n{end}\n"{text}"' for start, end, text in intervals]
    return "\n".join(lines)


NAMES = [(0, 0.5, ""), (0.5, 2, "ada"), (2.25, 4, "bo")]
WORDS = [(0.5, 2, "how are you then"), (2.25, 4, "fine")]


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding)
    return choose_voices(None, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rttm", RTTM),
        ("a.RTTM", "\ufeff;; note\r\nSPKR-INFO talk 1 <NA>\r\n" + RTTM.replace(" ", "\t")),
        ("a.rttm", RTTM + "SPEAKER talk 1 3.0 0.0 <NA> <NA> cy\n"),
        ("a.csv", "start,end,speaker\n0.5,2,ada\n2.25,4,bo\n"),
        ("a.csv", "Speaker;Start (ms);End (ms);Text\nada ;500;2000;hi\nbo;2250;4000;yes\n"),
        ("a.csv", "onset,duration,label\n0:00.5,1.5,ada\n0:02.25,1.75,bo\n"),
        ("a.csv", "start,end,text,role\n0.5,2,hi,ada\n2.25,4,yes,bo\n"),
        ("a.csv", "start,end,text,label\n0.5,2,hi,ada\n2.25,4,yes,bo\n"),
        ("a.csv", "participant,start,end,who\np01,0.5,2,ada\np01,2.25,4,bo\n"),
        ("a.csv", "start_time,end_time,speaker_label\n0.5,2,ada\n2.25,4,bo\n"),
        ("a.csv", "Name,Start,Duration\nada,0.5,1.5\nbo,2.25,1.75\n"),
        ("a.txt", "0.500000\t2.000000\tada\n2.250000\t4.000000\tbo\n"),
        ("a.TextGrid", grid(marks=NAMES)),
        ("a.TextGrid", grid(words=WORDS, Speaker=NAMES)),
        ("a.TextGrid", grid(ada=WORDS[:1], bo=WORDS[1:])),
        (
            "a.TextGrid",
            grid(
                **{
                    "ada emotion utterance": WORDS[:1],
                    "bo emotion utterance": WORDS[1:],
                    "ada emotion prediction": WORDS[:1],
                }
            ),
        ),
    ],
)
def test_turns_are_read_as_people_save_them(tmp_path, name, text):
    assert read(tmp_path, name, text).marked_turns("anything") == TURNS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.rttm", "", "no turns"),
        ("a.rttm", RTTM + "SPEAKER talk 1 5.0\n", "line 3"),
        ("a.rttm", RTTM.replace("0.50", "nan"), "line 1"),
        ("a.rttm", RTTM.replace("1.75", "-1"), "line 2"),
        ("a.rttm", RTTM.replace("0.50", "1e308"), "line 1"),
        ("a.json", "{}", "must be in one of"),
        ("a.csv", "start,end\n0,1\n", "column 'speaker'"),
        ("a.csv", "start,end,speaker\n0,1,ada\n1,2,\n", "at 1 s has no speaker"),
        ("a.csv", "start,end,speaker\n0,1,ada\n,2,bo\n", "ends at 2 s has no start"),
        ("a.csv", "start,end,speaker\n2,1,ada\n", "not after its start"),
        ("a.csv", "start,end,text\n0,1,how are you then\n", "what was said"),
        ("a.csv", "start,end,speaker\n0,1,sil\n", "only marks of silence or noise: 'sil'"),
        ("a.TextGrid", grid(words=WORDS, phones=WORDS), "cannot be speakers"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


def with_mark(mark):
    """Files that hold `TURNS`, and `mark` between them as a speaker, a tier or someone's text."""
    span = (2, 2.25, mark)
    elan = "{0}\t{0}\t{1:.3f}\t{2:.3f}\t{3}\n".format
    return [
        ("a.rttm", RTTM + f"SPEAKER talk 1 2 0.25 <NA> <NA> {mark} <NA> <NA>\n"),
        ("a.csv", f"start,end,speaker\n0.5,2,ada\n2,2.25,{mark}\n2.25,4,bo\n"),
        ("a.txt", f"0.5\t2.0\tada\n2.0\t2.25\t{mark}\n2.25\t4.0\tbo\n"),
        ("a.TextGrid", grid(marks=[*NAMES, span])),
        ("a.TextGrid", grid(words=WORDS, speaker=[*NAMES, span])),
        ("a.TextGrid", grid(ada=WORDS[:1], bo=WORDS[1:], **{mark: [(2, 2.25, "x")]})),
        ("a.TextGrid", grid(ada=[WORDS[0], (2, 4, mark)], bo=[(0, 2.25, mark), WORDS[1]])),
        ("a.txt", elan("ada", *WORDS[0]) + elan("ada", *span) + elan("bo", *WORDS[1])),
        ("a.csv", f"start,end,speaker,text\n0.5,2,ada,hi\n2,2.25,,{mark}\n2.25,4,bo,yes\n"),
    ]


@pytest.mark.parametrize("mark", ["sil", "SIL", "sp", "#", "silent", "Pause", "NON_SPEECH"])
def test_a_mark_of_silence_is_nobodys_turn_and_is_named(tmp_path, mark):
    for name, text in with_mark(mark):
        with pytest.warns(StreamloadWarning, match=f"took '{mark}' for silence"):
            assert read(tmp_path, name, text).marked_turns("a") == TURNS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mark", ["<sil>", "[SP]", "<p:>", "(pause)", "(0.3)", "{SL}"])
def test_a_mark_in_brackets_needs_no_warning(tmp_path, mark):
    for name, text in with_mark(mark):
        assert read(tmp_path, name, text).marked_turns("a") == TURNS


@pytest.mark.parametrize("person", ["Sil", "Sp", "SP", "Pau", "Silvia", "[S1]"])
def test_a_name_like_a_mark_is_a_person_even_beside_the_mark(tmp_path, person):
    with pytest.warns(StreamloadWarning, match="took 'sil', 'sp' for"):
        voices = read(tmp_path, "a.csv", f"start,end,who\n0,1,sil\n1,2,{person}\n2,3,sp\n")
    assert voices.marked_turns("a") == [Turn(100, 200, person)]


def test_whoever_is_enrolled_or_has_a_tier_of_ours_is_a_person(tmp_path, speech):
    baselines.save("Sil", analyse(speech))
    ours = grid(**{"noise style utterance": [(0, 1, "pause")]})
    assert read(tmp_path, "a.TextGrid", ours).marked_turns("a") == [Turn(0, 100, "noise")]
    voices = read(tmp_path, "a.csv", "start,end,speaker\n0,1,sil\n")
    assert voices.marked_turns("a") == [Turn(0, 100, "Sil")]


def test_a_sound_is_no_person_but_may_be_in_someones_turn(tmp_path):
    own = [(0.5, 2, "[laughter]")]
    text = grid(ada=own, bo=[(2.25, 4, "music")], **{"[noise]": [(0, 4, "fan")]})
    assert read(tmp_path, "a.TextGrid", text).marked_turns("a") == TURNS


def test_many_files_bring_one_warning(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("start,end,speaker\n0,1,ada\n1,2,sil\n")
    with pytest.warns(StreamloadWarning) as caught:
        choose_voices(None, tmp_path / "{name}.csv")
    assert len(caught) == 1


@pytest.mark.parametrize("again", ["josé", "Jose\u0301", "José:", "José."])
def test_a_name_is_one_person_however_it_is_typed(tmp_path, again):
    voices = read(tmp_path, "a.csv", f"start,end,speaker\n0,1,José\n2,3,{again}\n")
    assert {turn.speaker for turn in voices.marked_turns("a")} == {"José"}


@pytest.mark.parametrize("ending", ["", " <NA>", " <NA> <NA>", " 0.93 <NA>"])
def test_names_with_spaces_in_rttm_stay_apart(tmp_path, ending):
    text = "".join(f"SPEAKER a 1 {n} 1 <NA> <NA> Speaker {n}{ending}\n" for n in (1, 2))
    turns = read(tmp_path, "a.rttm", text).marked_turns("a")
    assert [turn.speaker for turn in turns] == ["Speaker 1", "Speaker 2"]


def test_a_name_in_another_case_brings_its_baseline(tmp_path, speech):
    streamload.enrol("ada", speech, rate_hz=16_000)
    voices = read(tmp_path, "a.csv", "start,end,speaker\n0,1,ADA\n")
    (turn,) = voices.marked_turns("a")
    assert voices.baseline(turn.speaker).name == "ada"


def test_the_only_file_that_fits_a_pattern_serves_no_other_recording(tmp_path):
    read(tmp_path, "talk.rttm", RTTM)
    with pytest.raises(InputError, match="no turns for other"):
        choose_voices(None, tmp_path / "{name}.rttm").check_marked(["other"])


def test_each_recording_gets_its_own_turns(tmp_path):
    other = "SPEAKER take.2.wav 1 0 1 <NA> <NA> cy\n"
    together = read(tmp_path, "all.rttm", RTTM + other)
    read(tmp_path, "of-talk.rttm", RTTM), read(tmp_path, "of-take.2.rttm", other)
    for voices in (together, choose_voices(None, tmp_path / "of-{name}.rttm")):
        assert voices.marked_turns("talk") == TURNS
        assert voices.marked_turns("take.2") == [Turn(0, 100, "cy")]
        with pytest.raises(InputError, match="no turns for third"):
            voices.marked_turns("third")
    with pytest.raises(InputError, match="no turns for third"):
        read(tmp_path, "one.rttm", RTTM).check_marked(["talk", "third"])


def test_counts_and_names(tmp_path, speech):
    baselines.save("ada", analyse(speech))
    assert choose_voices(None) is None
    assert [choose_voices(given).count for given in (2, "3: ada", "Auto")] == [2, 3, None]
    for voices in (
        *map(choose_voices, ("ada, ", ["ada"], "3:ada")),
        read(tmp_path, "a.rttm", RTTM),
    ):
        assert [each.name for each in voices.enrolled] == ["ada"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        *[((count,), "from 1 to 16") for count in (0, "0", "-2", "2.5", "100", True, "ada:2")],
        (("",), "needs a count"),
        (("ada,ada",), "ada twice"),
        (("1:ada,bo",), "counts 1 but names 2"),
        (("ada",), "no baseline for ada"),
        ((2, "a.rttm"), "leave out --voices"),
        ((2, None, "ada"), "--voices ada"),
        ((None, "missing.rttm"), "no such file"),
    ],
)
def test_a_bad_choice_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        choose_voices(*given)


def test_a_stream_tells_voices_apart(speech):
    stream = streamload.Stream(16_000, voices=2)
    messages = stream.push(conversation(speech)[0][:120_000]) + stream.flush()
    assert {each.speaker for each in messages} == {"s1", "s2"}


def test_a_stream_changes_its_baseline(speech):
    baselines.save("ada", analyse(speech))
    stream, seen = streamload.Stream(16_000), []
    for index, name in enumerate((None, "ada", None)):
        stream.use(name)
        messages = stream.push(speech[index * 32_000 :][:32_000])
        seen.append({each.baseline for each in messages if each.type == "prosody"})
    assert seen == [{None}, {"ada"}, {None}]


def test_a_baseline_changes_at_the_same_frame_however_the_sound_was_pushed(speech):
    baselines.save("ada", analyse(speech))

    def utterances(chunks):
        stream, messages = streamload.Stream(16_000), []
        for chunk in np.split(speech[:38_000], chunks):
            messages += stream.push(chunk)
            assert stream.speaking in (True, False)  # asking makes it catch up
        stream.use("ada")
        messages += stream.push(speech[38_000:64_000]) + stream.flush()
        return [(each.start_s, each.end_s) for each in messages if each.type == "utterance"]

    assert utterances(380) == utterances(1)
