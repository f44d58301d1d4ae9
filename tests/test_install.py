"""A wheel and a git URL, each installed by itself in a new environment, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from support.manual import CHECKOUT
from support.media import write_wav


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


def install(requirement, folder):
    """Return a function that runs a program of the new environment."""
    venv.create(folder / "venv")
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = sys.executable, "-m", "pip", "--python", folder / "venv"
    done = run(*pip, "install", "--no-compile", requirement, folder=folder)
    assert done.returncode == 0, done.stderr
    return lambda program, *arguments: run(programs / program, *arguments, folder=folder)


@pytest.fixture(scope="module")
def installed(wheel):
    return install(wheel, wheel.parent)


@pytest.fixture
def installed_from_git(tmp_path):
    """From a repository of the working tree, which is gone by the time that anything runs."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    repository = tmp_path / "repository"
    git = "git", f"--git-dir={repository}", f"--work-tree={CHECKOUT}"
    author = "-c", "user.name=Test", "-c", "user.email=test@example.org"
    for words in (["init"], ["add", "--all"], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        done = run(*git, *words, folder=CHECKOUT)
        assert done.returncode == 0, done.stderr
    program = install(f"git+{repository.as_uri()}", tmp_path)
    shutil.rmtree(repository)
    return program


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


@pytest.mark.parametrize("installation", ["installed", "installed_from_git"])
def test_the_demo_runs(installation, request):
    demo = request.getfixturevalue(installation)("streamload", "demo")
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


def test_an_interview_and_a_study_need_no_extra(installed, speech, tmp_path):
    recording, results = write_wav(tmp_path / "p01_rest.wav", speech), tmp_path / "results.csv"
    pattern = "--pattern", "{participant}_{condition}.wav"
    for arguments in (
        ["predict", recording, *pattern, "--voices", "2", "--prosody", "--out", results],
        ["summarise", results, "--out", tmp_path / "table.csv"],
    ):
        done = installed("streamload", *arguments)
        assert done.returncode == 0, done.stderr
    table = (tmp_path / "table.csv").read_text()
    assert "p01/s1,rest,emotion,ok" in table
    assert "p01/s2,rest,emotion,ok" in table


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [("train a.csv --label a --out a", "train"), ("predict a.wav --plot a.png", "plot")],
)
def test_a_missing_extra_says_what_to_install(installed, arguments, extra):
    done = installed("streamload", *arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"pip install '.[{extra}]'" in done.stderr
