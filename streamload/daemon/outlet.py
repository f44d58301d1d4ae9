"""Capture's socket to its inference worker, on this machine or another."""

import warnings

import zmq
from zmq.utils.monitor import recv_monitor_message

from streamload.daemon.protocol import CaptureJob
from streamload.errors import InputError, StreamloadWarning
from streamload.transport import endpoints, keys, wire
from streamload.transport.endpoints import can

QUEUED_PACKETS = 8
LINGER_S = 20
REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL


class Outlet:
    def __init__(self, job: CaptureJob) -> None:
        self._job = job
        self._socket = endpoints.new_socket(
            zmq.PUSH,
            zmq.Context() if job.remote else None,
            immediate=1,  # nothing queues for a worker that is not there
            sndhwm=QUEUED_PACKETS,
            reconnect_ivl=250 if job.remote else 20,
        )
        watched = REFUSED | zmq.EVENT_CONNECT_RETRIED | zmq.EVENT_HANDSHAKE_SUCCEEDED
        self._events = self._socket.get_monitor_socket(watched) if job.remote else None
        self._has_warned = False
        endpoints.connect(self._socket, job.endpoint, job.server_key)

    def offer(self, packet: wire.Packet, wait_s: float = 0) -> bool:
        """Send if there is room, or comes room within `wait_s`."""
        self._check_connection()
        if wait_s and not can(self._socket, zmq.POLLOUT):
            self._socket.poll(round(1000 * wait_s), zmq.POLLOUT)
        try:
            self._socket.send(wire.encode(packet), zmq.NOBLOCK)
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
