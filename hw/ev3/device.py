"""What every robot on an EV3 has, whatever its motors do: buttons, a battery, sensors and a watch."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from hw.device import Device
from hw.ev3 import SensorsConfig, diagnosis, parts
from hw.ev3.motion import Motion
from hw.ev3.sensors import Sensors
from hw.ev3.transport import Transport
from hw.rover import FUSE_S, Reading
from hw.support.errors import Fault

SETTLE_S = 1.0  # a sensor's values are unreliable for this long after it is plugged in or changes mode


class Ev3Device(Device):
    def __init__(self, config: SensorsConfig, transport: Transport, wheels: Sequence[parts.Motor]) -> None:
        """`wheels` are the motors that are driven by speed."""
        self._senses = config.senses.names
        self._transport, self.round_trip_s = transport, transport.round_trip_s
        self._list_devices, self._buttons, self._clock = transport.list_devices, transport.buttons, transport.clock
        self._sensors, self._battery = Sensors(config, self._list_devices), parts.Battery(self._list_devices)
        self._motion = Motion(wheels, self._sensors, transport)
        self._miswired, self._has_driver = "", False
        self._run_began_at = self._read_at = self._clock.monotonic()
        self._buttons.on_back = self.stop

    def on_stop_button(self, callback: Callable[[str], None]) -> None:
        self._buttons.on_back = lambda: callback("Stopped with the brick's Back button.")

    def on_arrow_button(self, callback: Callable[[str], None]) -> None:
        self._buttons.on_arrow = callback

    def new_driver(self) -> None:
        self._buttons.take_centre_press()  # it was meant for the brick's menu
        self._sensors.clear_faults()

    def reset(self, seed: int) -> None:
        self.secure()
        self._run_began_at = self._read_at = self._clock.monotonic()
        self._sensors.zero()

    def put_back(self) -> Reading:
        self.secure()
        self._sensors.zero()
        return self.read()

    def stop(self) -> None:
        self._motion.stop()
        self._has_driver = False
        self._buttons.grab(False)  # so that the next press of Back kills a program that hangs

    def allow(self) -> None:
        self._buttons.grab(True)
        self._has_driver = True
        self._motion.allow()

    def diagnose(self) -> tuple[dict[str, Any], list[str]]:
        facts = {**diagnosis.facts(self._list_devices), "versions": self._transport.versions(), **self._sensors.facts()}
        wiring = self._wiring_problems(facts["ports"])
        return facts, wiring + self._failing_parts() + self._sensors.problems()

    def beep(self) -> None:
        self._transport.beep()

    def close(self) -> None:
        self.stop()
        self._motion.note_rest()
        self._transport.close()

    @abstractmethod
    def read(self) -> Reading: ...

    @abstractmethod
    def _motor_problems(self, ports: dict[str, str]) -> list[str]:
        """What is wrong with the motors that are plugged into these ports."""

    @abstractmethod
    def _failing_parts(self) -> list[str]:
        """A problem for each part that answers but does not work."""

    @abstractmethod
    def _note_found(self, motor: parts.Motor) -> None:
        """A motor has been plugged in, or was reset, so its count has begun anew."""

    def _wiring_problems(self, ports: dict[str, str]) -> list[str]:
        return self._motor_problems(ports) + diagnosis.sensor_problems(ports, self._senses)

    def _look_for(self, motors: Sequence[parts.Motor]) -> None:
        """And for the sensors and the battery. Raises `Fault` if something is missing that the robot needs."""
        for motor in motors:
            motor.forget_if_reset()
        found = [motor for motor in motors if motor.look()]
        for motor in found:
            self._note_found(motor)
        self._battery.look()
        new_sensors = self._sensors.look(self._has_driver)
        missing = [part for part in [*motors, *self._sensors.needed, self._battery] if part.device is None]
        if any(not sensor.name.endswith(parts.TOUCH) for sensor in new_sensors):
            self._clock.sleep(SETTLE_S)
        if found or new_sensors or missing or self._miswired:
            problems = self._wiring_problems(diagnosis.ports(self._list_devices))
            self._miswired = problems[0] if problems else ""
        if missing:
            raise Fault(f"The {missing[0].name} is not connected. {self._miswired or 'Check its cable.'}")
        self._measure_battery()

    def _reading_time_s(self) -> float:
        """Call it once for each reading."""
        self._read_at = self._clock.monotonic()
        return self._read_at - self._run_began_at

    def _driven_s(self, seconds: float, runs_on: bool) -> float:
        """How long the motors were driven in a step. Those that run on are driven between steps too, however short."""
        if not runs_on:
            return seconds
        return max(seconds, min(FUSE_S, self._clock.monotonic() - self._read_at))

    def _measure_battery(self) -> None:
        if self._motion.may_be_moving():
            self._battery.measure_if_due(self._clock.monotonic())
        else:
            self._battery.measure_at_rest(self._clock.monotonic())
