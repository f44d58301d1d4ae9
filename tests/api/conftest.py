import pytest

from support.media import write_wav


@pytest.fixture(scope="session")
def clip(speech, tmp_path_factory):
    return write_wav(tmp_path_factory.mktemp("clip") / "clip.wav", speech[:96_000])
