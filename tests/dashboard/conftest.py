import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from streamload.audio.files import read
from streamload.frontend.frames import RATE_HZ

AXE = Path(__file__).parents[2] / "examples" / "node_modules" / "axe-core" / "axe.min.js"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
]

expect.set_options(timeout=60_000)


@pytest.fixture
def dashboard(launch, publisher):
    """Start the dashboard, and return it with its link once it is ready for messages."""

    def start(port=0, *options):
        process = launch("dashboard", "--port", port, *options)
        link = process.stdout.readline().strip()
        assert link, process.stderr.read()
        publisher.wait_for_subscriber()
        return process, link

    return start


@pytest.fixture(scope="module")
def chromium(speech, tmp_path_factory):
    """Its microphone plays a real reader or, without the corpora, the demo clip."""
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs a browser: install chromium")
    if corpora := os.environ.get("STREAMLOAD_CORPORA"):
        clips = sorted(Path(corpora, "librispeech/audio").glob("1089-*"))[:4]
        speech = np.concatenate(list(map(read, clips)))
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
    with chromium.new_page(viewport={"width": 1280, "height": 720}) as page:
        errors, hosts = [], set()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
    assert errors == []
    assert hosts - {None} == {"127.0.0.1"}


@pytest.fixture
def serious_findings(page):
    """What axe-core finds seriously wrong with the page as it stands, in both themes."""
    if not AXE.is_file():
        pytest.skip("needs axe-core: npm ci --prefix examples")

    def find():
        page.evaluate(AXE.read_text())
        found = []
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            found += page.evaluate("axe.run({ preload: false })")["violations"]
        return [
            (each["id"], node["html"], node["failureSummary"])
            for each in found
            for node in each["nodes"]
            if node["impact"] in ("serious", "critical")
        ]

    return find
