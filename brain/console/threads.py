"""Whatever talks to the robot runs beside the window, in a thread, so that neither waits for the other."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from hw.support.errors import Fault, UserError
from robot.client import LocalLine, Robot

STOPPED = "Stopped at the console."
_TURN_S = 0.0002  # how long drawing may keep Python to itself; the default is 5 ms
_PING_EVERY_S = 2.0


def run_in_thread(
    work: Callable[[], None], attend: Callable[[Callable[[], bool]], None], interrupt: Callable[[], None]
) -> None:
    """Runs `work` in a thread and `attend(is_done)` in this one. If that ends early, `interrupt` must end the work."""
    usual_turn_s = sys.getswitchinterval()
    sys.setswitchinterval(_TURN_S)
    try:
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(work)
            try:
                attend(job.done)
            finally:
                if not job.done():
                    interrupt()
        job.result()
    finally:
        sys.setswitchinterval(usual_turn_s)


class BackgroundCalls:
    """Short calls to the robot, which a lost link would otherwise make the window wait for."""

    def __init__(self, robot: Robot) -> None:
        self.delay_ms: float | None = None  # of the last round trip; None while there is no link
        self._robot = robot
        self._threads: list[threading.Thread] = []
        self._pinged_at = -_PING_EVERY_S

    @property
    def done(self) -> bool:
        return not any(thread.is_alive() for thread in self._threads)

    def stop_robot(self) -> None:
        self._start(lambda: self._robot.stop(STOPPED))

    def measure_link(self) -> None:
        """Call it as often as you like."""
        is_due = time.monotonic() - self._pinged_at > _PING_EVERY_S
        if is_due and self.done and not isinstance(self._robot.line, LocalLine):
            self._pinged_at = time.monotonic()
            self._start(self._ping)

    def finish(self) -> None:
        for thread in self._threads:
            thread.join()

    def _ping(self) -> None:
        sent_at, delay_ms = time.monotonic(), None
        with contextlib.suppress(Fault):
            self._robot.line.ask_urgently("beat", "")
            delay_ms = 1000 * (time.monotonic() - sent_at)
        self.delay_ms = delay_ms

    def _start(self, call: Callable[[], None]) -> None:
        def attempt() -> None:
            with contextlib.suppress(Fault, UserError):  # without a link, the robot stops by itself
                call()

        thread = threading.Thread(target=attempt)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
