"""Fixtures for the commands that subscribe to a daemon."""

import subprocess
import sys

import msgspec
import pytest
import zmq

from streamload.transport import endpoints

PATIENCE_S = 60


class Publisher:
    """The daemon's socket, without the daemon."""

    def __init__(self):
        self.endpoint = endpoints.local(endpoints.PUBLISH)
        self.socket = endpoints.new_socket(
            zmq.XPUB, rcvtimeo=PATIENCE_S * 1000, xpub_verbose=1, sndhwm=0
        )
        self.socket.bind(self.endpoint)

    def wait_for_subscriber(self):
        while self.socket.recv()[0] != 1:  # 0 is a subscriber leaving
            pass

    def publish(self, *messages):
        for message in messages:
            self.socket.send_multipart([message.topic.encode(), msgspec.json.encode(message)])


@pytest.fixture
def publisher():
    publisher = Publisher()
    yield publisher
    publisher.socket.close()


@pytest.fixture
def spawn():
    """Start a program with pipes. Whatever still runs at the end of the test is killed."""
    started = []

    def start(*command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(list(map(str, command)), **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def launch(spawn):
    return lambda *arguments, **options: spawn(
        sys.executable, "-m", "streamload", *arguments, **options
    )


@pytest.fixture
def refusal(launch):
    """Run a command that must exit with 2, and return its one line."""

    def run(*arguments):
        process = launch(*arguments)
        output, errors = process.communicate(timeout=PATIENCE_S)
        assert (process.returncode, output, errors.count("\n")) == (2, "", 1), errors
        return errors

    return run
