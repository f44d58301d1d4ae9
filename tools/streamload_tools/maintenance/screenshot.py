"""The dashboard's picture in the docs: the real daemon and the shipped model on two voices.

One voice is the demo clip's, and the other is that clip played slower and lower.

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
import soxr
import typer
from playwright.sync_api import sync_playwright

import streamload
from streamload.audio.files import read
from streamload.cli.daemon import DEMO_CLIP
from streamload.frontend.frames import RATE_HZ, Floats

STREAMLOAD = [sys.executable, "-m", "streamload"]
SPEEDS = {"ada": 1.0, "bo": 0.72}
PLAYS = 3
GAP_S = 0.7
TRIAL_S = 18  # two of these fill the timeline, once the daemon has started


def main(picture: Path) -> None:
    with ExitStack() as stack:
        home = os.environ["STREAMLOAD_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        soundfile.write(clip := f"{home}/interview.wav", _conversation(), RATE_HZ)
        dashboard = subprocess.Popen(
            [*STREAMLOAD, "dashboard", "--port", "0"], stdout=subprocess.PIPE, text=True
        )
        daemon = subprocess.Popen(
            [*STREAMLOAD, "run", "--quiet", "--source", clip, "--voices", "2:" + ",".join(SPEEDS)]
        )
        for process in (dashboard, daemon):
            stack.enter_context(process)
            stack.callback(process.terminate)
        time.sleep(TRIAL_S)
        subprocess.run([*STREAMLOAD, "mark", "question 2"], check=True)
        time.sleep(TRIAL_S)
        assert dashboard.stdout
        picture.write_bytes(_shoot(dashboard.stdout.readline().strip()))


def _conversation() -> Floats:
    """Enrol each voice, and let them take turns of half the clip."""
    halves = []
    for name, speed in SPEEDS.items():
        voice = soxr.resample(read(DEMO_CLIP), RATE_HZ * speed, RATE_HZ)
        streamload.enrol(name, voice, rate_hz=RATE_HZ)
        halves.append(np.array_split(voice, 2))
    gap = np.zeros(round(GAP_S * RATE_HZ), np.float32)
    turns = [part for both in zip(*halves, strict=True) for turn in both for part in (turn, gap)]
    return np.concatenate(turns * PLAYS)


def _shoot(link: str) -> bytes:
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme="dark")
        page.goto(link)
        for _ in range(2):  # a label that has held for a moment
            page.wait_for_timeout(1500)
            page.wait_for_selector(".readings .chosen")
        return page.screenshot()


if __name__ == "__main__":
    typer.run(main)
