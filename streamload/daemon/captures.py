"""Which process captures each source, and how far each source has got."""

import sys
from collections import defaultdict

from msgspec.structs import replace

from streamload.audio.sources import InputOptions, SourceSpec
from streamload.daemon.child import Child
from streamload.daemon.crew import Crew
from streamload.daemon.protocol import Beat, CaptureJob, Finish, Report
from streamload.errors import InputError

FINISH_S = 0.8


class Captures:
    """Sources are dealt out to `targets` in turn, and each stays with its own.

    Files that share a target share a process. A microphone or a pipe can hang, so it has its own.
    """

    def __init__(
        self,
        crew: Crew,
        sources: list[SourceSpec],
        options: InputOptions,
        targets: list[str],
        *,
        remote: bool = False,
        server_key: str | None = None,
    ) -> None:
        if any(spec.kind == "stdin" for spec in sources) and (not sys.stdin or sys.stdin.isatty()):
            raise InputError("the source - reads raw samples, but nothing is piped in")
        self._crew = crew
        self._jobs: dict[Child, CaptureJob] = {}
        self.child_of: dict[str, Child] = {}
        groups: defaultdict[tuple[str, str], list[SourceSpec]] = defaultdict(list)
        for number, spec in enumerate(sources):
            turn = number % len(targets)
            name = f"files-{turn + 1}" if spec.kind == "file" else f"of {spec.name}"
            groups[f"capture {name}", targets[turn]].append(spec)
        for (name, target), specs in groups.items():
            self._add(name, CaptureJob(specs, options, target, remote, server_key))
        self.children = list(self._jobs)

    @property
    def are_done(self) -> bool:
        return all(child.phase == "done" for child in self.children)

    @property
    def are_settled(self) -> bool:
        """One that has had to be killed is not waited for: its device may be frozen."""
        return all(c.is_settled or (c.restarts and c.phase == "starting") for c in self.children)

    def remaining(self, target: str) -> list[SourceSpec]:
        return [
            spec for job in self._jobs.values() if job.endpoint == target for spec in job.sources
        ]

    def hear(self, child: Child, report: Report) -> None:
        if isinstance(report, Beat) and (positions := report.positions) is not None:
            job = self._jobs[child]
            job.sources = [
                replace(spec, first_frame=positions[spec.name])
                for spec in job.sources
                if spec.name in positions
            ]

    def start(self) -> None:
        """Let the sound flow, and return when it does."""
        self._crew.switch(self.children, on=True)
        self._crew.until(lambda: self.are_settled or self._crew.must_stop)
        self._crew.is_starting = False
        for job in self._jobs.values():  # a device that goes from now on is waited for
            job.options = replace(job.options, wait_for_device=True)

    def finish(self) -> None:
        """Have each source send what it holds."""
        self._crew.order(self.children, Finish())
        self._crew.until(
            lambda: all(c.phase in ("starting", "done") for c in self.children), FINISH_S
        )

    def _add(self, name: str, job: CaptureJob) -> None:
        reads_stdin = any(spec.kind == "stdin" for spec in job.sources)
        child = Child(name, "capture", lambda: job, reads_stdin=reads_stdin)
        child.should_run = False
        self._jobs[child] = job
        self.child_of |= {spec.name: child for spec in job.sources}
        self._crew.children.append(child)
