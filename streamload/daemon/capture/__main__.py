"""Reads the sources, and sends their packets to a worker on this machine or another."""

import heapq
import time
import warnings
from collections.abc import Sequence

import zmq

from streamload.audio.chunk import WAIT_S, AudioChunk
from streamload.audio.sources import open_source
from streamload.daemon import protocol
from streamload.daemon.capture.packetiser import Packetiser
from streamload.daemon.process import SupervisorLine, serve
from streamload.daemon.protocol import PATIENCE_S, STARTING_S, TOGETHER, CaptureJob
from streamload.errors import InputError, StreamloadWarning
from streamload.steps import finish, together
from streamload.transport import endpoints, keys, wire
from streamload.transport.endpoints import can

QUEUED_HOPS = 8
LINGER_S = 20
REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
SAME_HOP_S = 0.1
DEVICE_S = 6.0  # a wireless microphone can take seconds to open


class PacketSender:
    def __init__(self, job: CaptureJob) -> None:
        self._job = job
        self._socket = endpoints.new_socket(
            zmq.PUSH,
            zmq.Context() if job.remote else None,
            immediate=1,  # nothing queues for a worker that is not there
            sndhwm=QUEUED_HOPS,
            reconnect_ivl=250 if job.remote else 20,
        )
        watched = REFUSED | zmq.EVENT_CONNECT_RETRIED | zmq.EVENT_HANDSHAKE_SUCCEEDED
        self._events = self._socket.get_monitor_socket(watched) if job.remote else None
        self._has_warned = False
        endpoints.connect(self._socket, job.endpoint, job.server_key)

    def offer(self, packets: Sequence[wire.Packet], wait_s: float = 0) -> bool:
        """Send them to arrive together, if there is room, or comes room within `wait_s`."""
        self._check_connection()
        if wait_s and not can(self._socket, zmq.POLLOUT):
            self._socket.poll(round(1000 * wait_s), zmq.POLLOUT)
        try:
            self._socket.send_multipart([wire.encode(packet) for packet in packets], zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True

    def finish(self) -> None:
        """Hand the last packets to the network. A local worker says itself when it has them."""
        if self._events:
            self._socket.disable_monitor()
            self._socket.context.destroy(linger=1000 * LINGER_S)

    def _check_connection(self) -> None:
        while self._events and can(self._events, zmq.POLLIN):
            from zmq.utils.monitor import recv_monitor_message  # it loads asyncio

            event, host = recv_monitor_message(self._events)["event"], self._job.endpoint
            if event & REFUSED:
                raise InputError(
                    f"{host} refused this machine: check --server-key, and on the host run  "
                    f"streamload keys --allow NAME={keys.public_key()}"
                )
            is_down = event == zmq.EVENT_CONNECT_RETRIED
            if is_down and not self._has_warned:
                advice = f"no connection to {host}: check that it listens, and --server-key"
                warnings.warn(f"{advice} (still trying)", StreamloadWarning, stacklevel=1)
            self._has_warned = is_down


class Capture:
    """Reads its sources in turn. Each read sleeps until its samples exist, so one thread does."""

    def __init__(self, job: CaptureJob, supervisor: SupervisorLine) -> None:
        self._supervisor = supervisor
        self._packetisers: dict[Packetiser, float] = {}  # when the last sample read fell due
        for spec in job.sources:
            supervisor.enter("starting", DEVICE_S if spec.kind == "mic" else STARTING_S)
            source = open_source(spec, job.options)
            self._packetisers[Packetiser(spec, source, job.capture_id, job.restarts)] = 0
        self._sender = PacketSender(job)
        supervisor.positions = lambda: {each.name: each.position for each in self._packetisers}
        supervisor.send(protocol.Opened({spec.name: spec.channels for spec in job.sources}))
        supervisor.enter("held")

    def run(self) -> None:
        supervisor = self._supervisor
        while self._packetisers:
            match supervisor.order(wait_s=WAIT_S if supervisor.phase == "held" else 0):
                case protocol.Run(on) if on != (supervisor.phase == "running"):
                    self._switch(on)
                case protocol.Finish():
                    self._pass_on(dict.fromkeys(self._packetisers, AudioChunk(last=True)))
                case protocol.DropSource(name):
                    self._packetisers = {
                        p: at for p, at in self._packetisers.items() if p.name != name
                    }
                case None if supervisor.phase == "running":
                    self._pass_on({each: self._read(each) for each in self._furthest_behind()})
            supervisor.beat()
        supervisor.enter(supervisor.phase, LINGER_S + PATIENCE_S)
        self._sender.finish()

    def _switch(self, on: bool) -> None:
        self._supervisor.enter(self._supervisor.phase, DEVICE_S)
        self._packetisers = dict.fromkeys(self._packetisers, 0)
        for packetiser in self._packetisers:
            if on:
                self._sender.offer(packetiser.news(packetiser.source.start()))
            else:
                packetiser.source.stop()
                packetiser.interrupt()
        self._supervisor.enter("running" if on else "held", DEVICE_S if on else PATIENCE_S)

    def _furthest_behind(self) -> list[Packetiser]:
        """Files that started together fall due together, unless one has to catch up."""
        reached = self._packetisers
        behind = heapq.nsmallest(TOGETHER, reached, key=reached.__getitem__)
        return [each for each in behind if reached[each] - reached[behind[0]] < SAME_HOP_S]

    def _read(self, packetiser: Packetiser) -> AudioChunk:
        chunk = packetiser.source.read(packetiser.wanted)
        self._packetisers[packetiser] = time.monotonic() - (time.time() - chunk.time)
        self._supervisor.patience_s = DEVICE_S if chunk.problem else PATIENCE_S
        return chunk

    def _pass_on(self, chunks: dict[Packetiser, AudioChunk]) -> None:
        """Live sound is dropped if there is no room for it. A recording waits."""
        made = finish(together([each.pushing(chunk) for each, chunk in chunks.items()]))
        owned = [(each, packet) for each, own in zip(chunks, made, strict=True) for packet in own]
        packets = [packet for _, packet in owned]
        if any(not packet.live or packet.last for packet in packets):
            while not self._sender.offer(packets, WAIT_S):
                self._supervisor.beat()
        elif packets and not self._sender.offer(packets):
            for packetiser, packet in owned:
                packetiser.dropped_frames[packet.stream] += len(packet.frames)
        for packetiser, chunk in chunks.items():
            if chunk.last:
                del self._packetisers[packetiser]


if __name__ == "__main__":
    serve(lambda job, supervisor: Capture(job, supervisor).run(), CaptureJob)
