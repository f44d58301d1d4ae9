import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["support.subscribers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# A background job ignores Ctrl+C, and so would the programs that the tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a skipped test fails, as in CI")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"would skip: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own sockets, logs or baselines."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("STREAMLOAD_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("STREAMLOAD_CORPORA")
    if not folder:
        pytest.skip("needs real recordings: set STREAMLOAD_CORPORA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def with_hmmlearn():
    pytest.importorskip("hmmlearn", reason="needs hmmlearn, which has no wheel for this Python")
    from streamload_tools.method_a import with_hmmlearn

    return with_hmmlearn


@pytest.fixture(scope="session")
def demo_clip():
    return Path(__file__).parents[1] / "streamload" / "assets" / "demo.opus"


@pytest.fixture(scope="session")
def speech(demo_clip):
    """The demo clip's samples: synthetic speech that every checkout has."""
    from streamload.audio.files import read

    return read(demo_clip)


@pytest.fixture
def microphone(tmp_path_factory, monkeypatch):
    """A private PulseAudio microphone, the default input of every process that a test starts."""
    from streamload_tools.maintenance.virtual_microphone import VirtualMicrophone

    if not shutil.which("pulseaudio"):
        pytest.skip("needs a virtual microphone: install pulseaudio")
    virtual = VirtualMicrophone(tmp_path_factory.mktemp("pulse"))
    for name, value in virtual.env.items():
        monkeypatch.setenv(name, value)
    with virtual:
        yield virtual
