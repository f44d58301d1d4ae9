"""The page in a real Chromium."""

import csv
import io
import re
import shutil
import time
from urllib.parse import urlsplit
from zipfile import ZipFile

import numpy as np
import pytest
from playwright.sync_api import expect

import streamload
from streamload import baselines
from support.channels import two_people
from support.conversation import conversation, two_voices
from support.media import write_wav
from support.published import episode, marker, prediction, prosody, status, utterance

MARKUP = "<img src=x>"
# The share of a lane's width that is painted in a strong colour, between two shares of it.
INK = """(chart, [name, from, to]) => {
    const row = [...chart.querySelectorAll(".names > *")].findIndex(x => x.textContent === name);
    const canvas = chart.querySelector("canvas");
    const [left, width] = [from, to - from].map(share => Math.round(share * canvas.width));
    const { data } = canvas.getContext("2d").getImageData(left, 28 * row + 3, width, 22);
    const spread = i => Math.max(...data.slice(i, i + 3)) - Math.min(...data.slice(i, i + 3));
    const inked = data.filter((_, i) => i % 4 === 0 && data[i + 3] > 60 && spread(i) > 40);
    return row < 0 ? null : inked.length / (22 * width);
}"""


def ink(page, lane, start_s=0, end_s=30):
    """Seconds count from the left edge of a live timeline."""
    return page.locator("#stream .chart").evaluate(INK, [lane, start_s / 30, end_s / 30])


def talk(origin, start_s, end_s, **fields):
    """Predictions for audio whose 0 s was captured at `origin`."""
    ends_s = np.arange(start_s + 0.5, end_s + 0.1, 0.5).tolist()
    return [prediction(time=origin + at, start_s=start_s, end_s=at, **fields) for at in ends_s]


@pytest.fixture
def live(page, publisher):
    """Stop the page's clock, so that nothing ages however slow the machine is."""
    page.add_init_script("window.late_s = 0; performance.now = () => 1000 * late_s")

    def wait(seconds):
        page.evaluate("seconds => { late_s += seconds }", seconds)

    return wait


def drop(page, *paths):
    """As the desktop does it, which alone can drop a folder."""
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    expect(page.locator("#connection")).not_to_be_empty()
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": data})


def download(page, button, format_, of):
    page.get_by_label(of, exact=True).select_option(label=format_)
    with page.expect_download() as started:
        page.get_by_role("button", name=button, exact=True).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def contrast(page, *variables):
    """As WCAG 2 defines it."""
    read = "name => getComputedStyle(document.documentElement).getPropertyValue(name)"

    def luminance(colour):
        shares = [byte / 255 for byte in bytes.fromhex(colour.removeprefix("#"))]
        r, g, b = (c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b

    darker, lighter = sorted(luminance(page.evaluate(read, name)) for name in variables)
    return (lighter + 0.05) / (darker + 0.05)


def test_a_card_shows_people_values_episodes_and_reasons(
    dashboard, publisher, page, live, serious_findings
):
    process, link = dashboard()
    page.goto(link.removesuffix("/"))
    expect(page.get_by_text("No streams yet")).to_be_visible()
    origin = time.time() - 30
    ada = {"speaker": "ada", "baseline": "ada", "values": {"arousal": 0.8, "valence": -0.1}}
    unsure = {"label": None, "state": "uncertain", "reason": "unfamiliar_sound", "speaker": "s2"}
    publisher.publish(
        *talk(origin, 2, 10, **ada),
        utterance(time=origin + 10, start_s=2, end_s=10, **ada),
        episode(time=origin + 14, start_s=4, end_s=10, speaker="ada"),
        *talk(origin, 20, 30, **unsure, values={"arousal": 0.1, "valence": 0.25}),
        episode(time=origin + 30, start_s=25, speaker="s2", name="high_arousal"),
        prosody(time=origin + 30, end_s=30),
        status(time=origin + 30, dropped_frames=12, rate_hz=48_000, delay_s=0.03, baseline="ada"),
    )
    card = page.locator("#stream .card")
    expect(card.locator("header")).to_contain_text(re.compile("mic.*Speech.*21 dB.*Baselineada"))
    expect(card.locator(".health")).to_contain_text(re.compile("48 kHz.*30 ms.*12 frames"))
    now = card.locator(".now")
    expect(now).to_contain_text(
        re.compile("s2uncertain.*unlike the training.*high arousal episode")
    )
    expect(now.get_by_role("img")).to_have_accessible_name("Arousal 0.10, valence 0.25")
    expect(card.locator(".readings > :has(.bar)")).to_have_text(["75%", "19%", "6%"])
    expect(card.locator(".members li")).to_have_text(["svmanger75%", "knnsadness60%"])
    expect(card.locator(".members")).to_contain_text(re.compile("state 2.*mfcc_2mfcc_1mfcc_9"))
    expect(card.locator(".prosody")).to_contain_text("212 Hz")
    assert ink(page, "anger") > 3 * max(ink(page, "neutral"), ink(page, "sadness"))
    assert ink(page, "arousal", 3, 9) > 2 * ink(page, "arousal", 21, 29) > 0
    assert ink(page, "ada", 5, 9) > 0.5 > ink(page, "episodes", 6, 9) > 0.3
    assert ink(page, "ada", 11, 30) == ink(page, "s2", 0, 19) == ink(page, "episodes", 11, 30) == 0

    card.get_by_role("slider").focus()
    page.keyboard.press("Home")
    for _ in range(8):
        page.keyboard.press("ArrowRight")
    expect(now).to_contain_text(re.compile("ada.*anger75%.*anger episode.*baseline of ada"))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(card.locator("tr").last).to_have_text("knn10%30%60%")
    expect(now).to_contain_text("uncertain")
    assert serious_findings() == []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert min(contrast(page, f"--hue-{number}", "--panel") for number in range(8)) >= 3

    process.terminate()
    assert process.wait(60) == 0
    expect(page.locator("#connection")).to_contain_text("reconnecting")
    dashboard(urlsplit(link).port)
    load = {"high": 0.2, "low": 0.7, "medium": 0.1}
    publisher.publish(
        prediction(run="2", label=MARKUP, probabilities={MARKUP: 0.9, "b": 0.1}, speaker=MARKUP),
        prediction(run="2", task="load", label="low", probabilities=load, members=None),
        prediction(run="2", task="tlx", label=None, probabilities=None, values={"tlx": 42.0}),
        status(run="2"),
    )
    expect(card.locator(".verdict")).to_have_text([MARKUP, "low", "42"])
    expect(card.locator(".names div")).to_have_text([MARKUP, "b", "low", "medium", "high", "tlx"])
    assert card.locator("img").count() == 0


def test_nothing_old_looks_current(dashboard, publisher, page, live):
    page.goto(dashboard()[1])
    card, link = page.locator("#stream .card"), page.locator("#connection")
    origin = time.time() - 30

    # Seven seconds are played, twelve are paused, and the utterance goes on afterwards.
    publisher.publish(*talk(origin, 1, 7), status(time=origin + 7.1, state="paused"))
    expect(link).to_contain_text("Paused")
    publisher.publish(
        status(time=origin + 19),
        *talk(origin + 12, 7, 12),
        utterance(time=origin + 24, start_s=1, end_s=12),
        prosody(time=origin + 24, end_s=12),
        status(time=origin + 30, state="no_speech"),
    )
    expect(card.locator(".now")).to_contain_text(re.compile(r"\d s ago"))
    expect(card.locator(".prosody .old").first).to_contain_text("212 Hz")
    expect(link).to_contain_text("Live")
    assert min(ink(page, "utterances", 3, 6), ink(page, "utterances", 21, 23)) > 0.5
    assert ink(page, "utterances", 8, 18) == 0

    publisher.publish(status(run="another participant's"))
    expect(card).to_contain_text("No speech yet")
    expect(card).not_to_contain_text("212")

    publisher.publish(prediction(stream="demo"), status(stream="demo", state="ended"))
    expect(page.locator(".tile .row")).to_have_text([re.compile("mic"), re.compile("demo.*Ended")])
    expect(card.locator("h2")).to_have_text("mic")
    page.locator(".tile").last.click()
    expect(card.get_by_role("slider")).to_have_attribute("aria-valuetext", "end")
    expect(card.locator(".now")).to_contain_text("ago")

    live(5)
    expect(link).to_contain_text("Waiting for the daemon")
    time.sleep(4)  # the server's clock runs on, and it must tell a new page how old the news is
    page.reload()
    expect(page.locator(".tile .row").last).to_contain_text("No news")
    expect(link).to_contain_text("Waiting for the daemon")


def test_a_dozen_streams_and_every_marker_can_be_seen(
    dashboard, publisher, page, live, serious_findings
):
    page.goto(dashboard()[1])
    texts = [f"{MARKUP} " + "the second trial of the long block, " * 5, "b", "c"]
    publisher.publish(*(marker(text, seq=seq) for seq, text in enumerate(texts)))
    expect(page.locator("#markers span")).to_have_text(texts[::-1])
    for number in range(12, 0, -1):
        publisher.publish(prediction(stream=f"booth-{number}"), status(stream=f"booth-{number}"))
    publisher.publish(status(stream="booth-2", state="device_lost", hint="plug it in"))
    tiles = page.locator(".tile")
    expect(tiles.locator(".row b")).to_have_text([f"booth-{number}" for number in range(1, 13)])
    expect(tiles.last).to_be_in_viewport(ratio=1)
    tiles.nth(1).press("Enter")
    expect(page.locator("#stream")).to_contain_text(re.compile("Device lost.*Plug it in"))
    assert serious_findings() == []


def test_a_phone_keeps_words_whole_and_the_chart_still(dashboard, publisher, page, live):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(dashboard()[1])
    both = {"values": {"arousal": 0.0, "valence": 0.0}, "probabilities": {"happiness": 1.0}}
    publisher.publish(prediction(label="happiness", **both), status())
    word, chart = page.locator(".verdict"), page.get_by_role("slider")
    expect(word).to_have_text("happiness")
    expect(page.locator(".level")).to_contain_text("21 dB")
    assert word.evaluate("p => p.scrollWidth <= p.clientWidth && p.clientHeight < 50")
    before = chart.bounding_box()
    publisher.publish(
        prediction(label=None, state="uncertain", reason="no_better_than_chance", **both),
        status(clipping=True, level_db=-1.0, hint="the input is clipping: lower its gain"),
    )
    expect(page.locator("#stream")).to_contain_text(re.compile("Clipping.*chance.*lower its gain"))
    assert chart.bounding_box() == before
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_dropped_files_are_all_analysed_kept_and_exported(
    dashboard, page, demo_clip, speech, tmp_path, serious_findings
):
    (folder := tmp_path / "study" / "day 1").mkdir(parents=True)
    write_wav(folder / "long.wav", np.pad(speech, (0, 4 * len(speech))))
    for ignored in ("notes.csv", "._long.wav"):
        (folder / ignored).write_text("not audio")
    (notes := tmp_path / "notes.txt").write_text("not audio")
    shutil.copy(demo_clip, clip := tmp_path / f"={MARKUP}; a; b.opus")
    page.goto(dashboard()[1])
    drop(page, folder.parent, notes, clip)
    expect(page.locator("#file-rows th")).to_have_text(["study/day 1/long.wav", clip.name])
    expect(page.locator("#file-notices p")).to_have_text([re.compile("Cannot analyse notes.txt")])
    expect(page.locator("#download-all")).to_be_enabled()
    card = page.locator("#analysis")
    expect(card.locator(".results")).to_contain_text(re.compile(r"whole file.*0:1\d \(1\d%\)"))
    expect(card.locator(".members li").first).to_be_visible()
    assert serious_findings() == []

    card.get_by_role("slider", name="The whole recording").click()
    audio, timeline = card.locator("audio"), card.get_by_role("slider", name="Timeline")
    assert audio.evaluate("a => a.currentTime / a.duration") == pytest.approx(0.5, abs=0.02)
    expect(card.locator(".now")).to_contain_text("earlier")
    timeline.press("Home")
    timeline.press(" ")
    expect(timeline).to_have_attribute("aria-valuetext", re.compile("0:(0[2-9]|[1-5].)"))
    page.get_by_role("link", name="Speakers").click()
    expect(audio).to_have_js_property("paused", True)

    page.get_by_role("link", name="File").click()
    page.reload()
    expect(card.locator("h2")).to_have_text(clip.name)
    expect(card.locator(".members li").first).to_be_visible()
    _, table = download(page, "Download all", "Result, CSV", "Format for all recordings")
    rows = list(csv.DictReader(io.StringIO(table.decode())))
    assert [row["file"] for row in rows] == ["study/day 1/long.wav", f"'{clip.name}"]
    for label, expected in streamload.classify(clip).probabilities.items():
        assert float(rows[1][f"p_{label}"]) == pytest.approx(expected)
    name, grid = download(page, "Download", "Praat TextGrid", "Format")
    streamload.export(streamload.timeline(clip), tmp_path / name)
    assert grid == (tmp_path / name).read_bytes()
    _, zipped = download(page, "Download all", "Audacity labels", "Format for all recordings")
    assert len(ZipFile(io.BytesIO(zipped)).namelist()) == 2

    page.get_by_role("button", name="Remove").click()
    expect(card.locator("h2")).to_have_text("study/day 1/long.wav")
    page.reload()
    expect(card.locator("h2")).to_have_text("study/day 1/long.wav")


def test_a_result_says_when_its_baseline_has_changed(dashboard, page, demo_clip):
    page.goto(dashboard()[1] + "#file")
    streamload.enrol("ada", demo_clip)
    page.get_by_label("Baseline").select_option("ada")
    page.locator("#recording").set_input_files(demo_clip)
    results, doubts = page.locator(".results"), page.locator("#doubts")
    expect(results).to_contain_text("Baselineada")
    expect(page.locator("#download")).to_be_enabled()
    expect(doubts).to_be_empty()
    streamload.enrol("ada", demo_clip, replace=True)
    expect(doubts).to_contain_text("ada has been replaced")
    baselines.delete("ada")
    expect(doubts).to_contain_text("ada has been deleted")
    page.get_by_role("button", name="Analyse again").click()
    expect(results).to_contain_text("Baselinenone")
    expect(page.locator("#file-rows tr")).to_have_count(1)
    expect(doubts).to_be_empty()


def test_each_voice_of_a_file_gets_a_result_and_a_lane(dashboard, page, speech, tmp_path):
    for name, voice in two_voices(speech).items():
        streamload.enrol(name, voice, rate_hz=16_000)
    page.goto(dashboard()[1] + "#file")
    expect(page.locator("#baseline option")).to_have_count(3)
    page.get_by_label("Voices").select_option(label="those enrolled")
    clip = write_wav(tmp_path / "interview.wav", conversation(speech)[0])
    page.locator("#recording").set_input_files(clip)
    expect(page.locator(".result h3")).to_contain_text(["ada, in 0:0", "bo, in 0:0"])
    expect(page.locator(".main .names b")).to_have_text(["ada", "bo"])
    _, turns = download(page, "Download", "Speaker turns, RTTM", "Format")
    assert {line.split()[7] for line in turns.splitlines()} == {b"ada", b"bo"}

    page.get_by_label("Voices").select_option(label="one on each channel")
    page.locator("#recording").set_input_files(write_wav(tmp_path / "call.wav", two_people(speech)))
    expect(page.locator(".result h3")).to_contain_text(["channel 1, in 0:0", "channel 2, in 0:0"])
    expect(page.locator(".main .names b")).to_have_text(["channel 1", "channel 2"])
    _, turns = download(page, "Download", "Speaker turns, RTTM", "Format")
    assert [line.split()[7] for line in turns.splitlines()] == [b"call-1", b"call-2"]


def test_enrolling_saves_only_what_the_user_finished_under_the_last_name(
    dashboard, page, demo_clip, serious_findings
):
    page.add_init_script("""
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = async wish => window.microphone = await open(wish);
    """)
    page.goto(dashboard()[1] + "#speakers")
    notices, name = page.locator("#enrol-notices"), page.get_by_label("Name")
    streamload.enrol("ada", demo_clip)
    expect(page.locator("#enrolled b")).to_have_text(["ada"])
    stored = (baselines.folder() / "ada.npz").read_bytes()
    name.fill("ada")

    def record():
        page.get_by_role("button", name="Record", exact=True).click()
        expect(notices).to_contain_text("Recording.")

    for way_out in (
        page.get_by_role("button", name="Cancel"),
        page.get_by_role("link", name="Live"),
    ):
        record()
        way_out.click()
        expect(notices).to_contain_text("discarded")
        expect(page.locator("#record")).not_to_contain_text("Save")
        page.wait_for_timeout(200)
        assert page.evaluate("microphone.active") is False
    page.get_by_role("link", name="Speakers").click()

    record()
    name.fill("bo")
    page.wait_for_timeout(2 * baselines.LEAST_S * 1000)  # the speaker reads
    page.get_by_role("button", name="Stop").click()
    expect(notices).to_contain_text("Enrolled bo")

    name.fill("ada")
    with page.expect_event("dialog") as asked:
        drop(page, demo_clip, demo_clip)
    asked.value.dismiss()
    expect(notices).to_contain_text("not saved yet")
    name.fill("cy")
    page.get_by_role("button", name="Save").click()
    expect(notices).to_contain_text(re.compile(r"Enrolled cy from 2\d s"))
    assert (baselines.folder() / "ada.npz").read_bytes() == stored
    assert serious_findings() == []

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete ada").click()
    expect(page.locator("#enrolled b")).to_have_text(["bo", "cy"])
    assert baselines.names() == ["bo", "cy"]
