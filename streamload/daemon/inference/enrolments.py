"""Baselines made from streams as they run. Their frames go from this process to the file."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from streamload import baselines
from streamload.daemon.protocol import Enrol, Enrolling
from streamload.errors import StreamloadError
from streamload.frontend.frames import FRAMES_PER_S, Frames, no_frames

ABANDONED_S = 10.0  # without a repeat of the order


class _Enrolment:
    def __init__(self, stream: str) -> None:
        self.stream, self.frames = stream, no_frames()
        self.began_at = self.asked_at = time.monotonic()
        self.saving: Future[float] | None = None


class Enrolments:
    """Only an order saves, so one that the user has interrupted leaves nothing."""

    def __init__(self) -> None:
        self._under_way: dict[str, _Enrolment] = {}  # by attempt

    def push(self, stream: str, frames: Frames) -> None:
        for attempt, each in list(self._under_way.items()):
            if time.monotonic() - each.asked_at > ABANDONED_S:
                del self._under_way[attempt]
            elif each.stream == stream and len(each.frames) < baselines.PATIENCE_S * FRAMES_PER_S:
                each.frames = np.concatenate((each.frames, frames))

    def answer(self, order: Enrol) -> Enrolling:
        enrolment = self._under_way.setdefault(order.attempt, _Enrolment(order.stream))
        enrolment.asked_at = time.monotonic()
        speech_s = baselines.speech_s(enrolment.frames)
        is_late = enrolment.asked_at - enrolment.began_at >= baselines.PATIENCE_S
        if not enrolment.saving and (speech_s >= baselines.ENOUGH_S or is_late):
            # On another thread, as the check for music takes longer than a hop.
            enrolment.saving = ThreadPoolExecutor(1).submit(
                baselines.save, order.name, enrolment.frames, replace=order.replace
            )
        if not enrolment.saving or not enrolment.saving.done():
            return Enrolling(speech_s)
        del self._under_way[order.attempt]
        try:
            return Enrolling(enrolment.saving.result(), is_saved=True)
        except (StreamloadError, OSError) as error:
            return Enrolling(speech_s, error=str(error))
