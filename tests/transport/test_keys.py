import asyncio
import threading

import pytest
import zmq

from streamload.errors import StreamloadWarning
from streamload.transport import endpoints, keys

HANDSHAKES = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH


@pytest.fixture
def handshake(monkeypatch):
    """Connect to a guarded socket: True if admitted, False if refused, None if left waiting."""
    monkeypatch.delattr(asyncio.selector_events.BaseSelectorEventLoop, "add_reader")  # as Windows
    keys.allow("me", keys.public_key())
    context = zmq.Context()
    server = endpoints.new_socket(zmq.PULL, context)
    endpoint = endpoints.bind(server, "tcp://127.0.0.1:*", secure=True)

    def connect(wait_ms=20_000):
        with endpoints.new_socket(zmq.PUSH) as client, client.get_monitor_socket(HANDSHAKES) as log:
            endpoints.connect(client, endpoint, keys.public_key())
            event = int.from_bytes(log.recv()[:2], "little") if log.poll(wait_ms) else None
            client.disable_monitor()
        return event and event == zmq.EVENT_HANDSHAKE_SUCCEEDED

    yield connect
    server.close()
    keys.dismiss(context)
    context.term()


def test_only_a_key_on_the_list_is_admitted(handshake):
    assert handshake() is True
    keys.revoke("me")
    assert handshake() is False
    keys.check()


def test_a_list_that_cannot_be_read_admits_nobody_until_it_can(handshake, home):
    (unreadable := home / "config" / "keys" / "allowed" / "folder.key").mkdir()
    with pytest.warns(StreamloadWarning, match="folder.key"):
        assert handshake() is False
    unreadable.rmdir()
    assert handshake() is True


def test_a_dead_authenticator_admits_nobody_and_is_noticed(handshake, monkeypatch):
    (authenticator,) = [each for each in threading.enumerate() if each.name == "authenticator"]
    monkeypatch.setattr(threading, "excepthook", lambda _: None)
    monkeypatch.setattr(keys, "allowed", lambda: 1 / 0)
    assert handshake(500) is None
    authenticator.join(20)
    assert handshake(200) is None
    with pytest.raises(keys.AuthenticatorDied):
        keys.check()
