"""The emulated brick's clocks. Both can `work`: let the time pass that the brick's slow processor would need."""

from __future__ import annotations

import time
from collections.abc import Callable

from hw.ev3.clock import POLL_S, Clock

# A thread that shares Python with a busy one waits 5 ms for its turn after each of a poll's three system calls.
_BUSY_POLL_S = POLL_S + 3 * 0.005


class RealTimeClock(Clock):
    def work(self, seconds: float) -> None:
        if seconds:
            time.sleep(seconds)

    call_kernel = work

    def restart(self) -> None:
        pass


class FastClock(Clock):
    """Time passes only while the program sleeps or works, and then at once. Polls run inside that, with no thread."""

    def __init__(self) -> None:
        self.now = 0.0
        self._jobs: list[tuple[float, Callable[[], bool]]] = []  # each with its last call's time, the earliest first

    def monotonic(self) -> float:
        return self.now

    def poll(self, job: Callable[[], bool]) -> None:
        self._jobs.append((self.now, job))

    def sleep(self, seconds: float) -> None:
        end = self.now + seconds
        while self._jobs and self._jobs[0][0] + POLL_S <= end:
            self._poll_at(self._jobs[0][0] + POLL_S)
        self.now = max(self.now, end)

    def work(self, seconds: float) -> None:
        while self._jobs and self._jobs[0][0] + _BUSY_POLL_S <= self.now + seconds:
            due = max(self.now, self._jobs[0][0] + _BUSY_POLL_S)
            seconds -= due - self.now
            self._poll_at(due)
        self.now += seconds

    def call_kernel(self, seconds: float) -> None:
        self.now += seconds

    def restart(self) -> None:
        """Lets the last polls end, and goes back to 0, so that times round alike in every run."""
        self.sleep(POLL_S)
        self.now, self._jobs = 0.0, [(0.0, job) for _, job in self._jobs]

    def _poll_at(self, due: float) -> None:
        self.now = max(self.now, due)
        _, job = self._jobs.pop(0)
        if job():
            self.poll(job)
