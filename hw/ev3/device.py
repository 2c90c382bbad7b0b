"""What every robot on an EV3 has, whatever its motors do: buttons, a battery, sensors and a watch."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from hw.device import Device
from hw.ev3 import diagnosis, parts
from hw.ev3.buttons import Buttons
from hw.ev3.clock import Clock
from hw.ev3.motion import Motion
from hw.ev3.sensors import Sensors
from hw.rover import Reading
from hw.support.errors import Fault, Stopped
from hw.support.settings import Settings

SETTLE_S = 1.0  # a sensor's values are unreliable for this long after it is plugged in or changes mode


class Ev3Device(Device):
    def __init__(
        self,
        settings: Settings,
        list_devices: parts.ListDevices,
        buttons: Buttons,
        clock: Clock,
        wheels: Sequence[parts.Motor],
    ) -> None:
        """`wheels` are the motors that are driven by speed."""
        self._settings, self._list_devices, self._buttons, self._clock = settings, list_devices, buttons, clock
        self._sensors, self._battery = Sensors(settings, list_devices), parts.Battery(list_devices)
        self._motion = Motion(wheels, self._sensors, buttons, clock)
        self._miswired, self._has_buttons = "", False

    def read(self) -> Reading:
        try:
            return self._read()
        except Fault:
            # No reading can carry the press, and the menu does not see it, so nothing else would end a paused run.
            self._motion.catch_up()
            if self._has_buttons and self._motion.button == "stop":
                raise Stopped("Stopped with the brick's Back button.") from None
            raise

    def put_back(self) -> Reading:
        self.secure()
        self._sensors.zero()
        return self.read()

    def stop(self) -> None:
        self._motion.stop()
        if self._has_buttons:
            self._has_buttons = False
            self._buttons.grab(False)

    def allow(self) -> None:
        self._buttons.grab(True)
        self._has_buttons = True
        self._motion.allow()

    def diagnose(self) -> tuple[dict[str, Any], list[str]]:
        facts = {**diagnosis.facts(self._list_devices), **self._sensors.facts()}
        return facts, diagnosis.wiring_problems(facts["ports"], self._settings) + self._failing_parts()

    def beep(self) -> None:
        import subprocess

        # The program that ev3dev2.sound runs; that module is slow to import.
        try:
            subprocess.run(["/usr/bin/beep", "-f", "880", "-l", "400"], check=True, timeout=2)
        except (OSError, subprocess.SubprocessError) as error:
            raise Fault(f"The brick could not beep ({error}).") from None

    def close(self) -> None:
        self.stop()
        self._motion.close()

    @abstractmethod
    def _read(self) -> Reading: ...

    @abstractmethod
    def _failing_parts(self) -> list[str]:
        """A problem for each part that answers but does not work."""

    @abstractmethod
    def _note_found(self, motor: parts.Motor) -> None:
        """A motor has been plugged in, or was reset, so its count has begun anew."""

    def _look_for(self, motors: Sequence[parts.Motor]) -> None:
        """And for the sensors and the battery. Raises `Fault` if something is missing that the robot needs."""
        for motor in motors:
            motor.forget_if_reset()
        found = [motor for motor in motors if motor.look()]
        for motor in found:
            self._note_found(motor)
        self._battery.look()
        new_sensors = self._sensors.look()
        missing = [part for part in [*motors, *self._sensors.needed, self._battery] if part.device is None]
        if any(sensor.name != parts.TOUCH for sensor in new_sensors):
            self._clock.sleep(SETTLE_S)
        if found or new_sensors or missing or self._miswired:
            problems = diagnosis.wiring_problems(diagnosis.ports(self._list_devices), self._settings)
            self._miswired = problems[0] if problems else ""
        if missing:
            raise Fault(f"The {missing[0].name} is not connected. {self._miswired or 'Check its cable.'}")
        self._measure_battery()

    def _measure_battery(self) -> None:
        if self._motion.may_be_moving():
            self._battery.measure_if_due(self._clock.monotonic())
        else:
            self._battery.measure_at_rest(self._clock.monotonic())
