"""The supervisor's view of its inference workers: their jobs, their models and their end."""

import os
from functools import partial

from streamload.daemon.captures import Captures
from streamload.daemon.child import Child
from streamload.daemon.crew import Crew
from streamload.daemon.logs import log
from streamload.daemon.protocol import STARTING_S, Finish, InferenceJob, Loaded, Reload
from streamload.daemon.settings import Settings
from streamload.errors import InputError, StreamloadError
from streamload.transport import endpoints

HURRIED_S = 0.4  # for the frames still queued when the daemon is told to stop
UNHURRIED_S = 10.0
FLUSH_S = 0.3


def inlets(settings: Settings) -> list[str]:
    """Where each worker takes this machine's frames."""
    return [endpoints.local(f"frames-{os.getpid()}-{n}") for n in range(settings.workers)]


class Workers:
    def __init__(self, crew: Crew, settings: Settings, captures: Captures) -> None:
        self._crew, self._settings, self._captures = crew, settings, captures
        self._inlets, self._listening = inlets(settings), settings.listening()
        self._speakers, self._models = settings.speakers(), settings.model
        self._answers: dict[Child, Loaded] = {}
        self.loaded = Loaded([])
        self.children = [
            Child(f"inference {n + 1}", "inference", partial(self._job, n))
            for n in range(settings.workers)
        ]
        crew.children[:0] = self.children  # they take longest to start

    @property
    def are_settled(self) -> bool:
        return all(child.is_settled for child in self.children)

    def hear(self, child: Child, loaded: Loaded) -> None:
        self._answers[child] = loaded
        self.loaded = self.loaded if loaded.error else loaded

    def reload(self, models: list[str] | None) -> None:
        """A worker keeps its models until the new ones have loaded and been tried."""
        if not self.are_settled:
            raise StreamloadError("a worker is starting: try again in a moment")
        self._answers, wanted = {}, models or self._models
        restarts = [child.restarts for child in self.children]
        self._crew.order(self.children, Reload(wanted))
        self._crew.until(
            lambda: len(self._answers) == len(self.children) or self._crew.must_stop, STARTING_S
        )
        if errors := [answer.error for answer in self._answers.values() if answer.error]:
            raise InputError(f"{errors[0]}; the old models stay")
        if len(self._answers) < len(restarts) or restarts != [c.restarts for c in self.children]:
            raise StreamloadError("a worker was lost while it reloaded: see `streamload status`")
        self._models = wanted
        log.info("reloaded %s", ", ".join(self.loaded.models))

    def finish(self) -> None:
        """Score what is queued, and end each stream."""
        crew, busy = self._crew, [child for child in self.children if child.phase != "starting"]

        def are_done() -> bool:
            return all(child.phase in ("starting", "done") for child in busy)

        if not crew.must_stop:
            crew.order(busy, Finish(UNHURRIED_S))
            crew.until(lambda: are_done() or crew.must_stop, 2 * UNHURRIED_S)
        crew.order(busy, Finish(HURRIED_S))
        crew.until(are_done, HURRIED_S + FLUSH_S)

    def unlink(self) -> None:
        for inlet in self._inlets:
            endpoints.unlink(inlet)

    def _job(self, number: int) -> InferenceJob:
        settings, inlet = self._settings, self._inlets[number]
        is_live = {"mic": True, "file": False, "stdin": settings.live}
        return InferenceJob(
            endpoint=inlet,
            listen=self._listening[number] if self._listening else None,
            secure=settings.secure,
            models=self._models,
            speaking_task=settings.speaking_task,
            speakers=self._speakers,
            expected={spec.name: is_live[spec.kind] for spec in self._captures.remaining(inlet)},
            reserved=list(self._captures.child_of),
        )
