"""Any other body on python-ev3dev2. Motors with a speed are under the watch, as the rover's wheels are."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import Any

from hw.ev3 import SensorsConfig, diagnosis, parts
from hw.ev3.buttons import Buttons
from hw.ev3.clock import POLL_S, Clock
from hw.ev3.device import Ev3Device
from hw.ev3.joint import Axle, Joint
from hw.ev3.motion import ROLL_ON_S
from hw.ev3.sensor_health import Movement
from hw.motors import FREE, JOINT, SPEED, Motors, MotorsConfig
from hw.rover import FUSE_S, Reading
from hw.support.config import fill
from hw.support.errors import Fault
from hw.support.settings import Settings


class Ev3Motors(Ev3Device, Motors):
    def __init__(self, settings: Settings, list_devices: parts.ListDevices, buttons: Buttons, clock: Clock) -> None:
        self._axles: list[Axle] = []
        self._driven: list[Axle] = []
        body = fill(MotorsConfig, settings)
        for port, role, limit in body.described:
            polarity = "inversed" if port in body.inversed_motors else "normal"
            motor = parts.Motor(list_devices, "driving" if role == SPEED else role, port, polarity, role == FREE)
            axle = Joint(motor, port, limit, body.joint_top_deg_s) if role == JOINT else Axle(motor, port)
            self._axles.append(axle)
            if role != FREE:
                self._driven.append(axle)
        self._joints = [axle for axle in self._driven if isinstance(axle, Joint)]
        self._wheels = [axle for axle in self._driven if not isinstance(axle, Joint)]
        sensors = fill(SensorsConfig, settings)
        super().__init__(sensors, list_devices, buttons, clock, [wheel.motor for wheel in self._wheels])
        self._joint_lock = threading.Lock()
        with contextlib.suppress(Fault):
            self._look_for_parts()

    def reset(self, seed: int) -> None:
        super().reset(seed)
        for axle in self._axles:
            with contextlib.suppress(Fault):
                axle.measure()
            axle.zero()

    def new_driver(self) -> None:
        super().new_driver()
        for axle in self._axles:
            axle.clear_faults()

    def read(self) -> Reading:
        self._look_for_parts()
        self._motion.catch_up()
        for axle in self._axles:
            axle.blocked = False
            axle.measure()
        return self._reading()

    def move(self, *values: float) -> Reading:
        return self._move(values[:-1], values[-1], False)

    def move_on(self, *values: float) -> Reading:
        return self._move(values[:-1], values[-1], True)

    def secure(self) -> None:
        self._brake()
        if self._motion.may_be_moving():
            self._clock.sleep(ROLL_ON_S)
        self._motion.note_rest()

    def stop(self) -> None:
        super().stop()
        # Should a driver hang in the kernel with the lock, the timers run out.
        if self._joint_lock.acquire(timeout=FUSE_S):
            try:
                for joint in self._joints:
                    joint.brake()
            finally:
                self._joint_lock.release()

    def _motor_problems(self, ports: dict[str, str]) -> list[str]:
        return diagnosis.motor_problems(ports, [axle.port for axle in self._axles])

    def _failing_parts(self) -> list[str]:
        return [axle.problem() for axle in self._axles if axle.problem()]

    def _note_found(self, motor: parts.Motor) -> None:
        for axle in self._axles:
            if axle.motor is motor:
                axle.note_replug()

    def _look_for_parts(self) -> None:
        self._look_for([axle.motor for axle in self._axles])

    def _move(self, values: Sequence[float], seconds: float, runs_on: bool) -> Reading:
        try:
            for axle in self._axles:
                axle.blocked = False
                axle.measure()  # so a missing motor is noticed before another moves
                axle.require_sound()
            self._home()
            now, speeds = self._clock.monotonic(), []
            for axle, value in zip(self._driven, values):
                if isinstance(axle, Joint):
                    axle.aim(value, now)
                else:
                    top = axle.motor.top_counts_per_s(self._battery.volts)
                    speeds.append(round(axle.allowed(max(-top, min(top, value)))))
            self._motion.start(tuple(speeds), False, now, now + seconds, runs_on)
            whole = self._control(Joint.approach_target, self._joints, now + seconds)
            self._brake(joints_only=runs_on)
            for axle in self._axles:
                if axle not in self._wheels:
                    axle.measure()
            for wheel, speed in zip(self._wheels, speeds):
                wheel.measure_after(speed, self._driven_s(seconds, runs_on) if whole else 0.0, runs_on)
            self._measure_battery()
            return self._reading()
        except BaseException:
            self._brake()
            raise

    def _home(self) -> None:
        for joint in self._joints:
            joint.aim(0.0, self._clock.monotonic())
        while not self._motion.bumped and not all(joint.homed for joint in self._joints):
            now = self._clock.monotonic()
            self._motion.start((0,) * len(self._wheels), False, now, now, False)
            homing = [joint for joint in self._joints if not joint.homed]
            self._control(Joint.approach_end_stop, homing, now + POLL_S)

    def _control(self, turn: Callable[[Joint, float], None], joints: Sequence[Joint], end: float) -> bool:
        """Gives each joint a `turn` of its loop, until `end`. False if a bump came first."""
        while True:
            with self._joint_lock:
                self._motion.check()
                if self._motion.bumped:
                    return False
                for joint in joints:
                    turn(joint, self._clock.monotonic())
            self._clock.sleep(max(0.0, min(POLL_S, end - self._clock.monotonic())))
            if self._clock.monotonic() >= end - 1e-9:
                self._motion.check()
                return True

    def _brake(self, joints_only: bool = False) -> None:
        with self._joint_lock:
            for joint in self._joints:
                joint.brake()
        if not joints_only:
            self._motion.brake()

    def _reading(self) -> Reading:
        sensors, battery, time_s = self._sensors, self._battery, self._reading_time_s()
        turned_deg = max([0] + [axle.take_degrees_turned() for axle in self._axles])
        ir, echo = sensors.ir(), sensors.ultrasonic()
        extras = sensors.extra_values(Movement(time_s, turned_deg, turned_deg, 0.0))
        warning = next(filter(None, map(Axle.problem, self._axles)), self._miswired or sensors.warning)
        bumped, touching, button = self._motion.take_events()
        angles: dict[str, Any] = {axle.port.lower() + "_deg": float(axle.angle) for axle in self._axles}
        status = battery.volts, button, time_s, warning, battery.li_ion
        reading = Reading(bumped, touching, ir, echo, 0.0, 0.0, *status, *extras)
        return reading._replace(blocked=any(axle.blocked for axle in self._axles), **angles)
