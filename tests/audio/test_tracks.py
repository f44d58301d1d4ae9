import numpy as np
import pytest

import streamload
from streamload.audio.files import read
from streamload.audio.playback import FileSource
from streamload.errors import InputError, StreamloadWarning
from support.media import ffmpeg, write_wav

pytestmark = pytest.mark.filterwarnings("error::streamload.errors.StreamloadWarning")


@pytest.fixture
def tracks(speech, tmp_path):
    """Makes a file of a silent track and two of speech, and gives it with their sources."""
    sounds = [np.zeros(64_000), speech[:64_000], speech[64_000:128_000]]
    sources = [write_wav(tmp_path / f"{index}.wav", sound) for index, sound in enumerate(sounds)]

    def make(default):
        inputs = [each for source in sources for each in ("-i", source)]
        options = f"-map 0 -map 1 -map 2 -c copy -disposition:{default - 1} default".split()
        ffmpeg(*inputs, *options, tmp_path / "a.mka")
        return tmp_path / "a.mka", sources

    return make


@pytest.mark.parametrize(("default", "used"), [(1, 2), (2, 2), (3, 3)])
def test_the_default_track_is_used_unless_it_is_silent(tracks, default, used):
    path, sources = tracks(default)
    with pytest.warns(StreamloadWarning, match=f"using audio track {used} of 3"):
        np.testing.assert_array_equal(read(path), read(sources[used - 1]))


def test_a_chosen_track_is_heard_everywhere(tracks):
    path, sources = tracks(2)
    truth = streamload.classify(sources[2]).probabilities
    assert streamload.classify(path, track=3).probabilities == truth
    assert [each.probabilities for each in streamload.classify_files(path, track=3)] == [truth]
    assert not list(streamload.timeline(path, track=1))
    played = FileSource(path, track=3, start_s=1).read(800).samples
    np.testing.assert_array_equal(played, read(sources[2])[16_000:16_800])


def test_a_track_that_is_not_there_is_refused(tracks):
    path, _ = tracks(1)
    for track in (0, 4):
        with pytest.raises(InputError, match="it has tracks 1 to 3"):
            read(path, track=track)
    with pytest.raises(InputError, match="track is for files"):
        streamload.classify(np.zeros(16_000), 16_000, track=1)
