"""The supervisor's view of its inference workers: their jobs, their models and their end."""

import os
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from streamload.daemon import protocol
from streamload.daemon.protocol import STARTING_S, InferenceJob, Loaded, Prepared
from streamload.daemon.settings import Settings
from streamload.daemon.supervisor.capture_pool import CapturePool
from streamload.daemon.supervisor.children import Child, Children
from streamload.daemon.supervisor.diagnostics import log
from streamload.errors import InputError, StreamloadError
from streamload.transport import endpoints

Kind = TypeVar("Kind", bound=protocol.Answer)

HURRIED_S = 0.4  # for the frames still queued when the daemon is told to stop
UNHURRIED_S = 10.0
FLUSH_S = 0.3


def frame_endpoints(settings: Settings) -> list[str]:
    """Where each worker takes this machine's frames."""
    return [endpoints.local(f"frames-{os.getpid()}-{n}") for n in range(settings.workers)]


class WorkerPool:
    def __init__(
        self,
        children: Children,
        settings: Settings,
        captures: CapturePool,
        on_lost: Callable[[Child], None],
    ) -> None:
        self._children, self._settings, self._captures = children, settings, captures
        self._on_lost = on_lost
        self._endpoints, self._listening = frame_endpoints(settings), settings.listening()
        self.scoring = settings.scoring()
        self._answers: dict[Child, protocol.Answer] = {}
        self.loaded = Loaded([])
        self._members = [
            Child(
                f"inference {n + 1}",
                "inference",
                partial(self._job, n),
                on_lost=partial(self._lose, n),
            )
            for n in range(settings.workers)
        ]
        children.all[:0] = self._members  # they take longest to start

    @property
    def are_settled(self) -> bool:
        return all(child.is_settled for child in self._members)

    def on_notice(self, child: Child, answer: protocol.Answer) -> None:
        self._answers[child] = answer
        if isinstance(answer, Loaded):
            self.loaded = answer

    def reload(self, models: list[str] | None) -> None:
        self._change(replace(self.scoring, models=models or self.scoring.models))
        log.info("reloaded %s", ", ".join(self.loaded.models))

    def use(self, speakers: protocol.Speakers, newcomer: str | None = None) -> None:
        """Only the newcomer's baseline is read, so nobody else's results change."""
        self._change(replace(self.scoring, speakers=speakers), only=[newcomer] if newcomer else [])

    def settle(self, limit_s: float = STARTING_S) -> None:
        """A worker that is starting misses an order, and its job may be from before the change."""
        self._children.until(lambda: self.are_settled or self._children.must_stop, limit_s)
        if not self.are_settled and not self._children.must_stop:
            raise StreamloadError("a worker is starting: try again in a moment")

    def expect(self, streams: list[str]) -> None:
        """Tell the workers of these new local streams. One that has restarted may know them."""
        self.settle()
        by_worker = {}
        for endpoint in self._endpoints:
            expected = self._captures.expected(endpoint)
            by_worker[endpoint] = {name: expected[name] for name in streams if name in expected}
        self._ask(protocol.Expect(by_worker), protocol.Done)

    def remove(self, stream: str) -> None:
        """End a stream that the captures have let go of. Its speaker is forgotten with it."""
        self.settle()
        self._ask(protocol.Remove(stream), protocol.Done)
        self.forget_speakers({stream})

    def forget_speakers(self, streams: set[str]) -> None:
        speakers = self.scoring.speakers
        if streams & speakers.keys():
            self.use({stream: who for stream, who in speakers.items() if stream not in streams})

    def enrol(self, worker: Child, order: protocol.Enrol) -> protocol.Enrolling:
        """A worker that is replaced begins again."""
        self.settle()
        for answer in self._ask(order, protocol.Enrolling, [worker]):
            if answer.error:
                raise InputError(answer.error)
            return answer
        return protocol.Enrolling(0)

    def finish(self) -> None:
        """Score what is queued, and end each stream."""
        children = self._children
        busy = [child for child in self._members if child.phase != "starting"]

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

    def _lose(self, number: int) -> None:
        self._captures.rewind(self._endpoints[number])
        self._on_lost(self._members[number])

    def _change(self, scoring: protocol.Scoring, only: list[str] | None = None) -> None:
        """No worker changes until every one has loaded the same models, and the baselines."""
        self.settle()
        answers = self._ask(protocol.Prepare(scoring, only), Prepared)
        outcome = f"the old {'models' if only is None else 'baselines'} stay"
        try:
            if errors := [answer.error for answer in answers if answer.error]:
                raise InputError(f"{errors[0]}; {outcome}")
            if len(answers) < len(self._members):
                raise StreamloadError(f"a worker was lost while it reloaded; {outcome}")
            if only is None and any(answer.models != answers[0].models for answer in answers):
                raise StreamloadError(f"a model changed while it was read; {outcome}")
        except StreamloadError:
            self._children.order(self._members, protocol.Swap(on=False))
            raise
        self.scoring = scoring  # a worker that is lost from here on starts with this
        self._ask(protocol.Swap(on=True), Loaded)

    def _ask(
        self, order: protocol.Order, kind: type[Kind], workers: list[Child] | None = None
    ) -> list[Kind]:
        """Order these workers or all, and return the answers of those that are still there."""
        children, asked = self._children, workers or self._members
        restarts = {child: child.restarts for child in asked}

        def survivors() -> list[Child]:
            return [child for child in asked if child.restarts == restarts[child]]

        def answers() -> list[Kind]:
            return [each for each in map(self._answers.get, survivors()) if isinstance(each, kind)]

        self._answers = {}
        children.order(asked, order)
        children.until(lambda: len(answers()) == len(survivors()) or children.must_stop, STARTING_S)
        return answers()

    def _job(self, number: int) -> InferenceJob:
        settings, endpoint = self._settings, self._endpoints[number]
        local = self._captures.child_of
        expected = self._captures.expected(endpoint)
        return InferenceJob(
            endpoint=endpoint,
            listen=self._listening[number] if self._listening else None,
            secure=settings.secure,
            scoring=self.scoring,
            expected=expected,
            reserved=list(local),
            checkpoints={
                stream: checkpoint
                for stream, checkpoint in self._captures.checkpoints.items()
                if stream in expected or stream not in local
            },
        )
