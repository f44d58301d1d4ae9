import json
import socket
from urllib.parse import urlsplit

import msgspec
import pytest
from websockets import ConnectionClosedOK, InvalidStatus
from websockets.sync.client import connect

from streamload import cli
from streamload.outputs.bridges import BRIDGES
from streamload.outputs.bridges.websocket import BACKLOG
from support.published import marker, prediction, status


def client(url, **options):
    return connect(url, proxy=None, open_timeout=60, close_timeout=0, **options)


def receive(connection):
    return json.loads(connection.recv(60))


def test_each_client_gets_the_messages_under_its_path(bridge, publisher):
    process, greeting = bridge("websocket", "--port", 0)
    url = greeting.split()[-1]
    assert urlsplit(url).hostname == "127.0.0.1"
    with client(url) as everything, client(url + "prediction/emotion/mic/") as one:
        sent = [status(), prediction(stream="mic2"), prediction()]
        publisher.publish(*sent)
        assert [receive(everything) for _ in sent] == msgspec.to_builtins(sent)
        assert receive(one) == msgspec.to_builtins(sent[-1])
        process.terminate()
        with pytest.raises(ConnectionClosedOK):
            receive(one)
    assert process.wait(60) == 0


@pytest.mark.parametrize("options", [[], ["--origin", "http://localhost:5173/"]])
def test_a_web_page_is_refused_unless_its_origin_was_named(bridge, publisher, options):
    process, greeting = bridge("websocket", "--port", 0, *options)
    url = greeting.split()[-1]
    for origin in ["https://example.org", "http://localhost:5174", "null"]:
        with pytest.raises(InvalidStatus, match="403"), client(url, origin=origin):
            pass
        assert origin in process.stderr.readline()
    if options:
        with client(url, origin="http://localhost:5173") as page:
            publisher.publish(status())
            assert receive(page)["type"] == "status"


def test_a_client_that_stops_reading_delays_nobody_and_loses_its_oldest(bridge, publisher):
    url = bridge("websocket", "--port", 0)[1].split()[-1]
    with client(url + "marker/") as stalled, client(url + "status/") as healthy:
        count = 3 * BACKLOG
        publisher.publish(*(marker("x" * 2000, seq=seq) for seq in range(count)), status())
        assert receive(healthy)["type"] == "status"
        received = 1
        while receive(stalled)["seq"] < count - 1:
            received += 1
        assert BACKLOG <= received < count


def test_a_port_in_use_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on 127.0.0.1:{port}" in refusal(
            "bridge", "websocket", "--port", port
        )


def test_a_missing_library_names_its_extra(monkeypatch, capsys):
    monkeypatch.setitem(BRIDGES, "websocket", "not_installed")
    with pytest.raises(SystemExit, match="2"):
        cli.main(["bridge", "websocket"])
    assert "pip install '.[websocket]'" in capsys.readouterr().err


@pytest.mark.parametrize("host", ["::1", "[::1]"])
def test_it_listens_on_an_ipv6_address(ipv6, bridge, publisher, host):
    url = bridge("websocket", "--host", host, "--port", 0)[1].split()[-1]
    assert url.startswith("ws://[::1]:")
    with client(url) as connection:
        publisher.publish(status())
        assert receive(connection)["type"] == "status"


@pytest.mark.parametrize("origin", ["localhost:5173", "http://localhost:5173/app", "*"])
def test_an_origin_that_no_page_can_have_is_refused(refusal, origin):
    assert "--origin takes the form" in refusal("bridge", "websocket", "--origin", origin)
