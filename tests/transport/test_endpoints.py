import stat

import pytest
import zmq

from streamload.errors import InputError
from streamload.transport import endpoints, keys


@pytest.mark.parametrize(
    ("endpoint", "is_private"),
    [
        ("ipc://socket", True),
        ("tcp://127.0.0.1:1", True),
        ("tcp://[::1]:*", True),
        ("tcp://localhost:1", True),
        ("tcp://*:1", False),
        ("tcp://0.0.0.0:1", False),
        ("tcp://eth0:1", False),
        ("tcp://127.0.0.1.example:1", False),
    ],
)
def test_which_endpoints_stay_on_this_machine(endpoint, is_private):
    assert endpoints.is_private(endpoint) is is_private
    if not is_private:
        with pytest.raises(InputError, match="needs --server-key"):
            endpoints.check_server(endpoint, None)


def test_an_endpoint_that_is_not_private_needs_an_allow_list(monkeypatch):
    monkeypatch.setattr(endpoints, "is_private", lambda _: False)
    with endpoints.new_socket(zmq.PUB) as socket, pytest.raises(InputError, match="allow-list"):
        endpoints.bind(socket, "tcp://127.0.0.1:*")


def test_a_socket_in_use_is_not_taken():
    with endpoints.new_socket(zmq.PUB) as first, endpoints.new_socket(zmq.PUB) as second:
        endpoint = endpoints.bind(first, endpoints.local("shared"))
        with pytest.raises(InputError, match="already there"):
            endpoints.bind(second, endpoint)


def test_without_ipc_the_local_endpoints_are_fixed_loopback_ports(monkeypatch):
    monkeypatch.setattr(zmq, "has", lambda _: False)
    assert endpoints.local("publish") == endpoints.local("publish") != endpoints.local("control")
    assert endpoints.local("publish").startswith("tcp://127.0.0.1:")


def test_the_secret_key_is_made_once_and_kept_private(home):
    assert keys.public_key() == keys.public_key()
    secret = home / "config" / "keys" / "secret.key"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert keys.public_key() not in secret.read_text()


def test_the_allow_list():
    keys.allow("lab.2", "AB" * 32)
    keys.allow("lab.2", "ab" * 32)
    assert keys.allowed() == {"lab.2": "ab" * 32}
    for name, key in (("../secret", "ab" * 32), ("short", "ab"), ("lab.2", "cd" * 32)):
        with pytest.raises(InputError):
            keys.allow(name, key)
    keys.revoke("lab.2")
    assert keys.allowed() == {}
