"""Where every message leaves the daemon: the PUB socket, the journal and the foreground view."""

import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import zmq

from streamload.daemon.journal import Journal
from streamload.daemon.logs import log
from streamload.daemon.protocol import MAX_DELAY_S, Publish
from streamload.daemon.settings import Settings
from streamload.errors import InputError, StreamloadError
from streamload.messages import Marker, Message, Prediction, Prosody, Status
from streamload.pipeline.envelopes import Envelopes
from streamload.transport import endpoints, keys

QUEUED_MESSAGES = 5_000  # for each subscriber; a slower one loses its own messages
LINGER_MS = 200
MARKER_STREAM = "all"
MAX_MARKER_LENGTH = 1_000


class Publisher:
    """It lives in the supervisor, so subscribers stay connected while workers come and go."""

    def __init__(self, view: Callable[[Message], object] | None) -> None:
        self._view = view
        self._socket = endpoints.new_socket(zmq.PUB, zmq.Context(), sndhwm=QUEUED_MESSAGES)
        self._markers = Envelopes(MARKER_STREAM)
        self._bound: list[str] = []
        self.journal: Journal | None = None
        self.statuses: dict[str, Status] = {}  # the newest of each stream that has not ended
        self.late_predictions = 0

    @property
    def endpoint(self) -> str:
        return self._bound[-1]

    def open(self, settings: Settings) -> None:
        """The private endpoint is always there, so local subscribers need no address."""
        private = endpoints.local(endpoints.PUBLISH)
        self._bound.append(endpoints.bind(self._socket, private))
        if settings.publish and settings.publish != private:
            bound = endpoints.bind(self._socket, settings.publish, secure=settings.secure)
            self._bound.append(bound)
        if settings.log:
            self.journal = Journal(Path(settings.log))

    def publish(self, batch: Publish) -> None:
        oldest = time.time() - MAX_DELAY_S
        for message in batch.messages:
            if batch.live and isinstance(message, Prediction | Prosody) and message.time < oldest:
                self.late_predictions += isinstance(message, Prediction)
                continue
            if isinstance(message, Status):
                self._note(message)
            self._send(message)

    def mark(self, text: str) -> None:
        if not 0 < len(text) <= MAX_MARKER_LENGTH:
            raise InputError(f"a marker has 1 to {MAX_MARKER_LENGTH} characters, not {len(text)}")
        if not self._send(Marker(**self._markers.stamp("marker", time.time()), text=text)):
            raise StreamloadError("the marker was published, but the log cannot be written")

    def close(self) -> None:
        self._socket.close(LINGER_MS)
        keys.dismiss(self._socket.context)
        self._socket.context.term()
        for endpoint in self._bound:
            endpoints.unlink(endpoint)
        if self.journal:
            self.journal.close()

    def _send(self, message: Message) -> bool:
        body = msgspec.json.encode(message)
        is_kept = self.journal is None or self.journal.append(body)
        self._socket.send(message.topic.encode(), zmq.SNDMORE)
        self._socket.send(body)
        if self._view:
            self._view(message)
        return is_kept

    def _note(self, status: Status) -> None:
        before = self.statuses.get(status.stream)
        if status.hint and not status.clipping and (not before or before.hint != status.hint):
            log.warning("%s is %s: %r", status.stream, status.state, status.hint)
        self.statuses[status.stream] = status
        if status.state == "ended":
            del self.statuses[status.stream]
