import signal
import subprocess

import numpy as np
import pytest

from streamload.cli import main
from support.daemon import STREAMLOAD
from support.media import write_wav


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict a.wav --channel 1 --channel=2", "--channel was given 2 times"),
        ("predict a.wav --plot a.png --json --plot b.png", "--plot was given 2 times"),
        ("bridge osc --port 1 --port 2", "--port was given 2 times"),
        ("service --launchd --systemd", "--launchd/--systemd was given 2 times"),
        ("service --out - --replace", "nothing to replace"),
        ("enrol ada a.wav --device Yeti", "--device names a microphone"),
        ("enrol ada --channel 2", "apply to files"),
        ("enrol ada --track 2", "apply to files"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(capsys, line, cause):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert cause in capsys.readouterr().err


def test_switches_and_lists_may_repeat(demo_clip, tmp_path):
    exports = [f"--out={tmp_path / name}" for name in ("a.csv", "a.jsonl")]
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(demo_clip), "--json", "--json", *exports])
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_command_with_its_exports_written(speech, tmp_path, ending):
    clip = write_wav(tmp_path / "long.wav", np.tile(speech, 40))
    command = [*STREAMLOAD, "predict", clip, "--json", "--out", tmp_path / "a.TextGrid"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),  # the tests may run under nohup
    ) as predict:
        assert all(predict.stdout.readline() for _ in range(5))
        predict.send_signal(ending)
        _, complaints = predict.communicate(timeout=60)
    assert (predict.returncode, complaints) == (128 + ending, b"")
    assert "emotion prediction" in (tmp_path / "a.TextGrid").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"long.wav", "a.TextGrid"}


def test_an_interrupt_that_a_library_disguises_gives_no_traceback(monkeypatch):
    def names():
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt as interrupt:
            raise ImportError("initialization failed") from interrupt

    monkeypatch.setattr("streamload.baselines.names", names)
    with pytest.raises(SystemExit, match="143"):
        main(["speakers"])
