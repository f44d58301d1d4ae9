import getpass
import json
import os
import shutil
import socket
import subprocess
from queue import SimpleQueue

import msgspec
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from support.published import marker, prediction

SEARCHED = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def broker(spawn, port, tmp_path):
    if not (mosquitto := shutil.which("mosquitto", path=SEARCHED)):
        pytest.skip("needs an MQTT broker: install mosquitto")

    def start(*lines):
        config = tmp_path / "mosquitto.conf"
        lines = [f"user {getpass.getuser()}", f"listener {port} 127.0.0.1", *lines]
        config.write_text("\n".join(lines) + "\n")
        process = spawn(mosquitto, "-c", config)
        assert any("running" in line for line in process.stderr)
        return process

    return start


@pytest.fixture
def listen(port):
    """Subscribe to everything, and return a function that gives the next topic and body."""
    clients = []

    def start(*login):
        events, client = SimpleQueue(), Client(CallbackAPIVersion.VERSION2)
        clients.append(client)
        if login:
            client.username_pw_set(*login)
        client.on_subscribe = lambda *_: events.put(None)
        client.on_message = lambda _, __, got: events.put((got.topic, json.loads(got.payload)))
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        events.get(timeout=60)
        return lambda: events.get(timeout=60)

    yield start
    for client in clients:
        client.disconnect()
        client.loop_stop()


def test_messages_arrive_under_the_root_and_outlast_a_restart_of_the_broker(
    broker, listen, bridge, publisher, port
):
    first = broker("allow_anonymous true")
    receive = listen()
    process, _ = bridge("mqtt", "--port", port, "--root", "lab/booth1")
    publisher.publish(sent := prediction())
    assert receive() == ("lab/booth1/prediction/emotion/mic", msgspec.to_builtins(sent))

    first.terminate()
    first.wait(60)
    assert "Lost" in process.stderr.readline()
    broker("allow_anonymous true")
    assert "Reached" in process.stderr.readline()
    receive = listen()
    publisher.publish(marker("after"))
    assert receive()[1]["text"] == "after"
    process.terminate()
    assert process.wait(60) == 0


def test_logging_in(broker, listen, bridge, refusal, publisher, port, tmp_path, monkeypatch):
    passwords = tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "lab", "secret"], check=True)
    broker(f"password_file {passwords}")
    receive = listen("lab", "secret")
    monkeypatch.setenv("STREAMLOAD_MQTT_PASSWORD", "secret")
    bridge("mqtt", "--port", port, "--username", "lab")
    publisher.publish(marker("in"))
    assert receive()[0] == "streamload/marker/all"
    assert "Not authorized" in refusal("bridge", "mqtt", "--port", port)


def test_tls_needs_a_certificate_that_is_trusted(
    broker, bridge, refusal, port, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    broker("allow_anonymous true", f"certfile {certificate}", f"keyfile {key}")
    assert "certificate verify failed" in refusal("bridge", "mqtt", "--port", port, "--tls")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert bridge("mqtt", "--port", port, "--tls")[1].startswith("Publishing")


def test_no_broker_and_a_bad_root_are_named(refusal, port):
    assert f"cannot reach the MQTT broker at 127.0.0.1:{port}" in refusal(
        "bridge", "mqtt", "--port", port
    )
    assert "wildcards" in refusal("bridge", "mqtt", "--port", port, "--root", "lab/#")


def test_it_reaches_a_broker_at_an_ipv6_address(ipv6, broker, listen, bridge, publisher, port):
    broker(f"listener {port} ::1", "allow_anonymous true")
    receive = listen()
    assert f"[::1]:{port}" in bridge("mqtt", "--host", "[::1]", "--port", port)[1]
    publisher.publish(marker("trial 1"))
    assert receive()[1]["text"] == "trial 1"
