"""Which process captures each source, and where a new process takes each source up."""

import os
import secrets
import sys
from collections import defaultdict

from msgspec.structs import replace

from streamload.audio.sources import InputOptions, SourceSpec
from streamload.daemon.protocol import (
    FRAMES_PER_S,
    CaptureJob,
    Checkpoint,
    Finish,
    Heartbeat,
    Notice,
)
from streamload.daemon.supervisor.children import Child, Children
from streamload.daemon.supervisor.pipe_relay import PipeRelay
from streamload.errors import InputError

FINISH_S = 0.8
WARM_UP_FRAMES = FRAMES_PER_S  # a new front end needs a moment to agree with the old one
GRID_FRAMES = 4 * FRAMES_PER_S  # whole samples, hops and chunks of the speech detector
QUEUED_FRAMES = 5 * FRAMES_PER_S  # more than a capture process queues for another machine


class CapturePool:
    """Sources are dealt out to `targets` in turn, and each stays with its own.

    Files that share a target share a process. A microphone or a pipe can hang, so it has its own.
    When a process is lost, recordings are read again from their checkpoints.
    """

    def __init__(
        self,
        children: Children,
        sources: list[SourceSpec],
        options: InputOptions,
        targets: list[str],
        *,
        remote: bool = False,
        server_key: str | None = None,
    ) -> None:
        if any(spec.kind == "stdin" for spec in sources) and (not sys.stdin or sys.stdin.isatty()):
            raise InputError("the source - reads raw samples, but nothing is piped in")
        self._children, self._is_remote = children, remote
        self._replayable = {spec.name for spec in sources if _is_replayable(spec, options)}
        self._jobs: dict[Child, CaptureJob] = {}  # each with the sources that have not ended
        self._relay = PipeRelay(0, options)
        self.child_of: dict[str, Child] = {}
        self.checkpoints: dict[str, Checkpoint] = {}  # of every stream that has not ended
        groups: defaultdict[tuple[str, str], list[SourceSpec]] = defaultdict(list)
        for number, spec in enumerate(sources):
            turn = number % len(targets)
            is_shared = spec.kind == "file" and spec.name in self._replayable
            name = f"files-{turn + 1}" if is_shared else f"of {spec.name}"
            groups[f"capture {name}", targets[turn]].append(spec)
        capture_id = secrets.token_hex(4)
        for (name, target), specs in groups.items():
            self._add(name, CaptureJob(specs, options, target, capture_id, remote, server_key))
        self._members = list(self._jobs)

    @property
    def are_done(self) -> bool:
        return all(child.phase == "done" and not job.sources for child, job in self._jobs.items())

    @property
    def are_settled(self) -> bool:
        """One whose device has frozen is not waited for."""
        return all(c.is_settled or (c.has_device and c.is_hung) for c in self._members)

    def remaining(self, target: str) -> list[SourceSpec]:
        return [
            spec for job in self._jobs.values() if job.endpoint == target for spec in job.sources
        ]

    def on_notice(self, child: Child, notice: Notice) -> None:
        if not isinstance(notice, Heartbeat) or (positions := notice.positions) is None:
            return
        job = self._jobs[child]
        job.sources = [s for s in job.sources if s.name in positions or self._awaits_worker(s)]
        for spec in job.sources:
            if (position := positions.get(spec.name)) and position.frame > spec.sent_frames:
                spec.sent_frames, spec.sent_time = position
                child.has_progressed()
            if spec.kind == "stdin":
                if child.phase == "running" and (sink := child.detach_stdin()):
                    self._relay.connect(sink, spec.first_frame)
                self._relay.release(self._restart_frame(spec))

    def acknowledge(self, stream: str, checkpoint: Checkpoint | None) -> None:
        """Note how far a stream has been published, or that it has ended."""
        if checkpoint:
            self.checkpoints[stream] = checkpoint
            return
        self.checkpoints.pop(stream, None)
        if child := self.child_of.get(stream):
            job = self._jobs[child]
            job.sources = [spec for spec in job.sources if spec.name != stream]

    def rewind(self, target: str) -> None:
        """Send again what the worker at `target` took with it."""
        for child, job in self._jobs.items():
            if job.endpoint == target and any(map(self._awaits_worker, job.sources)):
                child.restart()

    def start(self) -> None:
        """Let the sound flow, and return when it does."""
        self._children.switch(self._members, on=True)
        self._children.until(lambda: self.are_settled or self._children.must_stop)
        for job in self._jobs.values():  # a device that goes from now on is waited for
            job.options = replace(job.options, wait_for_device=True)

    def finish(self) -> None:
        """Have each source send what it holds."""
        self._children.order(self._members, Finish())
        self._children.until(
            lambda: all(c.phase in ("starting", "done") for c in self._members), FINISH_S
        )

    def _add(self, name: str, job: CaptureJob) -> None:
        def next_job() -> CaptureJob:
            for spec in job.sources:
                spec.first_frame = self._restart_frame(spec)
            return replace(job, restarts=child.restarts)

        kind = job.sources[0].kind
        child: Child = Child(
            name,
            "capture",
            next_job,
            on_lost=self._relay.disconnect if kind == "stdin" else None,
            reads_stdin=kind == "stdin",
            has_device=kind == "mic",
        )
        child.should_run = False
        self._jobs[child] = job
        self.child_of |= {spec.name: child for spec in job.sources}
        self._children.all.append(child)

    def _awaits_worker(self, spec: SourceSpec) -> bool:
        """Whether it has ended only once its worker has said so. Another machine's never does."""
        return not self._is_remote and spec.name in self._replayable

    def _restart_frame(self, spec: SourceSpec) -> int:
        if spec.name not in self._replayable:
            return spec.sent_frames
        if self._is_remote:
            needed = spec.sent_frames - QUEUED_FRAMES
        else:
            needed = self.checkpoints.get(spec.name, Checkpoint()).replay_from
        return max(0, needed - WARM_UP_FRAMES) // GRID_FRAMES * GRID_FRAMES


def _is_replayable(spec: SourceSpec, options: InputOptions) -> bool:
    """A file that is really a named pipe can be read only once."""
    if spec.kind == "file":
        return os.path.isfile(str(spec.target))  # noqa: PTH113 (capture reports a bad path)
    return not options.is_live(spec)
