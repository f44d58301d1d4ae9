import json
import os
import pty
import signal
import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from streamload.outputs.terminal import LiveView, line
from support.published import episode, marker, prediction, prosody, status, utterance

NUMBERS = {"label": None, "probabilities": None, "values": {"effort": 61.5}}


def drawn(*messages, height=40):
    console = Console(width=80, height=height, color_system=None)
    view = LiveView(console)
    for message in messages:
        view.add(message)
    with console.capture() as capture:
        console.print(view)
    return [row for row in capture.get().splitlines() if row]


@pytest.mark.parametrize(
    ("message", "ending"),
    [
        (prediction(), "prediction/emotion/mic/  1.5-4.5 s  anger 75%"),
        (utterance(state="uncertain", label=None), "uncertain (anger 75%)"),
        (prediction(speaker="ada", values={"arousal": -0.001}), "ada: anger 75%  arousal 0.00"),
        (prediction(**NUMBERS), "1.5-4.5 s  effort 61.50"),
        (
            prediction(**NUMBERS, state="uncertain", reason="no_baseline"),
            "uncertain (no_baseline, see `streamload enrol`)  effort 61.50",
        ),
        (
            prediction(state="uncertain", label=None, reason="weak_evidence"),
            "uncertain (anger 75%; weak_evidence)",
        ),
        (episode(speaker="ada"), "episode/emotion/mic/  1.5 s  ada: anger starts"),
        (episode(end_s=9), "1.5-9.0 s  anger ends (peak 0.75)"),
        (status(baseline="ada"), "speech  -21 dB  baseline ada"),
        (prosody(), "prosody/mic/  pitch 212 Hz  loudness -24 dB  pauses 25%"),
        (status(clipping=True, dropped_frames=7), "speech  -21 dB  clipping  7 frames dropped"),
        (status(state="device_lost", level_db=None, hint="plug it in"), "device_lost  plug it in"),
        (marker("essai n° 1"), "marker/all/  essai n° 1"),
        (marker("a\nb\x1b[2J"), r"a\nb\x1b[2J"),
    ],
)
def test_a_line_gives_the_topic_and_the_gist(message, ending):
    assert line(message).endswith(ending)


@given(st.text())
def test_no_text_can_break_a_line_or_steer_the_terminal(text):
    assert line(marker(text)).isprintable()


def test_the_live_view_shows_level_state_and_a_bar_for_each_label():
    heading, title, anger, neutral, _, _ = drawn(status(), prediction(), prosody())
    assert heading.split()[-3:] == ["-21", "dB", "speech"]
    assert "state 2: mfcc_2, mfcc_1, mfcc_9" in title
    assert anger.split()[:2] == [">", "anger"]
    assert (anger.count("━"), neutral.count("━")) == (22, 6)


def test_arousal_and_valence_grow_from_the_middle_and_other_values_are_plain():
    *_, arousal, valence = drawn(prediction(values={"arousal": 0.4, "valence": -1.2}))
    assert arousal.split() == ["arousal", "·" * 15 + "━" * 6 + "·" * 9, "0.40"]
    assert valence.split() == ["valence", "━" * 15 + "·" * 15, "-1.20"]
    assert drawn(prediction(**NUMBERS))[-1].split() == ["effort", "61.50"]


def test_load_is_shown_from_low_to_high():
    rows = drawn(prediction(label="low", probabilities={"high": 0.1, "low": 0.7, "medium": 0.2}))
    assert [row[4:].split()[0] for row in rows[-3:]] == ["low", "medium", "high"]


def test_an_episode_is_shown_until_it_ends():
    starts = [episode(speaker="ada"), episode(speaker="bo")]
    assert drawn(*starts)[-1].split() == ["episode:", "ada:", "anger,", "bo:", "anger"]
    assert drawn(*starts, episode(speaker="ada", end_s=3))[-1].split()[1:] == ["bo:", "anger"]


def test_labels_are_not_markup():
    rows = drawn(prediction(label="[/bold]", probabilities={"[/bold]": 1.0, "[red]x": 0.0}))
    assert "[/bold]" in rows[-2]
    assert "[red]x" in rows[-1]


def test_streams_that_do_not_fit_get_a_line_each():
    rows = drawn(*(prediction(stream=f"mic{number}") for number in range(10)), height=24)
    assert [row.split() for row in rows] == [[f"mic{n}", "anger", "75%"] for n in range(10)]


def test_streams_that_have_ended_never_hide_a_new_one():
    gone = [status(stream=f"guest{number}", state="ended") for number in range(50)]
    (row,) = drawn(*gone, status(stream="new"), height=24)
    assert row.split()[0] == "new"


def test_subscribe_prints_each_body_of_its_prefix_as_it_comes(publisher, launch):
    process = launch("subscribe", "prediction/emotion/mic/", "--json")
    publisher.wait_for_subscriber()
    publisher.publish(status(), prediction(stream="mic2"), wanted := prediction())
    assert json.loads(process.stdout.readline()) == msgspec.to_builtins(wanted)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_subscribe_finishes_its_exports(publisher, launch, tmp_path, stop):
    labels = tmp_path / "labels.txt"
    process = launch("subscribe", "--endpoint", publisher.endpoint, "--out", labels)
    publisher.wait_for_subscriber()
    publisher.publish(message := utterance())
    assert process.stdout.readline() == line(message) + "\n"
    process.send_signal(stop)
    assert process.wait(60) == 0
    assert "anger" in labels.read_text()


def test_more_signals_do_not_cost_subscribe_its_picture(publisher, launch, tmp_path):
    process = launch("subscribe", "--prosody", "--plot", picture := tmp_path / "session.svg")
    publisher.wait_for_subscriber()
    publisher.publish(prosody(), utterance())
    process.stdout.readline(), process.stdout.readline()
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
        time.sleep(0.05)
    assert "anger" in picture.read_text()
    assert "pitch" in picture.read_text()


def test_subscribe_draws_bars_on_a_terminal(publisher, launch):
    screen, terminal = pty.openpty()
    launch("subscribe", stdout=terminal, env=os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"})
    os.close(terminal)
    publisher.wait_for_subscriber()
    publisher.publish(marker("trial 1"), status(), prediction())
    seen = b""
    while b"sadness" not in seen:
        seen += os.read(screen, 4096)
    os.close(screen)
    assert b"marker/all/  trial 1" in seen
    assert ("━" * 22).encode() in seen


def test_subscribe_refuses_a_prefix_that_nothing_can_match(refusal):
    assert "prediction/, utterance/" in refusal("subscribe", "predictions")
