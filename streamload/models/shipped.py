"""Finding a model's folder from its path, or from the name of a shipped one."""

from pathlib import Path

from streamload.errors import InputError

SPEC_FILE = "model.json"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the models inside the package; a checkout keeps them beside it.
SHIPPED = _PACKAGE / "trained" if (_PACKAGE / "trained").is_dir() else _PACKAGE.parent / "trained"


def find(model: str | Path) -> Path:
    """A bare name means the shipped model, if there is one: `./emotion` means the folder."""
    shipped = {spec.parent.name: spec.parent for spec in sorted(SHIPPED.glob(f"*/{SPEC_FILE}"))}
    if isinstance(model, str) and model in shipped:
        return shipped[model]
    if Path(model).is_dir():
        return Path(model)
    if model in ("cognitive_load", "physical_load"):
        raise InputError(
            f"no {model} model is shipped: make one with 'streamload record' and "
            "'streamload train' (see docs/load.md), then pass its folder to --model"
        )
    raise InputError(
        f"no model {str(model)!r}: give a model's folder, or one of: {', '.join(shipped)}"
    )
