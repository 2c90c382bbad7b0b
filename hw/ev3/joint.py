"""The motors of a body other than the rover.

The kernel's position commands have no time limit, so a joint is turned by short timed commands between looks at its
encoder. Each runs out before the target, so a joint neither keeps its power nor leaves its travel if the program dies.

The kernel's speed loop builds up the power that a load needs, and every brake clears that. So a joint at its target is
not braked at once: it eases off, and is lifted again whenever it sinks. One that needs no power ends up braked.
"""

from __future__ import annotations

from hw.ev3.parts import Motor
from hw.ev3.stall import Stall
from hw.motors import NEAR_ENOUGH_DEG, STOP_MARGIN_DEG, joint_speed
from hw.rover import FUSE_S
from hw.support.errors import Fault

_ROLL_ON_S = 0.115  # a braked motor goes on as far as it would in this time
_LEAST_TIMER_S = 0.04
_LEEWAY_DEG = NEAR_ENOUGH_DEG + 1  # how far from its target a joint that holds a load may be
_HIGH_DUTY, _IDLE_DUTY = 85, 4  # in percent; the second is less than friction takes
_EASING_DEG_S = 3.0
_GIVE_UP_S = 0.25  # at high duty without turning, in one try
_HOMING_DEG_S, _HOMING_S, _HOMING_SLACK_DEG = 60.0, 2.0, 30
_LEAVING_DEG_S, _SPRING_DUTY = 40.0, 8  # a stop that still presses changes the duty by more, within STOP_MARGIN_DEG


class Axle:
    """A motor's angle, and the ways in which it is not driven any more since it would not turn.

    A broken encoder looks the same, and then the motor gets full power whatever is asked.
    """

    _most_stalled_s = 1.0  # in any number of tries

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
        if self._stall.seconds_towards(speed) >= self._most_stalled_s:
            self.blocked = True
            return 0.0
        return speed

    def problem(self) -> str:
        if self.fault or max(self._stall.forward_s, self._stall.backward_s) < self._most_stalled_s:
            return self.fault
        return (
            f"The motor on port {self.port} does not turn: it is jammed or overloaded, or its encoder is broken. "
            "Free it and turn it by hand, or change the cable or the motor."
        )

    def require_sound(self) -> None:
        if self.fault or min(self._stall.forward_s, self._stall.backward_s) >= self._most_stalled_s:
            raise Fault(self.problem())


class Joint(Axle):
    _most_stalled_s = 2 * _GIVE_UP_S

    def __init__(self, motor: Motor, port: str, travel_deg: float, top_deg_s: float) -> None:
        super().__init__(motor, port)
        self._travel_deg, self._top_deg_s = travel_deg, top_deg_s
        self._speed = self._target = self._controlled_at = self._strained_s = 0.0
        self.homed = False
        # Kept through a pause and a reset, so that trying again goes no farther.
        self._homing_limit: float | None = None
        self._pressed: tuple[int, int] | None = None  # the angle and the duty at which the end stop was last felt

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
        self._speed, self._pressed = 0.0, None

    def measure(self) -> bool:
        turned = super().measure()
        if turned:
            self._strained_s = 0.0
        return turned

    def aim(self, target_deg: float) -> None:
        self._target, self.blocked = target_deg, False
        self.motor.forget_setpoints()

    def stay(self) -> None:
        """Makes where it is its target."""
        self._target = max(self.angle - _LEEWAY_DEG, min(self.angle + _LEEWAY_DEG, self._target))

    def control(self, now: float) -> None:
        """One turn of the loop that homes it, takes it to its target and holds it there."""
        duty = self.motor.number("duty_cycle") if self._speed else 0
        if not self.measure() and duty * self._speed > 0 and abs(duty) >= _HIGH_DUTY:
            self._strained_s += now - self._controlled_at
            self._stall.note_stall(self._speed, now - self._controlled_at)
        self._controlled_at = now
        if self.homed:
            self._approach_target(duty)
        elif self._pressed:
            self._leave_end_stop(duty, *self._pressed)
        else:
            self._approach_end_stop(duty)

    def brake(self) -> None:
        self._strained_s, self._pressed = 0.0, None
        if self._speed:
            self._speed = 0.0
            Motor.brake_together([self.motor])

    def _approach_target(self, duty: int) -> None:
        to_go = self._target - self.angle
        speed = joint_speed(to_go, self._top_deg_s)
        if speed and self._gives_up(speed):
            self.blocked, self._target = True, self.angle
            self.brake()
        elif speed:
            self._run(speed, (abs(to_go) + _LEEWAY_DEG) / abs(speed) - _ROLL_ON_S)
        elif abs(duty) > _IDLE_DUTY:
            self._run(-_EASING_DEG_S if duty > 0 else _EASING_DEG_S, FUSE_S)
        else:
            self.brake()

    def _approach_end_stop(self, duty: int) -> None:
        if self._homing_limit is None:
            self._homing_limit = self.angle - self._travel_deg - _HOMING_SLACK_DEG
        if self.angle < self._homing_limit:
            self.fault = (
                f"The joint on port {self.port} met no end stop within its travel. Build one just past its angle 0, "
                "or name the port in inversed_motors. Then start the run again."
            )
            raise Fault(self.fault)
        speed = -min(self._top_deg_s, max(_HOMING_DEG_S, self._travel_deg / _HOMING_S))
        if self._gives_up(speed):
            self._pressed, self._strained_s = (self.angle, duty), 0.0
        else:
            self._run(speed, FUSE_S / 2)

    def _leave_end_stop(self, duty: int, pressed_deg: int, pressed_duty: int) -> None:
        """A stop gives under pressure. It has sprung back where the duty stops rising, whatever the load."""
        if duty >= pressed_duty + _SPRING_DUTY:
            pressed_deg, _ = self._pressed = self.angle, duty
        speed = min(self._top_deg_s, _LEAVING_DEG_S)
        if self.angle - pressed_deg >= STOP_MARGIN_DEG or self._gives_up(speed):
            self.angle -= pressed_deg + STOP_MARGIN_DEG
            self.homed, self._homing_limit, self._pressed = True, None, None
        else:
            self._run(speed, FUSE_S / 2)

    def _gives_up(self, speed: float) -> bool:
        return self._strained_s >= _GIVE_UP_S or not self.allowed(speed)

    def _run(self, speed: float, seconds: float) -> None:
        top = self.motor.max_counts_per_s
        self._speed = max(-top, min(top, speed))
        timer_s = min(FUSE_S, max(_LEAST_TIMER_S, seconds))
        Motor.run_together([self.motor], [round(self._speed)], round(1000 * timer_s))
