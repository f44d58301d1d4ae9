"""The optional parts of an installation."""

from importlib.util import find_spec

from streamload.errors import InputError

TRAINING_MODULES = ("torch", "sklearn", "onnx")


def need(extra: str, *modules: str) -> None:
    """Say what to install if a module of the optional `extra` is missing."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"this needs {module}, from the '{extra}' extra: "
                f"install streamload again with it, as in  pip install '.[{extra}]'  in its folder"
            )
