"""The exports of a batch: some hold every recording, and some are one for each."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from streamload.errors import InputError
from streamload.outputs.exports import check, needs_timeline

EACH = "{name}"


def shared(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if EACH not in str(path)]


def own(paths: Iterable[Path], name: str) -> list[Path]:
    return [Path(str(path).replace(EACH, name)) for path in paths if EACH in str(path)]


def check_all(paths: list[Path], inputs: Mapping[str, str], *, replace: bool) -> None:
    """`inputs` holds each recording's path by its name."""
    targets = [*shared(paths), *(path for name in inputs for path in own(paths, name))]
    for path in targets:
        check(path, replace=replace)
    if existing := {path.resolve() for path in targets if path.exists()}:
        for given in inputs.values():
            if Path(given).resolve() in existing:
                raise InputError(f"{given} is an input, so it cannot be an export too")
    for path in shared(paths):
        if len(inputs) > 1 and needs_timeline(path):
            raise InputError(
                f"a {path.suffix} file describes one recording, but there are {len(inputs)}: "
                f"put {EACH} in its name, as in '{EACH}{path.suffix}'"
            )
