"""Listing, enrolling and deleting speakers."""

from contextlib import suppress
from pathlib import Path

from aiohttp import web

from streamload import baselines
from streamload.api.audio import frames_of
from streamload.api.enrolment import enrol_frames
from streamload.dashboard import uploads
from streamload.errors import InputError

LONGEST_ENROLMENT_S = 600


def versions() -> dict[str, str]:
    """Each enrolled name, with a text that changes whenever its baseline does."""
    found = {}
    for name in baselines.names():
        with suppress(OSError, InputError):  # just deleted, or a stray file
            status = baselines.check_free(name, replace=True).stat()
            found[name] = f"{status.st_ino}-{status.st_mtime_ns}"
    return found


async def listing(_: web.Request) -> web.StreamResponse:
    return web.json_response(versions())


async def enrol(request: web.Request) -> web.StreamResponse:
    name, replace = request.query.get("name", ""), "replace" in request.query

    def work(files: list[Path], emit: uploads.Emit, _: list[str]) -> None:
        if not replace and name in baselines.names():
            raise InputError(f"{name} has just been enrolled elsewhere: press Save to replace them")
        recordings = (frames_of(file, end_s=LONGEST_ENROLMENT_S) for file in files)
        emit({"type": "enrolled", "speech_s": enrol_frames(name, recordings, replace=replace)})

    return await uploads.answer(request, work)


async def delete(request: web.Request) -> web.StreamResponse:
    baselines.delete(request.query.get("name", ""))
    return web.Response(status=204)
