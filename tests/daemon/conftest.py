import shutil
from contextlib import closing

import numpy as np
import pytest

from streamload.frontend.analyser import analyse
from streamload.models.shipped import find
from streamload.pipeline.gate import stretches
from support.daemon import Daemon
from support.media import write_wav


@pytest.fixture
def daemon(home):
    with closing(Daemon()) as running:
        yield running


@pytest.fixture(scope="session")
def talk(speech):
    """Several seconds of speech with no pause that would end an utterance."""
    longest = max(stretches(analyse(speech)), key=lambda stretch: stretch.size)
    return speech[160 * (longest.start + 15) : 160 * (longest.stop - 15)]


@pytest.fixture(scope="session")
def long_talk(talk, tmp_path_factory):
    return write_wav(tmp_path_factory.mktemp("talk") / "talk.wav", np.resize(talk, 180 * 16_000))


@pytest.fixture(scope="session")
def short_talk(talk, tmp_path_factory):
    return write_wav(tmp_path_factory.mktemp("talk") / "short.wav", talk[:43_210])


@pytest.fixture
def speak(microphone, long_talk):
    """Start talking into the microphone, for the rest of the test."""
    return lambda: microphone.start_playing(long_talk)


@pytest.fixture
def model_copy(tmp_path):
    return shutil.copytree(find("emotion"), tmp_path / "model")
