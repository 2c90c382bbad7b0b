"""A guided calibration of a rover. A person watches each short motion and says what happened.

The results are ordinary settings: the wiring and the sizes for the robot, the slip, the noise and the lag for
the simulator.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable

from hw.ev3 import WiringConfig
from hw.rover import MAX_DRIVE_S, Reading, WheelConfig
from hw.senses import SensesConfig
from hw.support.cli import say
from hw.support.config import fill
from hw.support.errors import Fault, Stopped, UserError
from hw.support.settings import Settings
from hw.support.terminal import discard_typing
from robot.backends import BackendConfig
from robot.check import timing
from robot.check.light import calibrate_light
from robot.check.ranges import NEAR_CM, WALL_DISTANCES_CM, WIDEST_TURN_DEG, Glance, fit_ir, fit_ultrasonic
from robot.rover import Client

SIDES = ("left", "right")
TYRES_MM = (43.2, 56.0, 68.8)
_SPEED_MM_S = 150.0
_SAMPLES, _SAMPLE_S = 30, 0.1
_TURN_DEG_S = 30.0
_HINDERED = "The robot hit something, or a wheel is jammed. No setting was saved; calibrate again."


def ask_at_terminal(question: str) -> str:
    discard_typing()
    say(question)
    try:
        return input().strip().lower()
    except EOFError:
        raise Stopped("The calibration needs a person at the terminal. No setting was saved.") from None


class Calibration:
    """`robot` is a claimed rover. `ask` puts a question to the person and returns the answer."""

    def __init__(self, robot: Client, ask: Callable[[str], str] = ask_at_terminal) -> None:
        self._robot, self._ask = robot, ask
        self._wheels = fill(WheelConfig, robot.settings)
        self._speed = min(_SPEED_MM_S, self._wheels.top_speed_mm_s)
        # Until the results are deployed the robot keeps its old settings, so commands are corrected here.
        self._swapped, self._signs = False, [1, 1]
        self.found: Settings = {}
        self.problems: list[str] = []
        self.readings: dict[str, list[Reading]] = {}  # all that the results rest on

    def run(self) -> Settings:
        self.found.update(self._wheel_directions())
        sizes, floor_per_wheel_mm = self._wheel_size()
        self.found.update(sizes)
        self.found.update(self._track(floor_per_wheel_mm))
        light, problems = calibrate_light(self._robot, self._prepare)
        self.found.update(light)
        self.problems += problems
        if "range" in fill(SensesConfig, self._robot.settings).names:
            self.found.update(self._range_sensors(floor_per_wheel_mm))
        else:
            self._prepare("4/4 Put the robot on the floor. Press Enter and let go: it twists on the spot.")
        self.found.update(self._timing())
        return self.found

    def _wheel_directions(self) -> Settings:
        wiring, found, sides = fill(WiringConfig, self._robot.settings), {}, []
        ports, polarities = (wiring.left_motor, wiring.right_motor), (wiring.left_polarity, wiring.right_polarity)
        for index, setting in enumerate(SIDES):
            wheel = "the other wheel" if index else "one wheel"
            self._prepare(f"1/4 Hold the robot up, facing away from you. Press Enter, and watch {wheel} turn.")
            left_mm_s, right_mm_s = [self._speed if side == setting else 0.0 for side in SIDES]
            reading = self._robot.drive(left_mm_s, right_mm_s, 1.0)
            self.readings[setting + " motor alone"] = [reading]
            if not reading.bumped and not getattr(reading, setting + "_mm"):
                raise UserError(
                    f"The motor that is set as {setting} does not turn, or its encoder is broken. Free the wheel, or "
                    "change the cable or the motor. No setting was saved."
                )
            side = self._choice("Which wheel turned?", *SIDES)
            backwards = self._choice("Which way would that drive the robot?", "forwards", "backwards") == "backwards"
            sides.append(side)
            self._signs[index] = -1 if backwards else 1
            if fill(BackendConfig, self._robot.settings).backend == "ev3":
                inversed = (polarities[index] == "inversed") != backwards
                found[side + "_motor"] = ports[index]
                found[side + "_polarity"] = "inversed" if inversed else "normal"
        if sides[0] == sides[1]:
            raise UserError(f"Both motors cannot turn the {sides[0]} wheel. No setting was saved; calibrate again.")
        self._swapped = sides[0] == "right"
        return found

    def _wheel_size(self) -> tuple[Settings, float]:
        """Also returns how far the robot goes for each millimetre that its wheels report."""
        self._prepare("2/4 Put the robot on the floor with 1 m free ahead, and mark where it stands. Then press Enter.")
        wheel_mm = self._drive(1, 1, MAX_DRIVE_S)
        share = 10 * self._number("How many centimetres did it go?", wheel_mm / 20, wheel_mm / 6) / wheel_mm
        rolled_mm = share * self._wheels.wheel_diameter_mm
        # A little less than a LEGO tyre is that tyre slipping. The simulator's mean slip is half of wheel_slip.
        tyre_mm = next((tyre for tyre in TYRES_MM if 0.87 * tyre < rolled_mm < 1.03 * tyre), rolled_mm)
        slip = max(0.0, 2 * (1 - rolled_mm / tyre_mm))
        return {"wheel_diameter_mm": round(tyre_mm, 1), "wheel_slip": round(slip, 3)}, share

    def _track(self, floor_per_wheel_mm: float) -> Settings:
        self._prepare("3/4 Mark which way the robot faces. Press Enter, and it spins about once round.")
        seconds = math.pi * self._wheels.track_mm / floor_per_wheel_mm / self._speed
        drives = math.ceil(seconds / MAX_DRIVE_S)
        floor_mm = floor_per_wheel_mm * sum(self._drive(1, -1, seconds / drives) for _ in range(drives))
        degrees_times_track = 2 * math.degrees(floor_mm)
        degrees = self._number(
            "How many degrees did it turn in all? Once round is 360, and each hour on a clock face is 30.",
            degrees_times_track / 400,
            degrees_times_track / 40,
        )
        return {"track_mm": round(degrees_times_track / degrees, 1)}

    def _range_sensors(self, floor_per_wheel_mm: float) -> Settings:
        readings = {}
        for cm in WALL_DISTANCES_CM:
            wall = "that wall" if cm == NEAR_CM else "a wall that is bare for 1 m each way"
            then = " and step back: it looks, turns left and right, and twists." if cm == NEAR_CM else "."
            self._prepare(f"4/4 Face the robot squarely at {wall}, its range sensor {cm} cm from it. Press Enter{then}")
            readings[cm] = [self._robot.flow(0.0, 0.0, _SAMPLE_S) for _ in range(_SAMPLES)]
            self.readings[f"wall at {cm} cm"] = readings[cm]
        turning, found = self._turn_both_ways(math.degrees(2 * floor_per_wheel_mm / self.found["track_mm"])), {}
        for name, field, fit in (("IR", "ir_percent", fit_ir), ("ultrasonic", "ultrasonic_cm", fit_ultrasonic)):
            standing = {cm: [getattr(reading, field) for reading in readings[cm]] for cm in readings}
            glances = [Glance(degrees, getattr(reading, field)) for degrees, reading in turning]
            if any(None in values for values in [*standing.values(), *glances]):
                continue  # the robot does not have this one
            fitted = fit(standing, glances, self._robot.settings)
            if not fitted:
                self.problems.append(f"The {name} sensor did not see the wall move away. Point it straight ahead.")
            found.update(fitted)
        return found

    def _turn_both_ways(self, deg_per_wheel_mm: float) -> list[tuple[float, Reading]]:
        """Each reading with the angle turned by then. Passing each angle both ways cancels a sensor's delay."""
        share, degrees, turning = min(1.0, _TURN_DEG_S / deg_per_wheel_mm / self._speed), 0.0, []
        left, right = (share * speed for speed in self._speeds(-1, 1))
        deg_s = abs(left) * deg_per_wheel_mm
        for way, goal in ((1, WIDEST_TURN_DEG), (-1, -WIDEST_TURN_DEG), (1, 0)):
            seconds_left = 2 * abs(goal - degrees) / deg_s
            while way * (goal - degrees) > 0:
                reading = self._robot.flow(way * left, way * right, _SAMPLE_S)
                seconds_left -= _SAMPLE_S
                if reading.bumped or seconds_left < 0:
                    raise UserError(_HINDERED)
                degrees += deg_s * (reading.left_mm / left + reading.right_mm / right) / 2
                turning.append((degrees, reading))
        self._robot.secure()
        self.readings["turns"] = [reading for _, reading in turning]
        return turning

    def _timing(self) -> Settings:
        thinking_s = timing.thinking_s(self._robot)
        if thinking_s is None:
            return {}  # the robot has no clock
        twists = self.readings["twists"] = timing.twist(self._robot, *self._speeds(1, -1))
        lag_s = max(0.0, timing.delay_s(twists, self._speed) - thinking_s)
        return {"thinking_s": round(thinking_s, 3), "motor_lag_s": round(lag_s, 3)}

    def _prepare(self, instruction: str) -> None:
        self._ask(instruction)
        # The link may have dropped while the person measured, and only using it shows that.
        with contextlib.suppress(Fault):
            self._robot.claim(returning=True)
        self._robot.claim(returning=True)
        self._robot.go_on()
        self._robot.read()

    def _speeds(self, left: int, right: int) -> tuple[float, float]:
        """The command that turns the true left and right wheels that way."""
        first, second = (right, left) if self._swapped else (left, right)
        return self._speed * first * self._signs[0], self._speed * second * self._signs[1]

    def _drive(self, left: int, right: int, seconds: float) -> float:
        """Returns the wheels' mean travel, from rest to rest."""
        reading = self._robot.drive(*self._speeds(left, right), seconds)
        self.readings.setdefault("drives", []).append(reading)
        if reading.bumped or not (reading.left_mm and reading.right_mm):
            raise UserError(_HINDERED)
        return (abs(reading.left_mm) + abs(reading.right_mm)) / 2

    def _choice(self, question: str, *words: str) -> str:
        while True:
            answer = self._ask(f"{question} Type {' or '.join(words)}.")
            for word in words:
                if answer and word.startswith(answer):
                    return word

    def _number(self, question: str, low: float, high: float) -> float:
        while True:
            try:
                value = float(self._ask(question).replace(",", "."))
            except ValueError:
                value = math.nan
            if low <= value <= high:
                return value
            say(f"That should be a number from {math.ceil(low)} to {math.floor(high)}.")
