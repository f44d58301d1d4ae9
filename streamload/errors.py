"""The errors and warnings that streamload raises on purpose."""

import warnings


class StreamloadError(Exception):
    """A failure with a message fit to show a user. The command line exits with 1."""


class InputError(StreamloadError, ValueError):
    """Bad input or usage. The message names the cause; the command line exits with 2."""


class StreamloadWarning(UserWarning):
    """The work went on, but the user should know something about its result."""


def warn(text: str) -> None:
    warnings.warn(text, StreamloadWarning, stacklevel=3)
