"""Bridges carry messages into another protocol.

A bridge is a module here with a context manager `connect`, which yields a `Send`. Its parameters
become the options of `streamload bridge NAME`, and its docstring the help. It imports its library
inside `connect`, so that help works without the extra.
"""

from collections.abc import Callable

from streamload.messages import Envelope, Message, Prosody

# A bridge's name, which is also its module's and its extra's, to the library that it imports.
BRIDGES = {"websocket": "websockets", "osc": "pythonosc", "lsl": "pylsl", "mqtt": "paho"}

Send = Callable[[Message], None]

_NOT_MEASURES = (*Envelope.__struct_fields__, "start_s", "end_s", "vs_baseline")
_MEASURES = [name for name in Prosody.__struct_fields__ if name not in _NOT_MEASURES]


def measures(prosody: Prosody) -> dict[str, float | None]:
    return {name: getattr(prosody, name) for name in _MEASURES}


def path(message: Message, root: str = "streamload") -> str:
    """The topic as the other protocols spell one: `streamload/prediction/emotion/mic`."""
    return f"{root}/{message.topic.removesuffix('/')}"
