"""Relating another clock, a sound card's or another machine's, to this one."""

from collections import deque

LONGEST_STEP_S = 1.0


class Offset:
    """How far this machine's clock is ahead of another, judged by recent arrivals.

    Delay only ever adds to the apparent offset, so the smallest is the truest. Forgetting it
    after `memory_s` follows drift. A stall hardly ages the memory, so its backlog is seen as old.
    """

    def __init__(self, memory_s: float) -> None:
        self._memory_s = memory_s
        self._age_s = self._last_arrival = 0.0
        self._smallest: deque[tuple[float, float]] = deque()  # (age, offset), both rising

    def update(self, their_time: float, arrival: float, *, is_behind: bool = False) -> float:
        """Note that what they stamped `their_time` came at `arrival`; return the offset.

        A reader that `is_behind` forgets nothing, or its own delay would pass for drift.
        """
        self._age_s += 0 if is_behind else min(abs(arrival - self._last_arrival), LONGEST_STEP_S)
        self._last_arrival, offset = arrival, arrival - their_time
        while self._smallest and self._smallest[-1][1] >= offset:
            self._smallest.pop()
        self._smallest.append((self._age_s, offset))
        while self._smallest[0][0] < self._age_s - self._memory_s:
            self._smallest.popleft()
        return self._smallest[0][1]
