"""The examples and the schema, against the real daemon."""

import json
import os
import shutil
import sys
from pathlib import Path

import msgspec
import pytest
from jsonschema import Draft202012Validator

from streamload_tools.maintenance.schema import schema
from support.published import episode, marker

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


@pytest.fixture
def pipe_in(spawn, demo_clip):
    """Run the ffmpeg example on the demo clip, and return all that the daemon published."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")

    def run():
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        daemon = spawn(EXAMPLES / "ffmpeg.sh", demo_clip, "--json", env=os.environ | {"PATH": path})
        output, errors = daemon.communicate(timeout=120)
        assert daemon.returncode == 0, errors
        return [json.loads(line) for line in output.splitlines()]

    return run


@pytest.mark.parametrize("program", ["subscriber.py", "subscriber.mjs"])
def test_a_subscriber_prints_every_prediction_of_what_ffmpeg_pipes_in(
    program, spawn, publisher, pipe_in
):
    is_python = program.endswith(".py")
    if not is_python and not (EXAMPLES / "node_modules").is_dir():
        pytest.skip("needs Node.js and `npm ci --prefix examples`")
    interpreter = sys.executable if is_python else "node"
    subscriber = spawn(interpreter, EXAMPLES / program, publisher.endpoint)
    publisher.wait_for_subscriber()  # it is up, and will reconnect to the daemon
    publisher.socket.close()
    labels = [body["label"] for body in pipe_in() if body["type"] == "prediction"]
    assert len(labels) > 10
    for label in labels:
        assert subscriber.stdout.readline() == f"prediction/emotion/piped/ {label or 'uncertain'}\n"


def test_the_episodes_example_reacts_to_each_start_and_end(spawn, publisher):
    example = spawn(sys.executable, EXAMPLES / "episodes.py")
    publisher.wait_for_subscriber()
    aroused = {"name": "high_arousal", "speaker": "ada"}
    publisher.publish(episode(), episode(**aroused), episode(**aroused, end_s=9.5))
    assert example.stdout.readline() == "ada is worked up: dim the lights\n"
    assert example.stdout.readline() == "ada is calm again, after 8 s\n"


def test_the_schema_is_current():
    published = json.loads((ROOT / "docs" / "protocol.schema.json").read_text())
    assert published == schema(), (
        "python -m streamload_tools.maintenance.schema > docs/protocol.schema.json"
    )


def test_what_the_daemon_publishes_fits_the_schema(pipe_in):
    Draft202012Validator.check_schema(schema())
    validator = Draft202012Validator(schema())
    bodies = [*pipe_in(), *msgspec.to_builtins([marker("trial 1"), episode()])]
    assert len({body["type"] for body in bodies}) == len(schema()["$defs"])
    for body in bodies:
        validator.validate(body)
    assert not validator.is_valid(bodies[0] | {"seq": "first"})
