"""Embeddings for a user's own classifier: a row for each result."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from streamload import atomic
from streamload.errors import InputError
from streamload.frontend.frames import Floats
from streamload.outputs.exports import check_writable
from streamload.outputs.exports.files import free_path
from streamload.outputs.exports.tables import parquet_bytes


def check_embeddings(path: Path, *, replace: bool) -> None:
    if path.suffix.lower() not in (".npy", ".parquet"):
        raise InputError(f"--embeddings writes a .npy or .parquet file, not {path}")
    check_writable(path, replace=replace)


def embedding_columns(embeddings: Sequence[Floats | None]) -> dict[str, Floats]:
    return {f"embedding_{index}": each for index, each in enumerate(_matrix(embeddings).T)}


def write_embeddings(
    cells: Sequence[Mapping[str, object]],
    embeddings: Sequence[Floats | None],
    path: Path,
    *,
    replace: bool,
) -> None:
    """Parquet also has each row's own `cells`, which makes it a feature table."""
    if path.suffix.lower() == ".npy":
        np.save(array := io.BytesIO(), _matrix(embeddings))
        data = array.getvalue()
    else:
        names = dict.fromkeys(name for row in cells for name in row)
        own = {name: [row.get(name) for row in cells] for name in names}
        data = parquet_bytes({**own, **embedding_columns(embeddings)})
    atomic.write(free_path(path, replace), data)


def _matrix(embeddings: Sequence[Floats | None]) -> Floats:
    """(rows, numbers), with NaN in a row that has no speech."""
    width = max((len(each) for each in embeddings if each is not None), default=0)
    missing = np.full(width, np.nan, np.float32)
    rows = [missing if each is None else each for each in embeddings]
    return np.array(rows, np.float32).reshape(len(rows), width)
