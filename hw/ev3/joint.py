"""The motors of a body other than the rover.

The kernel's position commands have no time limit, so a joint is turned by short timed commands between looks at its
encoder. Each runs out before the target, so a joint neither keeps its power nor leaves its travel if the program dies.
"""

from __future__ import annotations

from hw.ev3.parts import Motor
from hw.motors import NEAR_ENOUGH_DEG, STOP_MARGIN_DEG, joint_speed
from hw.rover import FUSE_S
from hw.support.errors import Fault

_ROLL_ON_S = 0.115  # a braked motor goes on as far as it would in this time
_LEAST_TIMER_S = 0.04
_GIVE_UP_S = 0.25  # without turning, in one move
_STALLED_S = 1.0  # without turning, in any number of moves
_HOMING_DEG_S, _HOMING_S, _HOMING_SLACK_DEG = 60.0, 2.0, 30


class Axle:
    """A motor's angle, and the ways in which it is not driven any more since it would not turn.

    A broken encoder looks the same, and then the motor gets full power whatever is asked.
    """

    def __init__(self, motor: Motor, port: str) -> None:
        self.motor, self.port = motor, port
        self.begin()

    def begin(self) -> None:
        self.angle, self.blocked, self.fault = 0, False, ""
        self.trust()

    def note_replug(self) -> None:
        self.trust()

    def trust(self) -> None:
        self._stood_at, self._stalled_s = self.angle, {True: 0.0, False: 0.0}

    def measure(self) -> bool:
        """Says whether it has turned since it last did."""
        self.angle += self.motor.counts_turned()
        turned = abs(self.angle - self._stood_at) >= NEAR_ENOUGH_DEG
        if turned:
            self.trust()
        return turned

    def note_stall(self, speed: float, seconds: float) -> None:
        self._stalled_s[speed > 0] += seconds
        self.blocked = True

    def allowed(self, speed: float) -> float:
        if speed and self._stalled_s[speed > 0] >= _STALLED_S:
            self.blocked = True
            return 0.0
        return speed

    def problem(self) -> str:
        if max(self._stalled_s.values()) < _STALLED_S:
            return self.fault
        return (
            f"The motor on port {self.port} does not turn, or its encoder is broken. "
            "Free it and turn it by hand, or change the cable or the motor."
        )

    def require_sound(self) -> None:
        if self.fault or min(self._stalled_s.values()) >= _STALLED_S:
            raise Fault(self.problem())


class Joint(Axle):
    def __init__(self, motor: Motor, port: str, travel_deg: float, top_deg_s: float) -> None:
        self._travel_deg, self._top_deg_s = travel_deg, top_deg_s
        self._powered, self._target = False, 0.0
        super().__init__(motor, port)

    def begin(self) -> None:
        super().begin()
        self.homed = False
        self._homing_limit: float | None = None  # kept through a pause, so that trying again goes no farther

    def note_replug(self) -> None:
        self.begin()

    def aim(self, target_deg: float, now: float) -> None:
        self._target, self._turned_at, self.blocked = target_deg, now, False
        self.motor.forget_setpoints()

    def serve(self, now: float) -> None:
        """One turn of the loop that takes it to its target."""
        turned = self.measure()
        to_go = self._target - self.angle
        speed = self.allowed(joint_speed(to_go, self._top_deg_s))
        if turned or not speed:
            self._turned_at = now
        elif now - self._turned_at >= _GIVE_UP_S and not self.blocked:
            self.note_stall(speed, _GIVE_UP_S)
        if self.blocked or not speed:
            self.brake()
        else:
            self._run(speed, min(FUSE_S, max(_LEAST_TIMER_S, to_go / speed - _ROLL_ON_S)))

    def feel_for_stop(self, now: float) -> None:
        """One turn of the loop that homes it."""
        if self.measure():
            self._turned_at = now
        if self._homing_limit is None:
            self._homing_limit = self.angle - self._travel_deg - _HOMING_SLACK_DEG
        if self.angle < self._homing_limit:
            self.fault = (
                f"The joint on port {self.port} met no end stop within its travel. Build one just past its angle 0, "
                "or name the port in inversed_motors. Then start the run again."
            )
            raise Fault(self.fault)
        if now - self._turned_at < _GIVE_UP_S:
            self._run(-min(self._top_deg_s, max(_HOMING_DEG_S, self._travel_deg / _HOMING_S)), FUSE_S / 2)
        else:
            self.brake()
            self.angle, self.homed = -STOP_MARGIN_DEG, True
            self.trust()

    def brake(self) -> None:
        if self._powered:
            self._powered = False
            self.motor.brake()

    def _run(self, speed: float, seconds: float) -> None:
        top = self.motor.max_counts_per_s
        self._powered = True
        Motor.run_together([self.motor], [round(max(-top, min(top, speed)))], round(1000 * seconds))
