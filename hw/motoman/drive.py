"""The servos: switching them, single moves, and above all stopping."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hw.motoman.codes import Refused
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.readiness import obstacles
from hw.motoman.session import Unanswered
from hw.support.errors import Fault, Stopped

ARRIVED_MM = 1.0
SERVOS_S = 5.0  # how long they may take to come on
HOLD_S = 20.0  # how long to keep trying to hold the arm
_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


def is_at(pose: Pose, target: Pose) -> bool:
    return math.dist(pose.position_mm, target.position_mm) <= ARRIVED_MM


def travel_limit_s(distance_mm: float, speed_mm_s: float) -> float:
    """Generous, since a controller that reads speeds in cm/min is six times slower."""
    return 10 + 8 * distance_mm / speed_mm_s


@contextmanager
def signals_deferred(stopped: threading.Event) -> Iterator[None]:
    """Ctrl-C or a request to end sets `stopped`, and takes its usual course only after the block.

    Raised at once, it could cut a message in two and delay HOLD by a time-out, and a second one could prevent it.
    """
    caught: list[int] = []

    def catch(number: int, frame: object) -> None:
        caught.append(number)
        stopped.set()

    numbers = _ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else []
    heeded = [number for number in numbers if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, catch) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


class Drive:
    def __init__(self, controller: Controller) -> None:
        self.powered = False  # whether the servos may be on in Tandem's charge; another's job is never held
        self._controller, self._session = controller, controller.session

    def power_on(self) -> None:
        self.powered = True
        self._controller.servos(True)
        give_up_at = self._session.line.now() + SERVOS_S
        while Status.SERVO_ON not in self._controller.status():
            if self._session.line.now() > give_up_at:
                raise Fault("The servos do not come on. Release the emergency stop and close the guard.")
            self._session.pause(0.1)

    def power_off(self) -> None:
        if self.powered:
            self._controller.servos(False)
            self.powered = False

    def travel(self, start: Pose, target: Pose, speed_mm_s: float) -> None:
        """Moves in a straight line, and returns on arrival."""
        distance_mm = math.dist(start.position_mm, target.position_mm)
        with suppress(Unanswered):  # the pose will tell
            self._controller.move_to(target, speed_mm_s)
        give_up_at = self._session.line.now() + travel_limit_s(distance_mm, speed_mm_s)
        self._session.pause(distance_mm / speed_mm_s)
        while True:
            status = self._controller.status()
            if Status.RUNNING not in status:
                if is_at(self._controller.pose(), target):
                    return
                if problems := obstacles(self._controller, status):
                    raise Fault(" ".join(problems))
            if Status.SERVO_ON not in status or self._session.line.now() > give_up_at:
                raise Fault("The arm did not finish its move. Check the emergency stop and the pendant.")
            self._session.pause(0.1)

    def hold(self) -> Status:
        """Sends HOLD until the controller says that the arm stands."""
        give_up_at = self._session.line.now() + HOLD_S
        while self._session.line.now() < give_up_at:
            try:
                self._controller.hold_at_once()
                if Status.RUNNING not in (status := self._controller.status()):
                    return status
            except Stopped:
                raise
            except Fault:
                time.sleep(0.02)  # a port that has vanished fails at once
        raise Fault("Tandem could not hold the arm, so its job runs on to the centre. Press the emergency stop.")

    def halt(self) -> None:
        """Leaves the arm where it is, with the servos off. A hold would outlive this program, so it is released."""
        if self.powered:
            with self._session.interrupted_by(None):
                self.hold()
                with suppress(Refused):  # out of remote, or in an alarm, the controller is in a person's hands
                    self.power_off()
                    self._controller.hold(False)
                self.powered = False
