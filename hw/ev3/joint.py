"""The motors of a body other than the rover.

The kernel's position commands have no time limit, so a joint is turned by short timed commands between looks at its
encoder. Each runs out before the target, so a joint neither keeps its power nor leaves its travel if the program dies.
"""

from __future__ import annotations

from hw.ev3.parts import Motor
from hw.ev3.stall import Stall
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
        self.motor, self.port, self._stall = motor, port, Stall(NEAR_ENOUGH_DEG)
        self.angle, self.blocked, self.fault = 0, False, ""
        self._degrees_turned = 0

    def zero(self) -> None:
        self.angle = 0

    def clear_faults(self) -> None:
        self.fault = ""
        self._stall.clear()

    def note_replug(self) -> None:
        self.clear_faults()

    def measure(self) -> bool:
        """Says whether it has turned since it last did."""
        counts = self.motor.counts_turned()
        self.angle += counts
        self._degrees_turned += abs(counts)
        return self._stall.note_turn(counts)

    def measure_after(self, speed: float, seconds: float, runs_on: bool) -> None:
        """Judges a step in which it was driven at `speed`."""
        if not self.measure() and self._stall.note_drive(speed, seconds):
            self.blocked = True
        if not runs_on:
            self._stall.note_brake()

    def take_degrees_turned(self) -> int:
        """Either way, since the last call."""
        degrees, self._degrees_turned = self._degrees_turned, 0
        return degrees

    def allowed(self, speed: float) -> float:
        if self._stall.seconds_towards(speed) >= _STALLED_S:
            self.blocked = True
            return 0.0
        return speed

    def problem(self) -> str:
        if self.fault or max(self._stall.forward_s, self._stall.backward_s) < _STALLED_S:
            return self.fault
        return (
            f"The motor on port {self.port} does not turn, or its encoder is broken. "
            "Free it and turn it by hand, or change the cable or the motor."
        )

    def require_sound(self) -> None:
        if self.fault or min(self._stall.forward_s, self._stall.backward_s) >= _STALLED_S:
            raise Fault(self.problem())


class Joint(Axle):
    def __init__(self, motor: Motor, port: str, travel_deg: float, top_deg_s: float) -> None:
        super().__init__(motor, port)
        self._travel_deg, self._top_deg_s = travel_deg, top_deg_s
        self._speed = self._target = self._driven_at = self._turned_at = 0.0
        self.homed = False
        # Kept through a pause and a reset, so that trying again goes no farther.
        self._homing_limit: float | None = None

    def zero(self) -> None:
        if self._homing_limit is not None:
            self._homing_limit -= self.angle
        self.angle, self.homed = 0, False

    def clear_faults(self) -> None:
        super().clear_faults()
        self._homing_limit = None

    def note_replug(self) -> None:
        self.clear_faults()
        self.zero()

    def aim(self, target_deg: float, now: float) -> None:
        self._target, self._turned_at, self.blocked = target_deg, now, False
        self.motor.forget_setpoints()

    def approach_target(self, now: float) -> None:
        """One turn of the loop that takes it to its target."""
        self._track(now)
        to_go = self._target - self.angle
        speed = self.allowed(joint_speed(to_go, self._top_deg_s))
        if not speed:
            self._turned_at = now
        elif now - self._turned_at >= _GIVE_UP_S:
            self.blocked = True
        if self.blocked or not speed:
            self.brake()
        else:
            self._run(speed, min(FUSE_S, max(_LEAST_TIMER_S, to_go / speed - _ROLL_ON_S)))

    def approach_end_stop(self, now: float) -> None:
        """One turn of the loop that homes it."""
        self._track(now)
        if self._homing_limit is None:
            self._homing_limit = self.angle - self._travel_deg - _HOMING_SLACK_DEG
        if self.angle < self._homing_limit:
            self.fault = (
                f"The joint on port {self.port} met no end stop within its travel. Build one just past its angle 0, "
                "or name the port in inversed_motors. Then start the run again."
            )
            raise Fault(self.fault)
        speed = self.allowed(-min(self._top_deg_s, max(_HOMING_DEG_S, self._travel_deg / _HOMING_S)))
        if speed and now - self._turned_at < _GIVE_UP_S:
            self._run(speed, FUSE_S / 2)
        else:
            self.brake()
            self.angle, self.homed, self._homing_limit = -STOP_MARGIN_DEG, True, None

    def brake(self) -> None:
        if self._speed:
            self._speed = 0.0
            self.motor.brake()

    def _track(self, now: float) -> None:
        if self.measure():
            self._turned_at = now
        else:
            self._stall.note_drive(self._speed, now - self._driven_at)
        self._driven_at = now

    def _run(self, speed: float, seconds: float) -> None:
        top = self.motor.max_counts_per_s
        self._speed = max(-top, min(top, speed))
        Motor.run_together([self.motor], [round(self._speed)], round(1000 * seconds))
