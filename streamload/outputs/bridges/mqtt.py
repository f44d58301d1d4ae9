"""An MQTT client that publishes each message as JSON."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Option

from streamload.errors import InputError
from streamload.messages import Message
from streamload.outputs.bridges import Send, host_port, path
from streamload.waiting import get

if TYPE_CHECKING:
    from paho.mqtt.client import Client

PASSWORD_VARIABLE = "STREAMLOAD_MQTT_PASSWORD"  # other users can read a command line
PATIENCE_S = 10  # also the keep-alive, which bounds what queues for a frozen broker


@contextmanager
def connect(
    host: Annotated[str, Option(help="The broker.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=1, max=65535, show_default="1883, or 8883 with --tls")
    ] = None,
    root: Annotated[str, Option(help="The first level of every topic.")] = "streamload",
    username: Annotated[str | None, Option(help=f"Its password is ${PASSWORD_VARIABLE}.")] = None,
    tls: Annotated[bool, Option("--tls", help="Encrypt, and check the certificate.")] = False,
) -> Iterator[Send]:
    """Publish the messages as JSON to an MQTT broker.

    Example: streamload bridge mqtt --root lab/booth1
    """
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    root = root.removesuffix("/")
    if not root or {"+", "#"} & set(root):
        raise InputError(f"--root must be a topic without the wildcards + and #, not {root!r}")
    client = Client(CallbackAPIVersion.VERSION2)
    client.reconnect_delay_set(max_delay=5)
    if username:
        client.username_pw_set(username, os.environ.get(PASSWORD_VARIABLE))
    if tls:
        client.tls_set()

    def send(message: Message) -> None:
        # At QoS 0 nothing is kept through an outage, so nothing arrives stale after one.
        client.publish(path(message, root), msgspec.json.encode(message))

    try:
        _log_in(client, host, port or (8883 if tls else 1883))
        yield send
    finally:
        client.on_disconnect = None
        client.disconnect()
        client.loop_stop()


def _log_in(client: "Client", host: str, port: int) -> None:
    """Fail if the first attempt does. After that the client reconnects by itself."""
    broker = f"the MQTT broker at {host_port(host, port)}"
    answers: SimpleQueue = SimpleQueue()
    client.on_connect = lambda _client, _data, _flags, answer, _properties: answers.put(answer)
    try:
        client.connect(host.strip("[]"), port, keepalive=PATIENCE_S)
        client.loop_start()
        answer = get(answers, PATIENCE_S)
    except (OSError, ValueError, Empty) as error:
        raise InputError(f"cannot reach {broker}: {str(error) or 'no answer'}") from error
    if answer.is_failure:
        raise InputError(f"{broker} refused: {answer}; see --username and ${PASSWORD_VARIABLE}")
    client.on_disconnect = lambda *_: print(f"Lost {broker}; retrying", file=sys.stderr)
    client.on_connect = lambda *event: print(f"Reached {broker}: {event[3]}", file=sys.stderr)
    print(f"Publishing to {broker}", file=sys.stderr)
