"""The page in a real Chromium."""

import re
import shutil
import time
from urllib.parse import urlsplit

import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from streamload import baselines
from streamload.frontend.frames import RATE_HZ
from support.published import marker, prediction, prosody, status, utterance

MARKUP = "<img src=x>"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
]
# How much of each label's lane the timeline has painted in a strong colour.
INK_BY_LANE = """canvas => [2, 3, 4].map(row => {
    const { data } = canvas.getContext("2d").getImageData(0, 36 * row + 3, canvas.width, 30);
    const spread = i => Math.max(...data.slice(i, i + 3)) - Math.min(...data.slice(i, i + 3));
    return data.filter((_, i) => i % 4 === 0 && data[i + 3] > 200 && spread(i) > 40).length;
})"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium(speech, tmp_path_factory):
    """Its microphone says the demo clip."""
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs a browser: install chromium")
    voice = tmp_path_factory.mktemp("microphone") / "voice.wav"
    soundfile.write(voice, speech, RATE_HZ)
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={voice}"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=flags) as browser,
    ):
        yield browser


@pytest.fixture
def page(chromium):
    """A page that must end without a script error, and without having asked another host."""
    with chromium.new_page() as page:
        errors, hosts = [], set()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert errors == []
    assert hosts - {None} == {"127.0.0.1"}


def test_the_live_view_shows_each_stream_and_reconnects(dashboard, publisher, page):
    process, link = dashboard()
    page.goto(link)
    expect(page.get_by_text("No streams yet")).to_be_visible()
    past = [prediction(time=time.time() - hop / 2) for hop in range(20, 0, -1)]
    publisher.publish(*past, utterance(), prosody(), marker("trial 1"))
    publisher.publish(status(dropped_frames=12, clipping=True, rate_hz=48_000, delay_s=0.03))
    publisher.publish(status(stream="usb", state="device_lost", level_db=None, hint="plug it in"))

    expect(page.locator(".card h2")).to_have_text(["mic", "usb"])
    mic, usb = page.locator(".card").all()
    expect(mic.locator("header")).to_contain_text(re.compile("21 dB.*Clipping.*48 kHz.*30 ms.*12"))
    expect(mic.locator(".now")).to_contain_text(re.compile("anger75%.*State 2.*mfcc_2mfcc_1mfcc_9"))
    expect(mic.locator(".shares > *")).to_have_text(["75%", "19%", "6%"])
    expect(mic.locator(".members li")).to_have_text(["svmanger75%", "knnsadness60%"])
    expect(mic.locator(".prosody")).to_contain_text("212 Hz")
    expect(usb).to_contain_text("Plug it in")
    anger, neutral, sadness = mic.locator(".chart canvas").evaluate(INK_BY_LANE)
    assert anger > 3 * max(neutral, sadness)

    process.terminate()
    assert process.wait(60) == 0
    expect(page.locator("#connection")).to_contain_text("reconnecting")
    expect(mic).to_contain_text("No news")
    dashboard(urlsplit(link).port)
    publisher.publish(prediction(label=MARKUP, probabilities={MARKUP: 0.9, "b": 0.1}, members=None))
    expect(mic.locator(".verdict")).to_have_text(MARKUP)
    expect(mic.locator(".names div")).to_have_text([MARKUP, "b"])
    assert mic.locator("img").count() == 0

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for text in ("--ink", "--soft", "--accent", "--good", "--bad"):
            assert min(contrast(page, text, on) for on in ("--ground", "--panel", "--well")) >= 4.5
        assert min(contrast(page, f"--hue-{number}", "--panel") for number in range(8)) >= 3


def contrast(page, *variables):
    """As WCAG 2 defines it."""
    read = "name => getComputedStyle(document.documentElement).getPropertyValue(name)"

    def luminance(colour):
        shares = [byte / 255 for byte in bytes.fromhex(colour.removeprefix("#"))]
        r, g, b = (c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b

    darker, lighter = sorted(luminance(page.evaluate(read, name)) for name in variables)
    return (lighter + 0.05) / (darker + 0.05)


def drop(page, name, content):
    page.evaluate(
        """([name, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, list(content)],
    )


def test_a_dropped_file_is_analysed_and_follows_its_playback(dashboard, page, demo_clip):
    page.goto(dashboard()[1])
    drop(page, "notes.txt", b"not audio")
    expect(page.locator("#file-notices")).to_contain_text("Cannot analyse notes.txt")
    drop(page, f"{MARKUP}.opus", demo_clip.read_bytes())
    card = page.locator("#analysis .card")
    expect(card.locator("h2")).to_have_text(f"{MARKUP}.opus")
    expect(card.locator(".chip")).to_have_text(re.compile(r"^0:\d\d$"))
    expect(card).to_contain_text("emotion, whole file")
    expect(card).to_contain_text("No speech up to here")
    expect(page.locator("#file-notices")).to_be_empty()

    card.locator(".chart canvas").click()
    audio = card.locator("audio")
    assert audio.evaluate("a => a.currentTime / a.duration") == pytest.approx(0.5, abs=0.02)
    expect(card.locator(".members li").first).to_be_visible()
    before = card.locator(".members").inner_text()
    audio.evaluate("a => a.play()")
    expect(card.locator(".members")).not_to_have_text(before, use_inner_text=True)


def test_enrolling_from_the_microphone_and_a_file_then_deleting(dashboard, page, demo_clip):
    page.goto(dashboard()[1] + "#speakers")
    notices = page.locator("#enrol-notices")
    page.get_by_label("Name").fill("ada")
    page.get_by_role("button", name="Record", exact=True).click()
    expect(notices).to_contain_text("Recording")
    page.wait_for_timeout(2 * baselines.LEAST_S * 1000)  # the speaker reads
    page.get_by_role("button", name="Stop").click()
    expect(notices).to_contain_text("Enrolled ada")

    page.get_by_label("Name").fill("bob")
    page.locator("#sample").set_input_files(demo_clip)
    expect(notices).to_contain_text("Enrolled bob")
    expect(page.locator("#baseline option")).to_have_text(["none", "ada", "bob"])
    page.get_by_role("button", name="Delete ada").click()
    expect(page.locator("#enrolled b")).to_have_text(["bob"])
    assert baselines.names() == ["bob"]
