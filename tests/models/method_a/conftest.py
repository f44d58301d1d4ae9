import numpy as np
import pytest

from streamload.frontend.analyser import analyse
from streamload_tools.method_a import select, train
from support.made_up_frames import window_of


@pytest.fixture(scope="session")
def speech_frames(speech):
    return analyse(speech)


@pytest.fixture(scope="session")
def hmms(speech_frames):
    """Tells the thirds of the demo clip apart, and each of its states has its own subsets."""
    starts = np.arange(0, len(speech_frames) - 60, 10)
    windows = [window_of(speech_frames, start, start + 60) for start in starts]
    data = windows, 3 * starts // len(speech_frames), starts // 50
    selection = select(*data, clusters=3)
    for state, ranking in enumerate(selection.rankings):
        ranking[:] = np.roll(ranking, 2 * state)
    return train(selection, *data)
