"""Finding a model's folder from its path, or from the name of a shipped one."""

from functools import cache
from pathlib import Path

from streamload.errors import InputError, warn

SPEC_FILE = "model.json"
DEFAULT = "emotion"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the models inside the package; a checkout keeps them beside it.
SHIPPED = _PACKAGE / "trained" if (_PACKAGE / "trained").is_dir() else _PACKAGE.parent / "trained"


def is_shipped(model: str | Path, here: Path = Path()) -> bool:
    """A bare name means the shipped model, unless the user keeps their own under that name `here`.

    The default model is never replaced so, since it is used unasked: `./emotion` means the folder.
    """
    if not isinstance(model, str) or model not in _names():
        return False
    return model == DEFAULT or not (here / model / SPEC_FILE).is_file()


def find(model: str | Path) -> Path:
    if is_shipped(model):
        return SHIPPED / model
    if Path(model).is_dir():
        if model in _names():
            warn(f"using your own model in ./{model}, and not the shipped one of that name")
        return Path(model)
    if model == "cognitive_load":
        raise InputError(
            f"no {model} model is shipped: make one with 'streamload record' and "
            "'streamload train' (see docs/load.md), then pass its folder to --model"
        )
    raise InputError(
        f"no model {str(model)!r}: give a model's folder, or one of: {', '.join(_names())}"
    )


@cache
def _names() -> list[str]:
    return [spec.parent.name for spec in sorted(SHIPPED.glob(f"*/{SPEC_FILE}"))]
