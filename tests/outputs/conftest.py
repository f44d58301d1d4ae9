import socket

import pytest


@pytest.fixture
def bridge(launch, publisher):
    """Start a bridge, and return it with its first line once it is ready for messages."""

    def start(*arguments):
        process = launch("bridge", *arguments)
        greeting = process.stderr.readline()
        publisher.wait_for_subscriber()
        return process, greeting

    return start


@pytest.fixture
def ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6 on loopback")
