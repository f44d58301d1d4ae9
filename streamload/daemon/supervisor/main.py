"""The supervisor: it starts capture and inference, publishes, and answers the command line."""

import math
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import zmq
from msgspec.structs import asdict

from streamload.daemon import control, protocol
from streamload.daemon.protocol import EVERY_STREAM, Failed, MessageBatch, Overview
from streamload.daemon.settings import Settings
from streamload.daemon.supervisor.capture_pool import CapturePool
from streamload.daemon.supervisor.children import Child, Children
from streamload.daemon.supervisor.diagnostics import log, log_file, open_log
from streamload.daemon.supervisor.publisher import Publisher
from streamload.daemon.supervisor.worker_pool import WorkerPool, frame_endpoints
from streamload.errors import InputError, StreamloadError
from streamload.messages import Message
from streamload.transport import endpoints

JOINING_S = 0.25  # a waiting ZeroMQ subscriber knocks every 0.1 to 0.2 s
SWITCH_S = 8.0
OPENING_S = 20.0


class Supervisor:
    """Holds the lock and the sockets from construction until `run` ends."""

    def __init__(self, settings: Settings, view: Callable[[Message], object] | None = None) -> None:
        self._settings, self._is_paused = settings, False
        self._awaits_source = False  # `remove` has left none, so an `add` may follow
        self._worker_of: dict[str, Child] = {}
        self._local_names: set[str] = set()  # of all its own streams, those that have ended too
        self._requests: list[list[bytes]] = []
        with ExitStack() as held:
            held.enter_context(control.only_daemon())
            open_log()
            self._publisher = Publisher(view)
            held.callback(self._publisher.close)
            self._publisher.open(settings)
            self._opened_at = time.monotonic()
            self._control = held.enter_context(endpoints.new_socket(zmq.ROUTER))
            held.callback(endpoints.unlink, endpoints.bind(self._control, control.endpoint()))
            self._children = Children(self._on_notice)
            held.callback(self._children.close)
            self._children.register(self._control, self._receive_request)
            self._captures = CapturePool(self._children, frame_endpoints(settings))
            self._workers = WorkerPool(self._children, settings, self._captures, self._end_episodes)
            held.callback(self._workers.unlink)
            self._held = held.pop_all()

    def stop(self) -> None:
        """Safe from a signal handler or another thread."""
        self._children.stop()

    def run(self, on_ready: Callable[[str], object]) -> None:
        """Until told to stop, or until every source has ended and none can join."""
        children = self._children
        with self._held:
            added = self._captures.add(self._settings.sources(), self._settings)
            self._workers.settle(math.inf)
            self._local_names.update(streams := self._captures.name_streams(added))
            if not children.must_stop:
                self._settings.check_streams(streams)
            self._workers.expect(streams)
            children.until(
                lambda: children.must_stop, self._opened_at + JOINING_S - time.monotonic()
            )
            self._captures.start(added)
            children.is_strict = False
            if not children.must_stop:
                log.info("ready: publishing on %s", self._publisher.endpoint)
                on_ready(self._publisher.endpoint)
            while not self._is_over():
                children.until(lambda: self._requests or self._is_over())
                if self._requests:
                    self._answer(self._requests.pop(0))
            self._captures.finish()
            self._workers.finish()
            log.info("stopped")
        if children.fatal_error:
            raise StreamloadError(children.fatal_error)

    def _is_over(self) -> bool:
        may_join = self._settings.listen or self._awaits_source
        return self._children.must_stop or (self._captures.are_done and not may_join)

    def _on_notice(self, child: Child, notice: protocol.Notice) -> None:
        if isinstance(notice, list):
            for batch in notice:
                self._publish(child, batch)
        elif isinstance(notice, protocol.Answer):
            self._workers.on_notice(child, notice)
            if child.phase == "starting":
                self._forget_remote_streams(child)
        else:
            self._captures.on_notice(child, notice)

    def _publish(self, worker: Child, batch: MessageBatch) -> None:
        self._publisher.publish(batch)
        stream, after = batch.messages[0].stream, batch.checkpoint
        before = self._captures.checkpoints.get(stream, protocol.Checkpoint())
        if not after or after.published_to > before.published_to:
            worker.has_progressed()
        self._captures.acknowledge(stream, after)
        self._worker_of[stream] = worker
        if not after:
            del self._worker_of[stream]

    def _end_episodes(self, lost: Child) -> None:
        for stream, worker in self._worker_of.items():
            if worker is lost:
                self._publisher.end_episodes(stream)

    def _forget_remote_streams(self, worker: Child) -> None:
        """A new worker never ends the remote streams that do not come back to it."""
        for stream, child in list(self._worker_of.items()):
            if child is worker and stream not in self._captures.child_of:
                self._forget(stream)

    def _forget(self, stream: str) -> None:
        self._worker_of.pop(stream, None)
        self._captures.acknowledge(stream, None)
        self._publisher.statuses.pop(stream, None)

    def _receive_request(self) -> None:
        """Those that wait for children queue, one behind another. The rest are answered at once."""
        parts = self._control.recv_multipart()
        if isinstance(control.read(parts[-1]), protocol.Finish | protocol.Mark | protocol.Inspect):
            self._answer(parts)
        else:
            self._requests.append(parts)

    def _answer(self, parts: list[bytes]) -> None:
        reply: protocol.Reply | Failed
        try:
            reply = self._obey(control.read(parts[-1])) or self._overview()
        except StreamloadError as error:
            log.warning("%s", error)
            reply = Failed(str(error), isinstance(error, InputError))
        self._control.send_multipart([parts[0], protocol.encode(reply)])

    def _obey(self, request: protocol.Request | None) -> protocol.Reply | None:
        match request:
            case protocol.Finish():
                self.stop()
            case protocol.Mark(text):
                self._publisher.mark(text)
            case protocol.Reload(models):
                self._workers.reload(models)
            case protocol.Run(on):
                self._switch(on)
            case protocol.Use(speaker, stream):
                self._use(speaker, stream)
            case protocol.Add():
                return self._add(request)
            case protocol.Remove(stream):
                self._remove(stream)
            case protocol.Enrol():
                return self._enrol(request)
            case None:
                raise StreamloadError("the daemon is of another version: restart it")
        return None

    def _use(self, speaker: str | None, stream: str | None) -> None:
        streams = self._streams if stream is None else [self._existing(stream)]
        self._workers.scoring.check_single(streams)
        if stream is None:
            self._workers.use({EVERY_STREAM: speaker}, speaker)
        else:
            self._workers.use(self._workers.scoring.speakers | {stream: speaker}, speaker)

    def _add(self, request: protocol.Add) -> protocol.Added:
        """A source that cannot be used is refused, and leaves everything as it was."""
        captures, workers = self._captures, self._workers
        settings = self._settings.for_added(request)
        specs = settings.sources({*captures.names, *self._worker_of})
        added = captures.add(specs, settings)
        try:
            streams = captures.name_streams(added, OPENING_S)
            if request.speaker:
                self._workers.scoring.check_single(streams)
                theirs = dict.fromkeys(streams, request.speaker)
                workers.use(workers.scoring.speakers | theirs, request.speaker)
            else:  # an earlier stream of the same name was perhaps someone else's
                workers.forget_speakers(self._local_names.intersection(streams))
            self._local_names.update(streams)
            workers.expect(streams)
            captures.start(added, on=not self._is_paused)
        except StreamloadError:
            for stream in captures.cancel(added):
                workers.remove(stream)
                self._forget(stream)
            raise
        self._awaits_source = False
        log.info("added %s", ", ".join(streams))
        return protocol.Added(streams)

    def _remove(self, stream: str) -> None:
        self._workers.settle()
        if self._existing(stream) not in self._captures.child_of:
            raise InputError(f"{stream} comes from another machine: stop its capture there")
        self._captures.remove(stream)
        self._awaits_source = not self._captures.child_of
        self._workers.remove(stream)
        self._forget(stream)
        log.info("removed %s", stream)

    def _enrol(self, request: protocol.Enrol) -> protocol.Enrolling:
        stream = self._existing(request.stream)
        if self._is_paused:
            raise InputError("the daemon is paused: `streamload resume` first")
        if worker := self._worker_of.get(stream):
            return self._workers.enrol(worker, request)
        return protocol.Enrolling(0)  # its first status is on the way

    @property
    def _streams(self) -> set[str]:
        return {*self._captures.child_of, *self._worker_of}

    def _existing(self, stream: str) -> str:
        if stream not in self._streams:
            known = ", ".join(sorted(self._streams)) or "none"
            raise InputError(f"no stream is called {stream}: the daemon has {known}")
        return stream

    def _switch(self, on: bool) -> None:
        children, self._is_paused = self._children, not on
        children.switch(children.all, on)
        children.until(lambda: self._captures.are_settled or children.must_stop, SWITCH_S)
        log.info("resumed" if on else "paused")

    def _overview(self) -> Overview:
        def restarts(stream: str) -> int:
            serving = self._captures.child_of.get(stream), self._worker_of.get(stream)
            return sum(child.restarts for child in serving if child)

        publisher = self._publisher
        return Overview(
            pid=os.getpid(),
            publish=publisher.endpoint,
            listen=self._settings.listening(),
            paused=self._is_paused,
            models=self._workers.loaded.models,
            at_chance=self._workers.loaded.at_chance,
            uptime_s=round(time.monotonic() - self._opened_at, 1),
            late_predictions=publisher.late_predictions,
            unlogged_messages=publisher.message_log.lost if publisher.message_log else 0,
            log=str(log_file()),
            message_log=self._settings.log and str(Path(self._settings.log).absolute()),
            streams=[
                protocol.StreamOverview(**asdict(status), restarts=restarts(stream))
                for stream, status in sorted(publisher.statuses.items())
            ],
            processes=[protocol.Process(c.name, c.pid, c.restarts) for c in self._children.all],
        )
