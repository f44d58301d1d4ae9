"""The dashboard's picture in the docs: the real daemon and the shipped model on the demo clip.

python -m streamload_tools.maintenance.screenshot docs/dashboard.png
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile
import typer
from playwright.sync_api import sync_playwright

from streamload.audio.files import read
from streamload.cli.daemon import DEMO_CLIP
from streamload.frontend.frames import RATE_HZ

STREAMLOAD = [sys.executable, "-m", "streamload"]
PLAYS = 4
TRIAL_S = 16  # two of these fill the timeline


def main(picture: Path) -> None:
    with ExitStack() as stack:
        home = os.environ["STREAMLOAD_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        soundfile.write(clip := f"{home}/demo.wav", np.tile(read(DEMO_CLIP), PLAYS), RATE_HZ)
        dashboard = subprocess.Popen(
            [*STREAMLOAD, "dashboard", "--port", "0"], stdout=subprocess.PIPE, text=True
        )
        daemon = subprocess.Popen([*STREAMLOAD, "run", "--quiet", "--source", f"demo={clip}"])
        for process in (dashboard, daemon):
            stack.enter_context(process)
            stack.callback(process.terminate)
        time.sleep(TRIAL_S)
        subprocess.run([*STREAMLOAD, "mark", "trial 2"], check=True)
        time.sleep(TRIAL_S)
        assert dashboard.stdout
        picture.write_bytes(_shoot(dashboard.stdout.readline().strip()))


def _shoot(link: str) -> bytes:
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1280, "height": 720}, color_scheme="dark")
        page.goto(link)
        page.wait_for_selector(".chip.good")
        page.wait_for_selector(".members li")
        return page.screenshot(full_page=True)


if __name__ == "__main__":
    typer.run(main)
