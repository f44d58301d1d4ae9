"""A microphone that comes and goes."""

import time
import warnings

from streamload.audio.block import WAIT_S, Block
from streamload.audio.microphone import (
    DeviceLost,
    Microphone,
    UnknownDevice,
    choose,
    devices,
    rescan,
)
from streamload.errors import StreamloadWarning

RETRY_S = 2.0  # looking for devices probes every sound card


class MicrophoneSource:
    """Reports a lost device as a problem, and keeps trying to open it again.

    Looking for devices ends every stream of the process, and a frozen sound server hangs it, so
    there is one of these to a process. A name that matches nothing is refused unless `wait` is set.
    """

    live = True

    def __init__(self, name: str | None, *, channel: int | None = None, wait: bool = False) -> None:
        self.rate_hz: int | None = None
        self._name, self._channel = name, channel
        self._microphone: Microphone | None = None
        self._problem: str | None = None
        self._tried_at = 0.0
        try:
            choose(name, devices())
        except DeviceLost as error:
            if isinstance(error, UnknownDevice) and not wait:
                raise

    def start(self) -> str | None:
        try:
            if self._tried_at:
                rescan()
            self._microphone = Microphone(self._name, self._channel)
        except DeviceLost as error:
            self._lose(error)
        else:
            self.rate_hz, self._problem = self._microphone.device.rate_hz, None
        self._tried_at = time.monotonic()
        return self._problem

    def stop(self) -> None:
        if self._microphone:
            self._microphone.close()
        self._microphone = None

    def read(self, wanted: int) -> Block:
        if self._microphone and not self._problem:
            try:
                return self._microphone.read(wanted)
            except DeviceLost as error:
                self._lose(error)  # closing may hang, so the news goes out first
        else:
            self.stop()
            time.sleep(WAIT_S)
            if time.monotonic() - self._tried_at >= RETRY_S:
                self.start()
        return Block(problem=self._problem)

    def _lose(self, error: DeviceLost) -> None:
        if not self._problem:
            warnings.warn(f"{error} (waiting for it)", StreamloadWarning, stacklevel=1)
        self._problem = str(error)
