"""Gives any rover odometry and manoeuvres. It stands between the guard and the device.

A manoeuvre is a row of the device's own flowing steps, so their fuse, bumper, stop and stall rule all hold for it.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hw.rover import Reading, Rover, WheelConfig
from hw.senses import ODOMETRY, SENSES
from hw.support.config import config, setting, shared
from hw.support.errors import Stopped
from robot import navigation
from robot.navigation import LONGEST_S, STEP_S, Course, Odometer
from sim import rules

_SETTLING_S = 0.5  # lost in getting going and in slowing down
_GAVE_UP = (
    "The robot gave up on a distance or an angle. Check that its wheels turn freely and count, "
    "and that the gyro answers and is the right way up."
)


@config
class ManoeuvreConfig(NamedTuple):
    cruise_mm_s: float = setting(200.0, "The wheels' speed in an action that is a distance or an angle.", 20, 2000)
    back_off_mm: float = setting(100.0, "How far the robot backs away when a bump ends a distance.", 0, 300)


@config
class NavigatorConfig(NamedTuple):
    manoeuvres: ManoeuvreConfig = ManoeuvreConfig()
    wheels: WheelConfig = WheelConfig()
    senses: list[str] = shared(SENSES)

    @property
    def speed_mm_s(self) -> float:
        return min(self.manoeuvres.cruise_mm_s, self.wheels.top_speed_mm_s)

    @property
    def longest_mm(self) -> float:
        return self.speed_mm_s * LONGEST_S

    @property
    def widest_deg(self) -> float:
        return min(360.0, math.degrees(2 * self.longest_mm / self.wheels.track_mm))

    def seconds_for(self, mm: float, degrees: float) -> float:
        """About how long a manoeuvre takes."""
        wheel_mm = abs(mm) + math.radians(abs(degrees)) * self.wheels.track_mm / 2
        return wheel_mm / self.speed_mm_s + _SETTLING_S

    def make_course(self) -> Course:
        return navigation.make_course(self.wheels.track_mm, self.speed_mm_s, self.manoeuvres.back_off_mm)


class Navigator:
    """Has every method of the rover that it is given, and `straight` and `turn`."""

    def __init__(self, rover: Rover, config: NavigatorConfig) -> None:
        self._rover, self._course, self._odometer = rover, config.make_course(), Odometer()
        self._reads_gyro, self._gives_odometry = "gyro" in config.senses, ODOMETRY in config.senses
        self._stopped = False
        self._was_carried = False  # to its start, since the last reading
        self._pause_pressed = False  # during a manoeuvre, whose reading has not gone out yet

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rover, name)

    def straight(self, mm: float) -> Reading:
        return self._manoeuvre(mm, 0.0)

    def turn(self, degrees: float) -> Reading:
        return self._manoeuvre(0.0, degrees)

    def drive(self, *args: Any) -> Reading:
        return self._after_timed(self._rover.drive(*args), args)

    def flow(self, *args: Any) -> Reading:
        return self._after_timed(self._rover.flow(*args), args)

    def steer(self, *args: Any) -> Reading:
        return self._after_timed(self._rover.steer(*args), args)

    def read(self) -> Reading:
        return self._completed(self._followed(self._rover.read()))

    def put_back(self) -> Reading:
        reading = self._rover.put_back()
        self._was_carried = True
        return self._completed(self._followed(reading))

    def reset(self, seed: int) -> None:
        self._rover.reset(seed)
        self._was_carried = True

    def new_driver(self) -> None:
        self._pause_pressed = False
        self._rover.new_driver()

    def stop(self) -> None:
        self._stopped = True
        self._rover.stop()

    def allow(self) -> None:
        self._stopped = False
        self._rover.allow()

    def snapshot(self) -> Any:
        """The rover's own, unless there is more to keep."""
        saved = self._rover.snapshot()
        if saved is None or not (self._gives_odometry or self._course.asked_mm or self._course.asked_deg):
            return saved
        return {"rover": saved, "navigator": rules.snapshot(self._changing())}

    def restore(self, snapshot: Any) -> None:
        if isinstance(snapshot, dict) and set(snapshot) == {"rover", "navigator"}:
            rules.restore(self._changing(), snapshot["navigator"])
            snapshot = snapshot["rover"]
        self._rover.restore(snapshot)

    def _changing(self) -> dict[str, Any]:
        return {"course": self._course, "odometer": self._odometer}

    def _manoeuvre(self, mm: float, degrees: float) -> Reading:
        course, warning = self._course, ""
        navigation.begin(course, mm, degrees)
        while navigation.plan_step(course):
            if self._stopped:  # even if a user's device forgets to refuse
                raise Stopped("The robot was stopped.")
            if course.stopping:
                reading = self._rover.drive(0.0, 0.0, 0.0)
            else:
                reading = self._rover.flow(course.left_mm_s, course.right_mm_s, STEP_S)
            navigation.note_step(course, self._followed(reading))
            warning = warning or reading.warning
            if reading.button == "stop":
                return reading
            self._pause_pressed ^= reading.button == "pause"
        warning = warning or (_GAVE_UP if course.gave_up else "")
        whole = reading._replace(
            bumped=course.bumped, left_mm=course.left_mm, right_mm=course.right_mm, button="", warning=warning
        )
        return self._completed(whole)

    def _after_timed(self, reading: Reading, args: tuple[Any, ...]) -> Reading:
        # A move sets the heading to keep, so only odometry and the gyro have anything to remember of it.
        if self._gives_odometry or self._reads_gyro or self._was_carried or not (args[0] or args[1]):
            self._followed(reading)
        navigation.note_timed_move(self._course, args[0], args[1])
        return self._completed(reading)

    def _followed(self, reading: Reading) -> Reading:
        has_gyro = self._reads_gyro and reading.gyro_deg is not None
        counted = reading
        if self._was_carried:
            navigation.start_afresh(self._course, self._odometer)
            self._was_carried, counted = False, Reading()  # only a hand can have turned the wheels
        navigation.follow(self._course, self._odometer, counted, has_gyro, reading.gyro_deg or 0.0)
        return reading

    def _completed(self, reading: Reading) -> Reading:
        if self._pause_pressed and reading.button != "stop":  # two presses are none
            self._pause_pressed = False
            reading = reading._replace(button="" if reading.button else "pause")
        if not self._gives_odometry:
            return reading
        x_cm, y_cm, heading_deg = navigation.odometry_of(self._odometer)
        return reading._replace(odometry_x_cm=x_cm, odometry_y_cm=y_cm, odometry_heading_deg=heading_deg)
