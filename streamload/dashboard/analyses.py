"""Analysed recordings, kept in memory so that a page can be reloaded and can export them."""

import asyncio
import heapq
import io
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Unpack
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
import numpy as np
from aiohttp import web

from streamload import baselines
from streamload.api.analysis import Analysis, Options
from streamload.api.audio import streams_of
from streamload.audio import EACH
from streamload.dashboard import speakers, uploads
from streamload.errors import InputError, warn
from streamload.frontend.frames import Frames, no_frames, seconds
from streamload.messages import Message, Result
from streamload.names import distinct_names
from streamload.outputs import exports

LONGEST_S = 2 * 3600  # the server holds every frame while it works, and the page every message
MOST_KEPT_BYTES = 500_000_000  # about 20 hours of speech
LEVEL_FRAMES = 10
STREAM = "file"  # until an export names it; channels are file-1 and so on


class Summary(msgspec.Struct, tag="summary"):
    """All that the page shows of a recording but its timeline."""

    name: str
    speaker: str  # as chosen on the page, and empty for none
    voices: str
    baseline_versions: dict[str, str]  # of those that were chosen, by name
    warnings: list[str]
    results: list[Result] = []
    length_s: float = 0.0
    speech_s: float = 0.0
    id: str | None = None  # once it is complete, and kept


@dataclass
class _Analysed:
    summary: Summary
    levels: list[bytes] = field(default_factory=list)  # as JSON, which takes far less room
    timeline: list[bytes] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(map(len, self.levels + self.timeline))

    def messages(self, stream: str, *, of_timeline: bool) -> Iterator[Message | Result]:
        """A stream's name depends on which others are exported with it."""
        decode = msgspec.json.Decoder(Message).decode
        for message in map(decode, self.timeline) if of_timeline else self.summary.results:
            yield msgspec.structs.replace(
                message, stream=stream + message.stream.removeprefix(STREAM)
            )


class Analyses:
    def __init__(self, **options: Unpack[Options]) -> None:
        self._options = options
        self._analysis("", "")  # a bad model is refused at the start
        self._kept: dict[str, _Analysed] = {}
        self._one_export = asyncio.Lock()  # matplotlib's settings are process-wide

    async def add(self, request: web.Request) -> web.StreamResponse:
        query = request.query
        name, speaker, voices = (query.get(key, "") for key in ("name", "speaker", "voices"))

        def work(files: list[Path], emit: uploads.Emit, warned: list[str]) -> None:
            if sum(each.size for each in list(self._kept.values())) > MOST_KEPT_BYTES:
                raise InputError("no room is left for results: download some, and remove them")
            applied = {speaker, *voices.rpartition(":")[2].split(",")}
            versions = {key: value for key, value in speakers.versions().items() if key in applied}
            analysed = _Analysed(Summary(name, speaker, voices, versions, warned))
            _analyse(files[0], self._analysis(speaker, voices), analysed, emit)
            analysed.summary.id = secrets.token_hex(8)
            emit(analysed.summary)
            self._kept[analysed.summary.id] = analysed

        return await uploads.answer(request, work)

    async def summaries(self, _: web.Request) -> web.StreamResponse:
        body = msgspec.json.encode([each.summary for each in list(self._kept.values())])
        return web.json_response(body=body)

    async def timeline(self, request: web.Request) -> web.StreamResponse:
        analysed = self._find(request.match_info["id"])
        lines = [*analysed.levels, *analysed.timeline, b'{"type":"done"}\n']
        return web.Response(body=b"\n".join(lines), content_type=uploads.JSON_LINES)

    async def remove(self, request: web.Request) -> web.StreamResponse:
        self._kept.pop(request.match_info["id"], None)
        return web.Response(status=204)

    async def export(self, request: web.Request) -> web.StreamResponse:
        """The `result` or the `timeline` of each recording whose id is a word of the body."""
        query, keys = request.query, (await request.text()).split()
        if not (chosen := list(map(self._find, keys))):
            raise InputError("there is nothing to export")
        async with self._one_export:
            name, body = await asyncio.to_thread(
                _export, chosen, query.get("of") == "timeline", query.get("suffix", "")
            )
        disposition = f"attachment; filename*=UTF-8''{quote(name)}"
        return web.Response(body=body, headers={"Content-Disposition": disposition})

    def _analysis(self, speaker: str, voices: str) -> Analysis:
        chosen = Options(channel=EACH) if voices == EACH else Options(voices=voices or None)
        chosen["speaker"] = speaker or None
        return Analysis.of(**self._options | chosen)

    def _find(self, key: str) -> _Analysed:
        if key not in self._kept:
            raise InputError(
                "a result was removed, or the dashboard has restarted: drop its file again"
            )
        return self._kept[key]


def _analyse(file: Path, analysis: Analysis, analysed: _Analysed, emit: uploads.Emit) -> None:
    """The quick pass goes first: it gives the page the levels, the length and the result."""
    summary, kept = analysed.summary, dict[str, list[Frames]]()

    def keep(line: object, lines: list[bytes]) -> None:
        lines.append(msgspec.json.encode(line))
        emit(msgspec.Raw(lines[-1]))

    def reading(stream: str, chunks: Iterable[Frames]) -> Iterator[Frames]:
        """Each channel sends the levels again, as those of the loudest so far."""
        own, count = kept.setdefault(stream, []), 0
        analysed.levels.clear()
        for index, frames in enumerate(filter(len, chunks)):
            own.append(frames)
            loudest_db = np.max([each[index]["level_db"] for each in kept.values()], axis=0)
            peaks_db = np.maximum.reduceat(loudest_db, range(0, len(frames), LEVEL_FRAMES))
            span = {"start_s": seconds(count), "end_s": seconds(count := count + len(frames))}
            keep(
                {"type": "levels", **span, "levels_db": peaks_db.round().tolist()}, analysed.levels
            )
            yield frames
        summary.length_s = seconds(count)

    for stream, chunks in streams_of(file, STREAM, channel=analysis.channel, end_s=LONGEST_S):
        if (len(kept) + 1) * summary.length_s > 2 * LONGEST_S:
            raise InputError(f"it has too many channels for its length: {uploads.USE_PREDICT}")
        results = analysis.results(reading(stream, chunks), stream, prosody=False)
        summary.results += [each for each in results if isinstance(each, Result)]
    speech_s = sum(baselines.speech_s(np.concatenate([no_frames(), *own])) for own in kept.values())
    summary.speech_s = min(speech_s, summary.length_s)
    if summary.length_s > LONGEST_S - 1:
        warn(f"only the first {LONGEST_S / 3600:g} hours were analysed: {uploads.USE_PREDICT}")
    emit(summary)
    timelines = [analysis.timeline(own, stream) for stream, own in kept.items()]
    for message in heapq.merge(*timelines, key=lambda message: message.time):
        keep(message, analysed.timeline)


def _export(chosen: list[_Analysed], of_timeline: bool, suffix: str) -> tuple[str, bytes]:
    """A name and its bytes. A table holds every recording, and other formats come zipped."""
    if suffix.lower() not in exports.FORMATS:
        raise InputError(f"there is no export to {suffix!r}")
    is_table = not exports.needs_timeline(Path(f"export{suffix}"))
    kind = ("-timeline" if of_timeline else "-result") if is_table else ""
    streams = distinct_names([PurePath(each.summary.name).stem for each in chosen])
    named = list(zip(streams, chosen, strict=True))
    stem = streams[0] if len(chosen) == 1 else "recordings"
    groups = {stem: named} if is_table else {pair[0]: [pair] for pair in named}
    with uploads.private_folder() as folder:
        files = [Path(folder, f"{name}{kind}{suffix}") for name in groups]
        for file, group in zip(files, groups.values(), strict=True):
            with exports.writing([file]) as add:
                for stream, each in group:
                    for message in each.messages(stream, of_timeline=of_timeline):
                        add(message, {"file": each.summary.name})
        if len(files) == 1:
            return files[0].name, files[0].read_bytes()
        with ZipFile(zipped := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
            for file in files:
                archive.write(file, file.name)
    return f"{stem}{suffix}.zip", zipped.getvalue()
