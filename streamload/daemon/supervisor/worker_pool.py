"""The supervisor's view of its inference workers: their jobs, their models and their end."""

import os
from functools import partial
from typing import TypeVar

from streamload.daemon import protocol
from streamload.daemon.protocol import STARTING_S, InferenceJob, Loaded, Prepared
from streamload.daemon.settings import Settings
from streamload.daemon.supervisor.capture_pool import CapturePool
from streamload.daemon.supervisor.children import Child, Children
from streamload.daemon.supervisor.diagnostics import log
from streamload.errors import InputError, StreamloadError
from streamload.transport import endpoints

Answer = TypeVar("Answer", Prepared, Loaded)

HURRIED_S = 0.4  # for the frames still queued when the daemon is told to stop
UNHURRIED_S = 10.0
FLUSH_S = 0.3


def frame_endpoints(settings: Settings) -> list[str]:
    """Where each worker takes this machine's frames."""
    return [endpoints.local(f"frames-{os.getpid()}-{n}") for n in range(settings.workers)]


class WorkerPool:
    def __init__(self, children: Children, settings: Settings, captures: CapturePool) -> None:
        self._children, self._settings, self._captures = children, settings, captures
        self._endpoints, self._listening = frame_endpoints(settings), settings.listening()
        self._speakers, self._models = settings.speakers(), settings.model
        self._answers: dict[Child, Prepared | Loaded] = {}
        self.loaded = Loaded([])
        self._members = [
            Child(
                f"inference {n + 1}",
                "inference",
                partial(self._job, n),
                on_lost=partial(captures.rewind, endpoint),
            )
            for n, endpoint in enumerate(self._endpoints)
        ]
        children.all[:0] = self._members  # they take longest to start

    @property
    def are_settled(self) -> bool:
        return all(child.is_settled for child in self._members)

    def on_notice(self, child: Child, answer: Prepared | Loaded) -> None:
        self._answers[child] = answer
        if isinstance(answer, Loaded):
            self.loaded = answer

    def reload(self, models: list[str] | None) -> None:
        """No worker changes until every one has loaded the same models, and the baselines."""
        if not self.are_settled:
            raise StreamloadError("a worker is starting: try again in a moment")
        wanted = models or self._models
        answers = self._ask(protocol.Reload(wanted), Prepared)
        try:
            if errors := [answer.error for answer in answers if answer.error]:
                raise InputError(f"{errors[0]}; the old models stay")
            if len(answers) < len(self._members):
                raise StreamloadError("a worker was lost while it reloaded; the old models stay")
            if any(answer.models != answers[0].models for answer in answers):
                raise StreamloadError("a model changed while it was read; the old models stay")
        except StreamloadError:
            self._children.order(self._members, protocol.Swap(on=False))
            raise
        self._models = wanted  # a worker that is lost from here on starts with these
        self._ask(protocol.Swap(on=True), Loaded)
        log.info("reloaded %s", ", ".join(self.loaded.models))

    def finish(self) -> None:
        """Score what is queued, and end each stream."""
        children, busy = (
            self._children,
            [child for child in self._members if child.phase != "starting"],
        )

        def are_done() -> bool:
            return all(child.phase in ("starting", "done") for child in busy)

        if not children.must_stop:
            children.order(busy, protocol.Finish(UNHURRIED_S))
            children.until(lambda: are_done() or children.must_stop, 2 * UNHURRIED_S)
        children.order(busy, protocol.Finish(HURRIED_S))
        children.until(are_done, HURRIED_S + FLUSH_S)

    def unlink(self) -> None:
        for endpoint in self._endpoints:
            endpoints.unlink(endpoint)

    def _ask(self, order: protocol.Order, kind: type[Answer]) -> list[Answer]:
        """Order every worker, and return the answers of those that are still there."""
        children, restarts = self._children, {child: child.restarts for child in self._members}

        def survivors() -> list[Child]:
            return [child for child in self._members if child.restarts == restarts[child]]

        def answers() -> list[Answer]:
            return [each for each in map(self._answers.get, survivors()) if isinstance(each, kind)]

        self._answers = {}
        children.order(self._members, order)
        children.until(lambda: len(answers()) == len(survivors()) or children.must_stop, STARTING_S)
        return answers()

    def _job(self, number: int) -> InferenceJob:
        settings, endpoint = self._settings, self._endpoints[number]
        local = self._captures.child_of
        expected = {
            spec.name: settings.is_live(spec) for spec in self._captures.remaining(endpoint)
        }
        return InferenceJob(
            endpoint=endpoint,
            listen=self._listening[number] if self._listening else None,
            secure=settings.secure,
            models=self._models,
            speaking_task=settings.speaking_task,
            speakers=self._speakers,
            expected=expected,
            reserved=list(local),
            checkpoints={
                stream: checkpoint
                for stream, checkpoint in self._captures.checkpoints.items()
                if stream in expected or stream not in local
            },
        )
