"""Bad input gets one line and exit 2, and leaves nothing running."""

import os

import pytest

from streamload.daemon import control, protocol
from support.daemon import cli


def assert_refused(done, cause):
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert cause in line
    with pytest.raises(control.NotRunning):
        control.ask(protocol.Inspect())


@pytest.mark.parametrize(
    ("command", "flags", "cause"),
    [
        ("run", ["--source", "absent.wav"], "absent.wav: no such file"),
        ("run", ["--source", "a\n\x1b[2J.wav"], r"a\n\x1b[2J.wav: no such file"),
        ("service", ["--out", "."], "directory"),
        ("start", ["--source", __file__], "not an audio"),
        ("run", ["--source", "../up=-"], "cannot be a stream name"),
        ("run", ["--source", "-", "--rate", "7"], "sample rate"),
        ("run", ["--source", "-", "--channel", "2"], "no channel 2"),
        ("start", ["--source", "-", "--speaker", "nobody"], "no baseline for nobody"),
        ("start", ["--source", "-", "--speaking-task", "reading"], "speaking task"),
        ("start", ["--source", "-", "--publish", "5556"], "is not an endpoint"),
        ("start", ["--source", "-", "--publish", "tcp://127.0.0.1:75556"], "ports end at"),
        ("run", ["--source", "booth="], "names no source"),
        ("run", ["--source", "-", "--channels", "65"], "--channels: Expected `int` <= 64"),
        ("start", ["--source", "a.wav", "--rate", "8000"], "--rate would have no effect"),
        ("run", ["--source", "-", "--json", "--quiet"], "--json would have no effect"),
        ("capture", ["--connect=tcp://127.0.0.1:1", "--connect=tcp://127.0.0.1:2"], "get nothing"),
        ("keys", ["--allow", "ab" * 32], "NAME=KEY"),
        ("start", ["--source", "-", "--log", "absent/log.jsonl"], "cannot append"),
    ],
)
def test_bad_flags(command, flags, cause):
    assert_refused(cli(command, *flags), cause)


def test_an_unknown_device_names_the_known_ones(microphone):
    assert_refused(cli("start", "--source", "mic:studio"), "this machine has 'vmic'")


@pytest.mark.parametrize("command", ["run", "devices"])
def test_no_portaudio(command, tmp_path):
    hide = "import ctypes.util\nctypes.util.find_library = lambda name: None\n"
    (tmp_path / "sitecustomize.py").write_text(hide)
    done = cli(command, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert_refused(done, "install libportaudio2")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [(lambda file: file.write_bytes(b"junk"), "damaged"), (lambda file: file.unlink(), "missing")],
)
def test_a_bad_model(harm, cause, model_copy, short_talk):
    harm(model_copy / "encoder.onnx")
    assert_refused(cli("start", "--source", short_talk, "--model", model_copy), cause)


@pytest.mark.parametrize("flag", ["--log={}", "--publish=ipc://{}"])
def test_another_file_is_never_written_over(flag, home):
    (notes := home / "notes.txt").write_text("mine\n")
    assert_refused(cli("start", "--source", "-", flag.format(notes)), "something")
    assert notes.read_text() == "mine\n"


@pytest.mark.parametrize("command", [["predict"], ["run", "--quiet", "--source"]])
def test_a_files_name_stays_text_in_a_warning(command, short_talk, tmp_path):
    (cut := tmp_path / "a\n\x1b[2J.wav").write_bytes(short_talk.read_bytes()[:20_000])
    assert r"a\n\x1b[2J.wav: the file is cut short" in cli(*command, cut).stderr
