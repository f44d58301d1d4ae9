"""Which process captures each source, and where a new process takes each source up."""

import math
import os
import secrets
import sys
from collections import Counter, defaultdict
from itertools import count

from msgspec.structs import replace

from streamload.audio import EACH
from streamload.audio.sources import InputOptions, SourceSpec
from streamload.daemon import protocol
from streamload.daemon.protocol import FRAMES_PER_S, CaptureJob, Checkpoint, LocalStream
from streamload.daemon.settings import MAX_STREAMS
from streamload.daemon.supervisor.children import Child, Children
from streamload.daemon.supervisor.diagnostics import warn
from streamload.daemon.supervisor.pipe_relay import PipeRelay
from streamload.errors import InputError

FINISH_S = 0.8
WARM_UP_FRAMES = FRAMES_PER_S  # a new front end needs a moment to agree with the old one
GRID_FRAMES = 4 * FRAMES_PER_S  # whole samples, hops and chunks of the speech detector
QUEUED_FRAMES = 5 * FRAMES_PER_S  # more than a capture process queues for another machine


class CapturePool:
    """Each source goes to the one of `targets` that has the fewest, and stays with it.

    Files that start together and share a target share a process. A microphone or a pipe can hang,
    so it has its own. When a process is lost, recordings are read again from their checkpoints.
    """

    def __init__(
        self,
        children: Children,
        targets: list[str],
        *,
        remote: bool = False,
        server_key: str | None = None,
    ) -> None:
        self._children, self._targets = children, targets
        self._is_remote, self._server_key = remote, server_key
        self._jobs: dict[Child, CaptureJob] = {}  # each with the sources that have not ended
        self._replayable: set[str] = set()
        self._file_processes = count(1)
        self._relay = PipeRelay(0, InputOptions())
        self._source_of: dict[str, SourceSpec] = {}  # of every local stream that has not ended
        self.child_of: dict[str, Child] = {}  # likewise
        self.checkpoints: dict[str, Checkpoint] = {}  # of every stream that has not ended

    @property
    def are_done(self) -> bool:
        return all(child.phase == "done" and not job.sources for child, job in self._jobs.items())

    @property
    def are_settled(self) -> bool:
        return all(map(_is_settled, self._jobs))

    @property
    def names(self) -> set[str]:
        """Of the sources and streams that have not ended."""
        return {*self._source_of, *(spec.name for spec in self._source_of.values())}

    def expected(self, target: str) -> dict[str, LocalStream]:
        return {
            stream: LocalStream(job.capture_id, job.options.is_live(spec))
            for job in self._jobs.values()
            if job.endpoint == target
            for spec in job.sources
            for stream in self._streams(spec)
        }

    def add(self, sources: list[SourceSpec], options: InputOptions) -> list[Child]:
        """Return the new processes. They open their sources, and hold them until `start`."""
        self._discard_finished()
        load = Counter(dict.fromkeys(self._targets, 0))
        load.update(job.endpoint for job in self._jobs.values() for _ in job.sources)
        groups: defaultdict[tuple[str | None, str], list[SourceSpec]] = defaultdict(list)
        for spec in sources:
            if spec.kind == "stdin":
                if not sys.stdin or sys.stdin.isatty():
                    raise InputError("the source - reads raw samples, but nothing is piped in")
                self._relay = PipeRelay(0, options)
            self._replayable.discard(spec.name)
            if _is_replayable(spec, options):
                self._replayable.add(spec.name)
            is_shared = spec.kind == "file" and spec.name in self._replayable
            load[target := min(load, key=load.__getitem__)] += 1
            groups[None if is_shared else spec.name, target].append(spec)
        capture_id, remote = secrets.token_hex(4), (self._is_remote, self._server_key)
        return [
            self._child(name, CaptureJob(specs, options, target, capture_id, *remote))
            for (name, target), specs in groups.items()
        ]

    def name_streams(self, added: list[Child], limit_s: float = math.inf) -> list[str]:
        """Wait until the sources are open, since only then are a file's channels known."""
        if not self._settle(added, limit_s) and not self._children.must_stop:
            raise InputError(f"the source did not open within {limit_s:g} s")
        names = []
        for child in added:
            for spec in self._jobs[child].sources:
                if spec.channel == EACH and spec.channels == 1 and child.phase != "starting":
                    warn(f"{spec.target} has only one channel: --voices tells its people apart")
                for stream in spec.streams:
                    if stream in self._source_of or stream in self.checkpoints:
                        raise InputError(f"two streams are called {stream}: use NAME=SOURCE")
                    self._source_of[stream], self.child_of[stream] = spec, child
                    names.append(stream)
        if any(len(self.expected(target)) > MAX_STREAMS for target in self._targets):
            raise InputError(f"too many streams: a worker takes {MAX_STREAMS}, so raise --workers")
        return names

    def start(self, added: list[Child], on: bool = True) -> None:
        """Let the sound flow, and return when it does."""
        self._children.switch(added, on)
        self._settle(added)
        for child in added:  # a device that goes from now on is waited for
            self._jobs[child].options = replace(self._jobs[child].options, wait_for_device=True)
            child.is_on_trial = False

    def cancel(self, added: list[Child]) -> list[str]:
        """Undo `add`, and return the streams that there already were."""
        streams = [stream for stream, child in self.child_of.items() if child in added]
        for stream in streams:
            self.acknowledge(stream, None)
        for child in added:
            self._discard(child)
        return streams

    def remove(self, stream: str) -> None:
        """A source goes with its last stream, and a process with its last source."""
        child = self.child_of[stream]
        self.acknowledge(stream, None)
        if child not in self.child_of.values():
            self._discard(child)

    def on_notice(self, child: Child, notice: protocol.Notice) -> None:
        if isinstance(notice, protocol.Opened):
            for spec in self._jobs[child].sources:
                spec.channels = notice.channels[spec.name]
        elif isinstance(notice, protocol.Heartbeat) and notice.positions is not None:
            self._follow(child, notice.positions)

    def acknowledge(self, stream: str, checkpoint: Checkpoint | None) -> None:
        """Note how far a stream has been published, or that it has ended."""
        if checkpoint:
            self.checkpoints[stream] = checkpoint
            return
        self.checkpoints.pop(stream, None)
        if spec := self._source_of.pop(stream, None):
            job = self._jobs[self.child_of.pop(stream)]
            if not self._streams(spec):
                job.sources = [other for other in job.sources if other is not spec]

    def rewind(self, target: str) -> None:
        """Send again what the worker at `target` took with it."""
        for child, job in self._jobs.items():
            if job.endpoint == target and any(map(self._awaits_worker, job.sources)):
                child.restart()

    def finish(self) -> None:
        """Have each source send what it holds."""
        self._children.order(self._jobs, protocol.Finish())
        self._children.until(
            lambda: all(child.phase in ("starting", "done") for child in self._jobs), FINISH_S
        )

    def _child(self, source: str | None, job: CaptureJob) -> Child:
        def next_job() -> CaptureJob:
            for spec in job.sources:
                spec.first_frame = self._restart_frame(spec)
            return replace(job, restarts=child.restarts)

        kind = job.sources[0].kind
        child: Child = Child(
            f"capture of {source}" if source else f"capture files-{next(self._file_processes)}",
            "capture",
            next_job,
            on_lost=self._relay.disconnect if kind == "stdin" else None,
            reads_stdin=kind == "stdin",
            has_device=kind == "mic",
        )
        child.should_run, child.is_on_trial = False, True
        self._jobs[child] = job
        self._children.all.append(child)
        return child

    def _follow(self, child: Child, positions: dict[str, protocol.Position]) -> None:
        job = self._jobs[child]
        job.sources = [s for s in job.sources if s.name in positions or self._awaits_worker(s)]
        for removed in positions.keys() - {spec.name for spec in job.sources}:
            self._children.order([child], protocol.DropSource(removed))
        for spec in job.sources:
            if (position := positions.get(spec.name)) and position.frame > spec.sent_frames:
                spec.sent_frames, spec.sent_time = position
                child.has_progressed()
            if spec.kind == "stdin":
                if child.phase == "running" and (sink := child.detach_stdin()):
                    self._relay.connect(sink, spec.first_frame)
                self._relay.release(self._restart_frame(spec))

    def _settle(self, added: list[Child], limit_s: float = math.inf) -> bool:
        children = self._children
        children.until(lambda: all(map(_is_settled, added)) or children.must_stop, limit_s)
        return all(map(_is_settled, added))

    def _discard_finished(self) -> None:
        for child in self._jobs.keys() - self.child_of.values():
            self._discard(child)

    def _discard(self, child: Child) -> None:
        del self._jobs[child]
        self._children.discard(child)

    def _streams(self, spec: SourceSpec) -> list[str]:
        """Those of a source that have not ended."""
        return [stream for stream in spec.streams if self._source_of.get(stream) is spec]

    def _awaits_worker(self, spec: SourceSpec) -> bool:
        """Whether it has ended only once its worker has said so. Another machine's never does."""
        return not self._is_remote and spec.name in self._replayable

    def _restart_frame(self, spec: SourceSpec) -> int:
        if spec.name not in self._replayable:
            return spec.sent_frames
        if self._is_remote:
            needed = spec.sent_frames - QUEUED_FRAMES
        else:
            published = (self.checkpoints.get(each, Checkpoint()) for each in self._streams(spec))
            needed = min((checkpoint.replay_from for checkpoint in published), default=0)
        return max(0, needed - WARM_UP_FRAMES) // GRID_FRAMES * GRID_FRAMES


def _is_settled(child: Child) -> bool:
    """One whose device has frozen is not waited for."""
    return child.is_settled or (child.has_device and child.is_hung)


def _is_replayable(spec: SourceSpec, options: InputOptions) -> bool:
    """A file that is really a named pipe can be read only once."""
    if spec.kind == "file":
        return os.path.isfile(str(spec.target))  # noqa: PTH113 (capture reports a bad path)
    return not options.is_live(spec)
