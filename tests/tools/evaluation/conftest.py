import pytest

from streamload import train
from support.studies import recorded_rows, write_rows


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """These jobs are shorter than a worker's start-up."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="module")
def clips(tmp_path_factory, speech):
    return recorded_rows(tmp_path_factory.mktemp("clips"), speech, speakers=6)


@pytest.fixture(scope="module")
def model(tmp_path_factory, clips):
    """Trained on speakers v0 to v3 of the corpus `study`."""
    folder = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREAMLOAD_HOME", str(folder / "home"))
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        manifest = write_rows(folder / "study" / "manifest.csv", clips[:24])
        train([manifest], label="emotion", out=folder / "model", augment=0)
    return folder / "model"
