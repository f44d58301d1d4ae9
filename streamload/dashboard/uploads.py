"""What the page does with a recording: analyse it, or enrol its speaker."""

import asyncio
import tempfile
import warnings
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import chain, tee
from pathlib import Path

import msgspec
import numpy as np
from aiohttp import web

from streamload import baselines, paths
from streamload.api.analysis import Analysis
from streamload.api.audio import frames_of
from streamload.api.enrolment import enrol_frames
from streamload.errors import InputError, StreamloadWarning, warn
from streamload.frontend.frames import Frames, seconds

MAX_UPLOAD_BYTES = 2_000_000_000
LONGEST_ANALYSIS_S = 2 * 3600  # the server keeps every frame, and the page every message
LONGEST_ENROLMENT_S = 600
LEVEL_FRAMES = 10
_USE_PREDICT = "'streamload predict' takes a file of any size"

Emit = Callable[[object], None]
Work = Callable[[Path, Emit], None]


class Uploads:
    """Each request has a file as its body, and is answered in JSON Lines as it goes."""

    def __init__(self, models: Sequence[str]) -> None:
        Analysis.of(models, None, None)  # a bad model is refused at the start
        self._models = models
        self._one_at_a_time = asyncio.Lock()  # catching warnings is process-wide

    async def analyse(self, request: web.Request) -> web.StreamResponse:
        analysis = Analysis.of(self._models, request.query.get("speaker") or None, None)

        def work(file: Path, emit: Emit) -> None:
            frames = frames_of(file, end_s=LONGEST_ANALYSIS_S)
            # The quick pass goes first: it gives the page the length, the levels and the result.
            chunks, again = tee(_with_levels(frames, emit))
            results = analysis.classify(chunks, "file")
            for message in chain(results, analysis.timeline(again, "file")):
                emit(message)

        return await self._run(work, request)

    async def enrol(self, request: web.Request) -> web.StreamResponse:
        name, replace = request.query.get("name", ""), "replace" in request.query
        baselines.check_free(name, replace=replace)

        def work(file: Path, emit: Emit) -> None:
            frames = frames_of(file, end_s=LONGEST_ENROLMENT_S)
            emit({"type": "enrolled", "speech_s": enrol_frames(name, [frames], replace=replace)})

        return await self._run(work, request)

    async def _run(self, work: Work, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "application/jsonl"})
        loop = asyncio.get_running_loop()

        def emit(line: object) -> None:
            """Raises once the page has gone, which ends the work."""
            writing = response.write(msgspec.json.encode(line) + b"\n")
            asyncio.run_coroutine_threadsafe(writing, loop).result()

        with suppress(ConnectionError):
            async with _uploaded(request) as file, self._one_at_a_time:
                await response.prepare(request)
                await asyncio.to_thread(_report, work, file, emit)
        return response


def _report(work: Work, file: Path, emit: Emit) -> None:
    def notice(kind: str, cause: object) -> None:
        emit({"type": kind, "text": str(cause).removeprefix(f"{file}: ")})

    with warnings.catch_warnings(action="always", category=StreamloadWarning):
        warnings.showwarning = lambda message, *_, **__: notice("warning", message)
        try:
            work(file, emit)
        except InputError as error:
            notice("error", error)
        else:
            emit({"type": "done"})


def _with_levels(chunks: Iterator[Frames], emit: Emit) -> Iterator[Frames]:
    count = 0
    for frames in filter(len, chunks):
        peaks_db = np.maximum.reduceat(frames["level_db"], range(0, len(frames), LEVEL_FRAMES))
        span = {"start_s": seconds(count), "end_s": seconds(count := count + len(frames))}
        emit({"type": "levels", **span, "levels_db": peaks_db.round().tolist()})
        yield frames
    if seconds(count) > LONGEST_ANALYSIS_S - 1:
        warn(f"only the first {LONGEST_ANALYSIS_S / 3600:g} hours are shown: {_USE_PREDICT}")


@asynccontextmanager
async def _uploaded(request: web.Request) -> AsyncIterator[Path]:
    """The body as a private file, since some formats must be read from their end."""
    if request.content_length is None:
        raise web.HTTPLengthRequired
    if request.content_length > MAX_UPLOAD_BYTES:
        raise InputError(f"the file is over {MAX_UPLOAD_BYTES / 1e9:g} GB: {_USE_PREDICT}")
    with tempfile.TemporaryDirectory(prefix="upload-", dir=paths.cache_dir()) as folder:
        file = Path(folder) / "recording"
        with file.open("wb") as upload:
            async for piece in request.content.iter_any():
                upload.write(piece)
        yield file
