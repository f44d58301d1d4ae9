"""The inference process: frames from capture to messages for the supervisor to publish."""

import math
import time
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain

import zmq

from streamload.daemon import protocol
from streamload.daemon.inference.setup import Setup
from streamload.daemon.inference.stream_table import StreamTable
from streamload.daemon.process import SupervisorLine, serve
from streamload.daemon.protocol import (
    STARTING_S,
    TOGETHER,
    InferenceJob,
    Loaded,
    MessageBatch,
    Prepared,
)
from streamload.errors import StreamloadWarning
from streamload.models.model import Model
from streamload.steps import interleave
from streamload.transport import endpoints, keys, wire
from streamload.transport.wire import Refused

QUEUED_PACKETS = 4  # for each sender; ZeroMQ serves the senders in turn
TOGETHER_S = 0.1  # after this, a slow model's streams no longer wait for each other
IDLE_MS = 600  # a little over the time between packets
LOADING_MS = 20
TICK_S = 0.4
COMPLAIN_EVERY_S = 10


class Worker:
    def __init__(self, job: InferenceJob, supervisor: SupervisorLine) -> None:
        self._job, self._supervisor = job, supervisor
        self._poller = zmq.Poller()
        self._poller.register(supervisor.socket, zmq.POLLIN)
        self._local = self._bind(job.endpoint, secure=False)
        if job.listen:
            self._bind(job.listen, secure=job.secure)
        setup = Setup.load(job.scoring)
        self._streams = StreamTable(job, setup)
        self._loading: Future[Setup] | None = None
        self._prepared: Setup | None = None
        self._deadline = math.inf
        self._ticked_at = self._complained_at = -math.inf
        self._refused = 0
        supervisor.send(_loaded(setup.models))
        supervisor.enter("running")

    def run(self) -> None:
        while self._is_needed():
            for socket, _ in self._poller.poll(self._wait_ms()):
                if socket is self._supervisor.socket:
                    self._obey()
                else:
                    self._receive(socket)
            if self._loading and self._loading.done():
                self._prepare(self._loading)
            if time.monotonic() - self._ticked_at >= TICK_S:
                self._ticked_at = time.monotonic()
                keys.check()
                self._publish(self._streams.tick())
            self._supervisor.beat()
        self._publish(self._streams.end())

    def _is_needed(self) -> bool:
        is_finishing = self._deadline < math.inf
        return not is_finishing or (
            self._streams.expects_more and time.monotonic() < self._deadline
        )

    def _wait_ms(self) -> int:
        return LOADING_MS if self._loading or self._deadline < math.inf else IDLE_MS

    def _bind(self, endpoint: str, secure: bool) -> endpoints.Socket:
        socket = endpoints.new_socket(zmq.PULL, rcvhwm=QUEUED_PACKETS)
        endpoints.bind(socket, endpoint, secure=secure)
        self._poller.register(socket, zmq.POLLIN)
        return socket

    def _obey(self) -> None:
        supervisor, streams = self._supervisor, self._streams
        match order := supervisor.order():
            case protocol.Run(on):
                streams.pause(not on)
                self._publish(streams.tick())
                supervisor.enter("running" if on else "held")
            case protocol.Prepare(scoring, only):
                # On another thread, while the old models go on. onnxruntime may hold the GIL.
                supervisor.enter(supervisor.phase, STARTING_S)
                load = Setup.load if only is None else partial(streams.setup.changed, reread=only)
                self._loading = ThreadPoolExecutor(1).submit(load, scoring)
            case protocol.Swap(on):
                if on and self._prepared:
                    self._publish(streams.swap(self._prepared))
                    supervisor.send(_loaded(self._prepared.models))
                self._loading = self._prepared = None
                supervisor.enter(supervisor.phase)
            case protocol.Expect(by_worker):
                supervisor.enter(supervisor.phase, STARTING_S)  # there may be hundreds
                streams.expect(by_worker.get(self._job.endpoint, {}), chain(*by_worker.values()))
                supervisor.send(protocol.Done())
                supervisor.enter(supervisor.phase)
            case protocol.Remove(name):
                self._publish(streams.remove(name))
                supervisor.send(protocol.Done())
            case protocol.Enrol():
                supervisor.send(streams.enrolments.answer(order))
            case protocol.Finish(within_s):
                self._deadline = min(self._deadline, time.monotonic() + within_s)

    def _prepare(self, loaded: Future[Setup]) -> None:
        self._loading = None
        try:
            self._prepared = loaded.result()
        except Exception as error:  # whatever is wrong with the new models, the old ones work
            self._supervisor.send(Prepared([], str(error) or repr(error)))
        else:
            self._supervisor.send(Prepared([model.id for model in self._prepared.models]))

    def _receive(self, socket: endpoints.Socket) -> None:
        """Score the packets that are waiting, side by side, but each stream's in their order."""
        pushes = defaultdict(list)
        for _ in range(TOGETHER):
            data, more = socket.recv(), endpoints.can(socket, zmq.POLLIN)
            try:
                packet = wire.decode(data)
                pushes[packet.stream].append(self._push(packet, socket is not self._local, more))
            except Refused as error:
                self._complain(error)
            if not more:
                break
        self._publish(interleave([chain(*own) for own in pushes.values()], TOGETHER_S))

    def _push(self, packet: wire.Packet, remote: bool, more: bool) -> Iterator[MessageBatch | None]:
        try:
            yield from self._streams.push(packet, remote=remote, more=more)
        except Refused as error:
            self._complain(error)

    def _complain(self, error: Refused) -> None:
        self._refused += 1
        if time.monotonic() - self._complained_at >= COMPLAIN_EVERY_S:
            self._complained_at = time.monotonic()
            text = f"refused a packet ({self._refused} so far): {str(error)[:200]!r}"
            warnings.warn(text, StreamloadWarning, stacklevel=1)

    def _publish(self, batches: Iterable[MessageBatch | None]) -> None:
        """All that is ready before a step leaves at once, and wakes the supervisor once."""
        ready: list[MessageBatch] = []
        for batch in chain(batches, [None]):
            if batch and batch.messages:
                ready.append(batch)
            elif ready and not batch:
                self._supervisor.send(ready)
                ready = []
            self._supervisor.beat()


def _loaded(models: list[Model]) -> Loaded:
    at_chance = [model.id for model in models if not model.spec.beats_chance]
    return Loaded([model.id for model in models], at_chance=at_chance)


if __name__ == "__main__":
    serve(lambda job, supervisor: Worker(job, supervisor).run(), InferenceJob)
