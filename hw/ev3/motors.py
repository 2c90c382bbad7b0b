"""Any other body on an EV3. Motors with a speed are under the watch, as the rover's wheels are."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Sequence
from typing import Any

from hw.ev3 import SensorsConfig, diagnosis, parts
from hw.ev3.clock import POLL_S
from hw.ev3.device import Ev3Device
from hw.ev3.joint import Axle, Joint
from hw.ev3.motion import ROLL_ON_S
from hw.ev3.sensor_health import Movement
from hw.ev3.transport import Transport
from hw.motors import FREE, JOINT, SPEED, Motors, MotorsConfig
from hw.rover import FUSE_S, Reading
from hw.support.config import fill
from hw.support.errors import Fault
from hw.support.settings import Settings

HOLD_S = 30.0  # after a step. By then a run needs a person's word to go on, and may have hung


class Ev3Motors(Ev3Device, Motors):
    def __init__(self, settings: Settings, transport: Transport) -> None:
        self._axles: list[Axle] = []
        self._driven: list[Axle] = []
        body = fill(MotorsConfig, settings)
        for port, role, limit in body.described:
            polarity = "inversed" if port in body.inversed_motors else "normal"
            motor = parts.Motor(
                transport.list_devices, "driving" if role == SPEED else role, port, polarity, role == FREE
            )
            axle = Joint(motor, port, limit, body.joint_top_deg_s) if role == JOINT else Axle(motor, port)
            self._axles.append(axle)
            if role != FREE:
                self._driven.append(axle)
        self._joints = [axle for axle in self._driven if isinstance(axle, Joint)]
        self._wheels = [axle for axle in self._driven if not isinstance(axle, Joint)]
        sensors = fill(SensorsConfig, settings)
        super().__init__(sensors, transport, [wheel.motor for wheel in self._wheels])
        self._joint_lock = threading.Lock()
        self._holding = self._in_step = False
        self._hold_until = 0.0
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
        with self._joint_lock:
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
                self._let_go()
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
            with self._joint_lock:
                self._in_step = True
            for axle in self._axles:
                axle.blocked = False
                axle.measure()  # so a missing motor is noticed before another moves
                axle.require_sound()
            self._home()
            now, speeds = self._clock.monotonic(), []
            for axle, value in zip(self._driven, values):
                if isinstance(axle, Joint):
                    axle.aim(value)
                else:
                    top = axle.motor.top_counts_per_s(self._battery.volts)
                    speeds.append(round(axle.allowed(max(-top, min(top, value)))))
            self._motion.start(tuple(speeds), False, now, now + seconds, runs_on)
            whole = self._control_until(now + seconds)
            if not runs_on:
                self._motion.brake()
            for axle in self._axles:
                if axle not in self._wheels:
                    axle.measure()
            for wheel, speed in zip(self._wheels, speeds):
                wheel.measure_after(speed, self._driven_s(seconds, runs_on) if whole else 0.0, runs_on)
            self._start_holding()
            self._measure_battery()
            return self._reading()
        except BaseException:
            self._brake()
            raise

    def _home(self) -> None:
        while not self._motion.bumped and not all(joint.homed for joint in self._joints):
            for joint in self._joints:
                joint.aim(0.0)
            now = self._clock.monotonic()
            self._motion.start((0,) * len(self._wheels), False, now, now, False)
            self._control_until(now + POLL_S)

    def _control_until(self, end: float) -> bool:
        """False if a bump came first."""
        while True:
            with self._joint_lock:
                self._motion.check()
                if self._motion.bumped:
                    return False
                for joint in self._joints:
                    joint.control(self._clock.monotonic())
            self._clock.sleep(max(0.0, min(POLL_S, end - self._clock.monotonic())))
            if self._clock.monotonic() >= end - 1e-9:
                self._motion.check()
                return True

    def _start_holding(self) -> None:
        with self._joint_lock:
            self._motion.check()
            for joint in self._joints:
                joint.stay()
                if joint.homed:
                    joint.control(self._clock.monotonic())
                else:
                    joint.brake()
            self._in_step, self._hold_until = False, self._clock.monotonic() + HOLD_S
            if self._joints and not self._holding:
                self._holding = True
                self._clock.poll(self._hold)

    def _hold(self) -> bool:
        """Controls the joints between steps, and says whether to go on."""
        with self._joint_lock:
            if self._in_step:
                return True
            self._holding = self._clock.monotonic() < self._hold_until
            try:
                for joint in self._joints:
                    if self._holding and joint.homed:
                        joint.control(self._clock.monotonic())
            except Fault:  # the next step finds the motor missing
                self._holding = False
            if not self._holding:
                self._let_go()
            return self._holding

    def _let_go(self) -> None:
        self._in_step, self._hold_until = False, 0.0
        for joint in self._joints:
            joint.brake()

    def _brake(self) -> None:
        with self._joint_lock:
            self._let_go()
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
