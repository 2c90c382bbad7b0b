"""The servos: switching them, single moves, and above all stopping."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hw.motoman.codes import Refused
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.readiness import is_safe, obstacles
from hw.motoman.session import LinkFault, Unanswered
from hw.support.errors import Fault, Stopped

ARRIVED_MM = 1.0
EXACT_MM = 0.1  # an arm that is this near has ended its move before another command can reach it
_POSE_REQUEST_BYTES = 24  # go out before the controller reads its pose
SERVOS_S = 5.0  # how long they may take to come on or go off
HOLD_S = 20.0  # how long to keep trying to hold the arm


def is_at(pose: Pose, target: Pose, within_mm: float = ARRIVED_MM) -> bool:
    return math.dist(pose.position_mm, target.position_mm) <= within_mm


def travel_limit_s(distance_mm: float, speed_mm_s: float) -> float:
    """Generous, since a controller that reads speeds in cm/min is six times slower."""
    return 10 + 8 * distance_mm / speed_mm_s


class Drive:
    """`owns` says whether a job is Tandem's. Anyone else's is never held."""

    def __init__(self, controller: Controller, owns: Callable[[str], bool]) -> None:
        self.powered = False  # whether the servos may be on in Tandem's charge
        self.unchecked = False  # whether a job of Tandem's may have been left running, by a crash or a dead line
        self._moving = False  # whether Tandem has begun a motion, and watched it ever since
        self._controller, self._session, self._owns = controller, controller.session, owns

    def secure(self) -> None:
        """Returns only when the controller's latest word is that the arm stands, with its servos off."""
        status = self._controller.status()
        if is_safe(status):
            self.powered = False
            return
        if Status.TEACH in status:
            raise Fault("Someone is using the pendant, in teach mode with the servos on. Tandem waits for them.")
        if Status.RUNNING in status and not self._owns(job := self._controller.cursor().job):
            raise Fault(f"It is moving, with job {job!r} selected. That is not Tandem's job, so it is left alone.")
        self.powered = True
        self.halt()
        self._wait_for(is_safe, "The servos stay on. Switch them off at the controller, or press REMOTE.")

    def power_on(self) -> None:
        self.powered = True
        self._controller.servos(True)
        self._wait_for(
            lambda status: Status.SERVO_ON in status,
            "The servos do not come on. Release the emergency stop and close the guard.",
        )

    def power_off(self) -> None:
        if self.powered:
            self._controller.servos(False)
            self.powered = False

    def start(self, job: str) -> float:
        """Returns when the job began."""
        with self._setting_off():
            return self._controller.start(job)

    def travel(self, start: Pose, target: Pose, speed_mm_s: float) -> Pose:
        """Moves in a straight line, and returns the pose on arrival."""
        distance_mm = math.dist(start.position_mm, target.position_mm)
        with suppress(Unanswered), self._setting_off():  # the pose will tell
            self._controller.move_to(target, speed_mm_s)
        give_up_at = self._session.line.now() + travel_limit_s(distance_mm, speed_mm_s)
        line = self._session.line
        due_at = self._session.delivered_at + distance_mm / speed_mm_s
        while True:
            # The line is slow, so the status is read on the way, and the pose just as the arm is due.
            status = self._controller.status()
            if problems := obstacles(self._controller, status):
                raise Fault(" ".join(problems))
            if Status.SERVO_ON not in status or line.now() > give_up_at:
                raise Fault("The arm did not finish its move. Check the emergency stop and the pendant.")
            self._session.pause(due_at - _POSE_REQUEST_BYTES * line.byte_s - line.now())
            pose = self._controller.pose()
            if is_at(pose, target, EXACT_MM if Status.RUNNING in status else ARRIVED_MM):
                self._moving = False
                return pose
            due_at = line.now() + 0.1

    def hold(self) -> Status:
        """Sends HOLD until the controller says that the arm stands."""
        give_up_at = self._session.line.now() + HOLD_S
        while self._session.line.now() < give_up_at:
            try:
                self._controller.hold_at_once()
                if Status.RUNNING not in (status := self._controller.status()):
                    self._moving = False
                    return status
            except Stopped:
                raise
            except Fault:
                time.sleep(0.02)  # a port that has vanished fails at once
        self._moving, self.unchecked = False, True  # by the time the line is back, another job may be running
        raise LinkFault("Tandem could not hold the arm, so its job runs on to the centre. Press the emergency stop.")

    def halt(self) -> None:
        """Ends Tandem's own motion where it is, and switches off the servos that are in its charge."""
        if not (self.powered or self.unchecked):
            return
        self.unchecked = True  # until this has succeeded
        # Out of remote, or in an alarm, the controller refuses: it is then in a person's hands.
        with self._session.interrupted_by(None), suppress(Refused):
            if self._moving or self._take_charge():
                self.hold()
                self.power_off()
                self._controller.hold(False)  # a hold would outlive this program
        self.powered = self.unchecked = False

    def _take_charge(self) -> bool:
        """Whether there is anything of Tandem's to halt."""
        status = self._controller.status()
        if Status.TEACH in status:
            return False
        if Status.RUNNING in status or (Status.SERVO_ON in status and not self.powered):
            self.powered = self._owns(self._controller.cursor().job)
        return self.powered

    @contextmanager
    def _setting_off(self) -> Iterator[None]:
        self._moving = True
        try:
            yield
        except (Refused, LinkFault) as fault:
            self._moving = isinstance(fault, Unanswered)
            raise

    def _wait_for(self, wanted: Callable[[Status], bool], otherwise: str) -> None:
        give_up_at = self._session.line.now() + SERVOS_S
        while not wanted(self._controller.status()):
            if self._session.line.now() > give_up_at:
                raise Fault(otherwise)
            self._session.pause(0.1)
