import csv
from xml.etree import ElementTree

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call
from PIL import Image

from streamload.errors import StreamloadWarning
from streamload.messages import Result
from streamload.outputs.exports import export, writing
from streamload.outputs.exports.plot import COLOURS
from support.published import episode, marker, prediction, prosody, status, utterance

BEGAN = 1_800_000_000
ODD = 'say "é" $\\frac$ <b>'


def spanning(make, start_s, end_s, began=BEGAN, **fields):
    return make(start_s=start_s, end_s=end_s, time=began + end_s, **fields)


SESSION = [
    status(),
    spanning(prediction, 1, 2),
    spanning(prediction, 1, 2.5),
    spanning(prosody, 1, 2.5),
    marker("trial\t1", time=BEGAN + 2.75),
    spanning(prediction, 1, 3, state="uncertain", label=None),
    spanning(utterance, 1, 3.25),
    spanning(prediction, 5, 6, label=ODD, probabilities={ODD: 1.0}),
    spanning(utterance, 5, 6, label=ODD),
]
INTERVIEW = [
    spanning(utterance, 1, 3, speaker="ada", values={"arousal": 0.75}),
    episode(name="high_arousal", speaker="ada", time=BEGAN + 3),
    episode(start_s=2, speaker="ada", time=BEGAN + 4),
    spanning(utterance, 3, 4, speaker="ada", values={"arousal": 0.5}),
    spanning(utterance, 4.5, 6, speaker="bo b", label="neutral", values={"arousal": -0.125}),
    episode(name="high_arousal", speaker="ada", end_s=4, time=BEGAN + 8),
    spanning(utterance, 7, 9, speaker="ada", values={"arousal": 0.25}),
]


def read_by_praat(path):
    grid, tiers = parselmouth.read(str(path)), {}
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        if call(grid, "Is interval tier", tier):
            noun, queries = "interval", ("start time", "end time", "label")
        else:
            noun, queries = "point", ("time", "label")
        tiers[call(grid, "Get tier name", tier)] = [
            tuple(call(grid, f"Get {query} of {noun}", tier, item) for query in queries)
            for item in range(1, call(grid, f"Get number of {noun}s", tier) + 1)
        ]
    return tiers


def test_praat_reads_the_textgrid(tmp_path):
    export(SESSION, tmp_path / "a.TextGrid")
    assert read_by_praat(tmp_path / "a.TextGrid") == {
        "emotion prediction": [
            (0, 1, ""),
            (1, 2.5, "anger"),
            (2.5, 3, "uncertain"),
            (3, 5, ""),
            (5, 6, ODD),
        ],
        "emotion utterance": [(0, 1, ""), (1, 3.25, "anger"), (3.25, 5, ""), (5, 6, ODD)],
        "markers": [(2.75, "trial\t1")],
    }


def test_each_person_has_tiers_and_values_and_episodes_follow_the_labels(tmp_path):
    export(INTERVIEW, tmp_path / "a.TextGrid")
    tiers = read_by_praat(tmp_path / "a.TextGrid")
    assert [(name, [each for each in tier if each[2]]) for name, tier in tiers.items()] == [
        ("ada emotion utterance", [(1, 3, "anger"), (3, 4, "anger"), (7, 9, "anger")]),
        ("bo b emotion utterance", [(4.5, 6, "neutral")]),
        ("ada emotion arousal", [(1, 3, "0.75"), (3, 4, "0.5"), (7, 9, "0.25")]),
        ("bo b emotion arousal", [(4.5, 6, "-0.125")]),
        ("ada emotion high_arousal", [(1.5, 4, "high_arousal")]),
        ("ada emotion episode", [(2, 9, "anger")]),  # it had not ended
    ]


def test_audacity_labels_name_the_person_only_where_there_are_several(tmp_path):
    def texts(messages):
        export(messages, tmp_path / "a.txt", replace=True)
        return [line.split("\t")[2] for line in (tmp_path / "a.txt").read_text().splitlines()]

    assert texts(INTERVIEW) == ["ada: anger", "ada: anger", "bo b: neutral", "ada: anger"]
    assert texts(INTERVIEW[:2]) == ["anger"]
    assert texts([episode(), episode(end_s=3)]) == ["anger"]


def test_rttm_has_a_line_of_ten_fields_for_each_turn(tmp_path):
    export([*INTERVIEW, spanning(utterance, 1, 3, speaker="ada", task="load")], tmp_path / "a.rttm")
    assert (tmp_path / "a.rttm").read_text().splitlines() == [
        "SPEAKER mic 1 1.000 3.000 <NA> <NA> ada <NA> <NA>",
        "SPEAKER mic 1 4.500 1.500 <NA> <NA> bo_b <NA> <NA>",
        "SPEAKER mic 1 7.000 2.000 <NA> <NA> ada <NA> <NA>",
    ]


def test_rttm_gives_the_channels_of_a_file_as_the_people_of_one_recording(tmp_path):
    with writing([tmp_path / "a.rttm"]) as add:
        for channel in (1, 2):
            add(spanning(utterance, channel, 3, stream=f"call-{channel}"), {"file": "in/call.wav"})
    rows = [line.split() for line in (tmp_path / "a.rttm").read_text().splitlines()]
    assert [(row[1], row[7]) for row in rows] == [("call", "call-1"), ("call", "call-2")]


def test_a_model_of_numbers_alone_is_annotated_and_drawn(tmp_path):
    numbers = {"task": "tlx", "label": None, "probabilities": None, "values": {"effort": 61.5}}
    messages = [spanning(make, 1, 2, **numbers) for make in (prediction, utterance)]
    for name in ("a.txt", "a.svg"):
        export(messages, tmp_path / name)
    assert (tmp_path / "a.txt").read_text() == "1.000000\t2.000000\teffort 61.50\n"
    assert "effort" in heights_of_texts(tmp_path / "a.svg")


def heights_of_texts(path):
    """How far down the picture each text is."""
    texts = ElementTree.parse(path).getroot().iterfind(".//{*}text")
    return {each.text: float(each.get("y", "nan")) for each in texts}


def test_the_picture_has_turns_each_person_and_the_prosody(tmp_path):
    export([*INTERVIEW, spanning(prosody, 1, 3, speaker="ada")], tmp_path / "a.svg", prosody=True)
    texts = heights_of_texts(tmp_path / "a.svg")
    assert {"turns", "ada: emotion", "bo b: emotion", "arousal", "prosody", "pitch"} <= set(texts)


def test_the_picture_shows_load_from_low_to_high_and_says_why_it_is_uncertain(tmp_path):
    stored = {"high": 0.5, "low": 0.25, "medium": 0.25}
    doubt = {"state": "uncertain", "label": None, "reason": "no_baseline"}
    export([prediction(task="load", probabilities=stored, **doubt)], tmp_path / "a.svg")
    texts = heights_of_texts(tmp_path / "a.svg")
    assert texts["low"] < texts["medium"] < texts["high"]
    assert "mic: load (uncertain throughout: no_baseline)" in texts


def test_later_and_restarted_streams_share_one_clock(tmp_path):
    messages = [
        spanning(utterance, 1, 2),
        spanning(utterance, 1, 2, began=BEGAN + 5, stream="guest"),
        spanning(utterance, 1, 2, began=BEGAN + 10),
    ]
    export(messages, tmp_path / "a.TextGrid")
    tiers = read_by_praat(tmp_path / "a.TextGrid")
    assert {name: [start for start, _, text in tier if text] for name, tier in tiers.items()} == {
        "mic emotion utterance": [1, 11],
        "guest emotion utterance": [6],
    }


def test_a_second_piped_recording_follows_the_first_that_outran_the_clock(tmp_path):
    messages = [
        utterance(run=run, start_s=start_s, end_s=start_s + 2, time=BEGAN + came_s)
        for run, came_s in (("first", 0), ("second", 1))
        for start_s in (1, 20)
    ]
    export(messages, tmp_path / "a.TextGrid")
    (tier,) = read_by_praat(tmp_path / "a.TextGrid").values()
    assert [each[:2] for each in tier if each[2]] == [(1, 3), (20, 22), (22, 24), (41, 43)]


def test_one_result_needs_no_list(tmp_path):
    export(prediction(Result), tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == "1.500000\t4.500000\tanger\n"


def test_audacity_labels_are_one_line_each(tmp_path):
    export(SESSION, tmp_path / "a.txt")
    with (tmp_path / "a.txt").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert [(float(start), float(end), text) for start, end, text in rows] == [
        (1, 3.25, "anger"),
        (2.75, 2.75, "trial 1"),
        (5, 6, ODD),
    ]


def test_silence_gives_files_that_still_open(tmp_path):
    for name in ("a.TextGrid", "a.png"):
        export([status()], tmp_path / name)
    assert read_by_praat(tmp_path / "a.TextGrid") == {"no speech": [(0, 1, "")]}
    assert Image.open(tmp_path / "a.png").width > 1000


def test_the_picture_is_solid_where_and_as_far_as_the_label_held(tmp_path):
    def solid_columns(end_s):
        messages = [spanning(prediction, 0, end_s), spanning(prediction, 9, 10, label="neutral")]
        export(messages, tmp_path / "a.png", replace=True)
        pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))
        return (pixels == list(bytes.fromhex(COLOURS[0][1:]))).all(axis=2).any(axis=0).sum()

    assert solid_columns(6) / solid_columns(2) == pytest.approx(3, abs=0.05)


def test_labels_stay_text_in_the_picture(tmp_path):
    export(SESSION, tmp_path / "a.svg")
    assert ODD in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_a_picture_of_too_many_streams_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("streamload.outputs.exports.plot.MAX_PANELS", 2)
    with pytest.warns(StreamloadWarning, match="first 2 of 3"):
        export([prediction(stream=name) for name in "abc"], tmp_path / "a.pdf")
