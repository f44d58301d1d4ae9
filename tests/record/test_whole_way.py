"""Record, train, run and subscribe, through a real microphone.

Real speech, slowed and broken by pauses, stands in for load. That proves the plumbing and says
nothing about accuracy.
"""

import json
import subprocess
from contextlib import closing, contextmanager

import numpy as np
import pytest
import soxr

from streamload.audio.files import read
from streamload.features.pauses import spoken
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES
from streamload_tools.studies import exertion
from support.daemon import PATIENCE_S, Daemon, cli, wait_for
from support.media import write_wav

STAND_INS = {"low": (1.1, 6), "medium": (1.0, 2), "high": (0.9, 0.8)}  # speed; s between pauses
PAUSE_S = 0.35


@pytest.fixture
def voice(corpora, microphone, tmp_path):
    """`with voice(level):` speaks on into the microphone, in words that it has not yet used."""
    clips = iter(sorted((corpora / "librispeech/audio").glob("1089-*")))

    @contextmanager
    def speaking(level):
        speed, run_s = STAND_INS[level]
        samples = read(next(clips))
        kept = samples[np.flatnonzero(spoken(analyse(samples)).repeat(STEP_SAMPLES))]
        run = round(run_s * RATE_HZ)
        runs = np.resize(soxr.resample(kept, speed, 1), (PATIENCE_S * RATE_HZ // run, run))
        paused = np.pad(runs, ((0, 0), (0, round(PAUSE_S * RATE_HZ)))).ravel()
        with microphone.start_playing(write_wav(tmp_path / "voice.wav", paused)) as player:
            try:
                yield
            finally:
                player.kill()

    return speaking


@pytest.fixture
def daemon():
    with closing(Daemon()) as running:
        yield running


@pytest.fixture
def pause_model(corpora, tmp_path, capsys):
    """A model of a table whose columns the daemon can measure."""
    exertion.main(corpora / "exertion")
    (table := tmp_path / "pauses.csv").write_text(capsys.readouterr().out)
    trained = cli("train", table, "--label", "physical_load", "--out", tmp_path / "pauses")
    assert trained.returncode == 0, trained.stderr
    return tmp_path / "pauses"


def record_a_session(folder, voice, daemon):
    options = ["--speaker", "ada", "--rounds", 1, "--take", 7]
    recorder = daemon.spawn("record", folder, *options, stdin=subprocess.PIPE, bufsize=0)
    plan = folder / "ada/1/session.json"
    with recorder.stdin as keyboard:
        with voice("low"):
            keyboard.write(b"y\n\n")  # consent, then the level check
            wait_for(plan.exists)
        for number, block in enumerate(json.loads(wait_for(plan.read_text))["blocks"], 1):
            with voice(block["level"]):
                keyboard.write(b"\n")
                wait_for(plan.with_name(f"block-{number:02}.wav").exists)
            if block["speaking_task"] == "reading_span":
                keyboard.write(b"BFH\n")
    assert recorder.wait(PATIENCE_S) == 0


def test_from_nothing_to_a_live_load_topic(voice, daemon, pause_model, tmp_path):
    recordings, model = tmp_path / "recordings", tmp_path / "model"
    record_a_session(recordings, voice, daemon)
    trained = cli("train", recordings, "--label", "cognitive_load", "--window", 10, "--out", model)
    assert trained.returncode == 0, trained.stderr

    daemon.start("--model", "emotion", "--model", model, "--model", pause_model)
    with voice("high"):
        physical, cognitive, emotion = (
            daemon.next("prediction", topic=f"prediction/{task}/mic/")
            for task in ("physical_load", "cognitive_load", "emotion")
        )
    assert emotion.end_s - emotion.start_s < 3.1 < cognitive.end_s - cognitive.start_s
    # Six blocks are too few to beat chance, so which level comes first is luck.
    assert (cognitive.state, set(cognitive.probabilities)) == ("uncertain", set(STAND_INS))
    assert physical.probabilities["high"] > physical.probabilities["low"]
