"""Work on uploaded recordings, answered in JSON Lines as it goes."""

import asyncio
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import unquote

import msgspec
from aiohttp import BodyPartReader, web

from streamload import paths
from streamload.audio.folders import SUFFIXES
from streamload.errors import InputError, StreamloadWarning

MAX_UPLOAD_BYTES = 2_000_000_000
PIECE_BYTES = 1 << 20
JSON_LINES = "application/jsonl"
USE_PREDICT = "'streamload predict' takes a file of any size"

Emit = Callable[[object], None]
Work = Callable[[list[Path], Emit, list[str]], None]
"""Given the files, a way to send a line, and the warnings that have been sent so far."""

_one_at_a_time = asyncio.Lock()  # catching warnings is process-wide


async def answer(request: web.Request, work: Work) -> web.StreamResponse:
    """Run `work` on the files of a form. They are private, and are deleted afterwards."""
    response = web.StreamResponse(headers={"Content-Type": JSON_LINES})
    loop = asyncio.get_running_loop()

    def emit(line: object) -> None:
        """Raises once the page has gone, which ends the work."""
        writing = response.write(msgspec.json.encode(line) + b"\n")
        asyncio.run_coroutine_threadsafe(writing, loop).result()

    with suppress(ConnectionError), private_folder() as folder:
        files = await _receive(request, Path(folder))
        async with _one_at_a_time:
            await response.prepare(request)
            await asyncio.to_thread(_report, work, files, emit)
    return response


def private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dashboard-", dir=paths.cache_dir())


async def _receive(request: web.Request, folder: Path) -> dict[Path, str]:
    """Each file, with the user's name for it. Some formats must be read from their end."""
    if request.content_length is None:
        raise web.HTTPLengthRequired
    if request.content_length > MAX_UPLOAD_BYTES:
        raise InputError(f"the file is over {MAX_UPLOAD_BYTES / 1e9:g} GB: {USE_PREDICT}")
    files: dict[Path, str] = {}
    if request.content_type == "multipart/form-data":
        async for part in await request.multipart():
            if isinstance(part, BodyPartReader) and part.filename:
                suffix = PurePath(name := unquote(part.filename)).suffix.lower()
                # A format without a header is known by its suffix alone.
                file = folder / f"{len(files)}{suffix if suffix in SUFFIXES else ''}"
                files[file] = name
                with file.open("wb") as upload:
                    while piece := await part.read_chunk(PIECE_BYTES):
                        upload.write(piece)
    if not files:
        raise InputError("expected a form with a recording in it")
    return files


def _report(work: Work, files: dict[Path, str], emit: Emit) -> None:
    warned: list[str] = []

    def notice(kind: str, cause: object) -> None:
        text = str(cause)
        for file, name in files.items():
            text = text.replace(f"{file}: ", f"{name}: " if len(files) > 1 else "")
        warned.append(text)
        emit({"type": kind, "text": text})

    with warnings.catch_warnings(action="always", category=StreamloadWarning):
        warnings.showwarning = lambda message, *_, **__: notice("warning", message)
        try:
            work(list(files), emit, warned)
        except InputError as error:
            notice("error", error)
        else:
            emit({"type": "done"})
