"""Names that become part of a topic or a file name: streams, tasks and speakers."""

import re

from streamload.errors import InputError

MAX_NAME_LENGTH = 64
_NAME = re.compile(rf"\w[\w.-]{{0,{MAX_NAME_LENGTH - 1}}}")


def check_name(name: str, kind: str) -> str:
    """Return `name` if it can neither leave a folder nor forge a topic."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name[:80]!r} cannot be a {kind} name: use up to {MAX_NAME_LENGTH} letters, digits, "
            "'_', '-' or '.', starting with a letter or digit"
        )
    return name


def as_name(text: str) -> str:
    """The nearest valid name to free text, such as a file's stem or a column's heading."""
    return re.sub(r"[^\w.-]+", "_", text).lstrip(".-")[:MAX_NAME_LENGTH] or "_"
