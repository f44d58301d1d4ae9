"""Where every message leaves the daemon: the PUB socket, `--log` and the foreground view."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import zmq

from streamload import atomic
from streamload.daemon.protocol import MessageBatch
from streamload.daemon.settings import Settings
from streamload.daemon.supervisor.diagnostics import log, warn
from streamload.daemon.supervisor.open_episodes import OpenEpisodes
from streamload.errors import InputError, StreamloadError
from streamload.messages import Marker, Message, Prediction, Prosody, Status
from streamload.pipeline.envelopes import Envelopes
from streamload.transport import endpoints, keys

SYNC_S = 1.0
OPENING = b'{"type":"'  # of every message
QUEUED_MESSAGES = 5_000  # for each subscriber; a slower one loses its own messages
LINGER_MS = 200
MARKER_STREAM = "all"
MAX_MARKER_LENGTH = 1_000


class MessageLog:
    """A line is with the operating system before it is published, and on disk a second later."""

    def __init__(self, path: Path) -> None:
        self._path, self.lost = path, 0
        self._is_failing = False
        self._unsynced = threading.Event()
        try:
            self._file = path.open("a+b", buffering=0)
            if size := os.fstat(self._file.fileno()).st_size:
                self._file.seek(0)
                if not OPENING.startswith(self._file.read(len(OPENING))):
                    self._file.close()
                    raise InputError(f"{path} holds something other than a log of messages")
                self._file.seek(size - 1)
                if self._file.read(1) != b"\n":  # torn by a power cut: keep it on its own line
                    self.append(b"")
        except OSError as error:
            raise InputError(f"cannot append to {path}: {error.strerror or error}") from error
        threading.Thread(target=self._sync_for_ever, daemon=True).start()

    def append(self, body: bytes) -> bool:
        """Write the whole line or none of it. A full disk costs the line and nothing else."""
        try:
            atomic.append(self._file, body + b"\n")
        except OSError as error:
            if not self._is_failing:
                warn(f"messages are missing from {self._path}: {error.strerror}")
            self.lost, self._is_failing = self.lost + 1, True
        else:
            self._is_failing = False
            self._unsynced.set()
        return not self._is_failing

    def close(self) -> None:
        self._sync()
        self._file.close()

    def _sync_for_ever(self) -> None:
        """On its own thread, because a slow disk must not delay a prediction."""
        while self._unsynced.wait() and not self._file.closed:
            self._unsynced.clear()
            self._sync()
            time.sleep(SYNC_S)

    def _sync(self) -> None:
        with suppress(OSError, ValueError):  # a device cannot be synced, nor can a closed file
            os.fsync(self._file.fileno())


class Publisher:
    """It lives in the supervisor, so subscribers stay connected while workers come and go."""

    def __init__(self, view: Callable[[Message], object] | None) -> None:
        self._view = view
        self._socket = endpoints.new_socket(zmq.PUB, zmq.Context(), sndhwm=QUEUED_MESSAGES)
        self._markers = Envelopes(MARKER_STREAM)
        self._bound: list[str] = []
        self.message_log: MessageLog | None = None
        self.statuses: dict[str, Status] = {}  # the newest of each stream that has not ended
        self._episodes: defaultdict[str, OpenEpisodes] = defaultdict(OpenEpisodes)  # by stream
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
            self.message_log = MessageLog(Path(settings.log))

    def publish(self, batch: MessageBatch) -> None:
        oldest = time.time() - batch.max_delay_s
        for message in batch.messages:
            self._episodes[message.stream].follow(message)
            if isinstance(message, Prediction | Prosody) and message.time < oldest:
                self.late_predictions += isinstance(message, Prediction)
                continue
            if isinstance(message, Status):
                self._note(message)
            self._send(message)

    def end_episodes(self, stream: str) -> None:
        """For a stream whose worker cannot."""
        for end in self._episodes.pop(stream, OpenEpisodes()).ends():
            self._send(end)

    def mark(self, text: str) -> None:
        if not 0 < len(text) <= MAX_MARKER_LENGTH:
            raise InputError(f"a marker has 1 to {MAX_MARKER_LENGTH} characters, not {len(text)}")
        if not self._send(Marker(**self._markers.stamp("marker", time.time()), text=text)):
            raise StreamloadError("the marker was published, but the log cannot be written")

    def close(self) -> None:
        for stream in list(self._episodes):
            self.end_episodes(stream)
        self._socket.close(LINGER_MS)
        keys.dismiss(self._socket.context)
        self._socket.context.term()
        for endpoint in self._bound:
            endpoints.unlink(endpoint)
        if self.message_log:
            self.message_log.close()

    def _send(self, message: Message) -> bool:
        body = msgspec.json.encode(message)
        is_kept = self.message_log is None or self.message_log.append(body)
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
            del self.statuses[status.stream], self._episodes[status.stream]
