"""The JSON Schema of the published messages.

python -m streamload_tools.maintenance.schema > docs/protocol.schema.json
"""

import inspect
import json
import re
from typing import Any, get_args

import msgspec

from streamload.messages import PROTOCOL_VERSION, Envelope, Message


def schema() -> dict[str, Any]:
    """Each key's description is the comment beside its field."""
    generated = msgspec.json.schema(Message)
    for kind in get_args(Message):
        definition = generated["$defs"][kind.__name__]
        descriptions = {"type": "the topic's first word", **_comments(kind)}
        for key, rules in definition["properties"].items():
            rules["description"] = descriptions[key]
        definition["required"].insert(1, "version")  # it has a default, but is always sent
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"A streamload message, protocol version {PROTOCOL_VERSION}",
        **generated,
    }


def _comments(kind: type[Envelope]) -> dict[str, str]:
    sources = (inspect.getsource(base) for base in kind.__mro__ if issubclass(base, Envelope))
    return dict(re.findall(r"^    (\w+): .*?  # (.+)$", "".join(sources), re.MULTILINE))


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
