"""An emulated brick, whatever is built round it: its clock, battery, buttons and sysfs."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hw.ev3 import FirmwareConfig, SensorsConfig
from hw.ev3.device import Ev3Device
from hw.ev3.transport import Transport
from hw.rover import Reading
from hw.support.config import config, fill
from hw.support.settings import Settings
from sim.ev3 import ElectronicsConfig
from sim.ev3.clock import FastClock, RealTimeClock
from sim.ev3.devices import EmulatedButtons, SysfsDevice
from sim.ev3.motor import TICK_S, TachoMotor
from sim.ev3.sensors import Sensors
from sim.ev3.sysfs import Sysfs
from sim.rover_world import LagConfig
from sim.simulated import SimulatedConfig

if TYPE_CHECKING:
    from sim.ev3.lego.port import EmulatedLego

_LAPTOP_THINKING_S = 0.002
_TICKS_AT_ONCE = 6
_BATTERIES = {"li-ion": ("Li-ion", 0.25), "aa": ("Unknown", 0.9)}  # what the kernel calls it, and its ohms
# The speed loop hides part of a motor's inertia, so the wheels lag by less than its time constant.
_TIME_CONSTANT_PER_LAG = 1.9


@config
class BoardConfig(NamedTuple):
    electronics: ElectronicsConfig = ElectronicsConfig()
    firmware: FirmwareConfig = FirmwareConfig()
    lag: LagConfig = LagConfig()
    simulated: SimulatedConfig = SimulatedConfig()

    @property
    def gap_s(self) -> float:
        """From a reading to the next command."""
        return _LAPTOP_THINKING_S if self.is_lego else self.lag.thinking_s + self.electronics.link_delay_s

    @property
    def learning_s(self) -> float:
        return 0.0 if self.is_lego else self.electronics.learning_s

    @property
    def is_lego(self) -> bool:
        return self.firmware.is_lego(has_ev3dev=True)


class EmulatedEv3dev(Transport):
    def beep(self) -> None:
        """The emulated brick has no speaker."""


class Board(ABC):
    LONGEST_IDLE_S = 10.0
    settling_s = 0.0  # how much of a wait is simulated, in a world that may move while the motors stand
    motors: Sequence[TachoMotor]

    def __init__(self, settings: Settings) -> None:
        config = self.config = fill(BoardConfig, settings)
        self.every_sensor = Sensors(fill(SensorsConfig, {"senses": [], **settings}), lambda: self.moved_until)
        self.clock = RealTimeClock() if config.simulated.real_time else FastClock()
        self.resting_v = config.electronics.battery_charge_v
        technology, self._battery_ohms = _BATTERIES[config.electronics.battery_type]
        gauge = {"voltage_now": lambda: round(1e6 * self.battery_v()), "technology": technology}
        self.battery = SysfsDevice("power_supply", "lego-ev3-battery", gauge)
        self.buttons = EmulatedButtons()
        self.events: deque[tuple[float, Callable[[], None]]] = deque()  # what is to happen when, in order
        self.lego: EmulatedLego | None = None

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def put_back(self) -> None: ...

    @abstractmethod
    def truth(self) -> tuple[float, ...]: ...

    @abstractmethod
    def advance(self, ticks: int) -> None:
        """Lets the motors run from `moved_until`, for so many turns of the kernel's loop."""

    def new_motor(self, port: str, driver: str) -> TachoMotor:
        return TachoMotor(port, _TIME_CONSTANT_PER_LAG * self.config.lag.motor_lag_s, driver)

    def switch_on(self, sensors: Sequence[SysfsDevice]) -> None:
        self.reset(self.config.simulated.seed or 0)
        self.sysfs = Sysfs(
            self.catch_up, functools.partial(self.clock.call_kernel, self.config.electronics.sysfs_call_s)
        )
        for device in (*self.motors, *sensors, self.battery):
            self.sysfs.plug(device)

    def connect(self, joint_ports: Collection[str] = ()) -> Transport:
        if not self.config.is_lego:
            return EmulatedEv3dev(self.sysfs.list_devices, self.buttons, self.clock)
        from sim.ev3.lego.port import EmulatedLego

        self.lego = EmulatedLego(self, self.config.firmware, joint_ports)
        self.buttons.press = self.lego.firmware.press  # type: ignore[method-assign]
        return self.lego

    def stand_still(self) -> None:
        """So that a seed gives the same run whatever came before, down to the rounding of times and counts."""
        for motor in self.motors:
            motor.stand_still()
        self.moved_until = self.clock.monotonic()

    def catch_up(self) -> float:
        now = self.clock.monotonic()
        while self.events and self.events[0][0] <= now:
            due, happen = self.events.popleft()
            self._move_until(due)
            happen()
        self._move_until(now)
        return now

    def _move_until(self, now: float) -> None:
        while self.moved_until + TICK_S <= now:
            if self.moved_until < now - self.settling_s and self._is_still():
                self.moved_until = now - self.settling_s
                continue
            ticks = int((now - self.moved_until) / TICK_S) or 1
            if ticks > _TICKS_AT_ONCE:
                ticks = _TICKS_AT_ONCE
            self.advance(ticks)
            for _ in range(ticks):  # so that it rounds as the motors' times do
                self.moved_until += TICK_S

    def battery_v(self) -> float:
        amps = 0.0
        for motor in self.motors:
            amps += motor.amps
        return self.resting_v - self._battery_ohms * amps

    def _is_still(self) -> bool:
        for motor in self.motors:  # noqa: SIM110 (a third of the time that `any` takes)
            if motor.running or motor.speed or motor.load_nm:
                return False
        return True


class OnEmulatedBrick(Ev3Device):
    """Comes before a real driver among a class's bases."""

    brick: Board

    def reset(self, seed: int) -> None:
        self.secure()
        self.brick.clock.restart()
        with self.brick.sysfs.lock:
            self.brick.reset(seed)
        if self.brick.lego:
            self.brick.lego.start_afresh(seed)
        super().reset(seed)

    def put_back(self) -> Reading:
        self.secure()
        with self.brick.sysfs.lock:
            self.brick.put_back()
        if self.brick.lego:
            self.brick.lego.start_afresh()
        return super().put_back()

    def truth(self) -> tuple[float, ...]:
        with self.brick.sysfs.lock:
            return self.brick.truth()
