"""The wheel, installed by itself in a new environment, away from the checkout."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from support.media import write_wav

CHECKOUT = Path(__file__).parents[1]


def run(*command, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    options = {"capture_output": True, "text": True, "timeout": 600}
    return subprocess.run(command, cwd=folder, env=environment, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    built = run(sys.executable, "-m", "pip", "wheel", "--no-deps", CHECKOUT, folder=folder)
    assert built.returncode == 0, built.stderr
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def installed(wheel):
    """Run a program of the new environment."""
    folder = wheel.parent
    venv.create(folder / "venv")
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = sys.executable, "-m", "pip", "--python", folder / "venv"
    done = run(*pip, "install", "--no-compile", wheel, folder=folder)
    assert done.returncode == 0, done.stderr
    return lambda program, *arguments: run(programs / program, *arguments, folder=folder)


def test_the_wheel_holds_two_packages_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    top = {name.partition("/")[0] for name in names if ".dist-info/" not in name}
    assert top == {"streamload", "streamload_tools"}
    assert {"streamload/py.typed", "streamload/trained/emotion/model.json"} <= set(names)


def test_no_training_library_comes_with_it(installed):
    names = "streamload", "torch", "sklearn", "librosa", "tools", "trained"
    program = f"import importlib.util as u; print(*filter(u.find_spec, {names}))"
    assert installed("python", "-c", program).stdout.split() == ["streamload"]


def test_the_demo_runs(installed):
    demo = installed("streamload", "demo")
    assert demo.returncode == 0, demo.stderr
    assert "prediction/emotion/" in demo.stdout
    assert "utterance/emotion/" in demo.stdout


def test_every_command_can_show_its_help(installed):
    shown = installed("streamload", "--help")
    assert (shown.returncode, shown.stderr) == (0, "")


def test_a_folder_is_predicted(installed, speech, tmp_path):
    write_wav(tmp_path / "a.wav", speech[:32_000])
    done = installed("streamload", "predict", "--json", *[tmp_path] * 40)
    assert done.returncode == 0, done.stderr
    assert [json.loads(line)["task"] for line in done.stdout.splitlines()] == ["emotion"] * 40


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [("train a.csv --label a --out a", "train"), ("predict a.wav --plot a.png", "plot")],
)
def test_a_missing_extra_says_what_to_install(installed, arguments, extra):
    done = installed("streamload", *arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"pip install '.[{extra}]'" in done.stderr
