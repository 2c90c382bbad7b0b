"""The emulated brick: its motors turn the world's wheels, and its sensors look at the world's walls."""

from __future__ import annotations

from collections.abc import Callable

from hw.ev3 import WiringConfig
from hw.ev3.driver import USUAL_OVERRUN_S, Ev3Rover
from hw.rover import Reading, WheelConfig
from hw.senses import SensesConfig, extra_fields
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim import rover_world
from sim.ev3 import MISPLUGGED, BuildConfig
from sim.ev3.board import Board, OnEmulatedBrick
from sim.ev3.clock import FastClock
from sim.ev3.devices import SysfsDevice
from sim.ev3.flat import RoverSurroundings
from sim.ev3.motor import LARGE, MEDIUM, TICK_S, TachoMotor
from sim.floor import floor_of
from sim.rover_world import WorldConfig
from sim.senses import make_senses
from sim.sensor_settings import FurtherSensorsConfig

_GRIP_S = 0.25  # how long the wheels keep one share of slip
_SPIN_SLACK_MM_S = 50.0
_FIXED_VALUES = {
    "stuck_touch": 1,
    "dead_touch": 0,
    "stuck_ir": 100,
    "stuck_ultrasonic": 2550,
    "stuck_colour": 0,
    "stuck_gyro": 32767,
}


class RoverBoard(Board):
    """Wired as the settings say, but for `build_mistakes`. Tests reach in to unplug, jam or press something."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._build, wiring = fill(BuildConfig, settings), fill(WiringConfig, settings)
        mistakes = self._build.build_mistakes
        ports = [MISPLUGGED[mistake] for mistake in mistakes if mistake in MISPLUGGED]
        wired = ports[0] if ports else wiring.left_motor + wiring.right_motor
        self.motors = self.left, self.right = self._motor("left", wired[0]), self._motor("right", wired[1])
        # A motor that needs the polarity "inversed" is one that was built in backwards.
        self._left_mm, self._right_mm = [
            fill(WheelConfig, settings).mm_per_count
            * (-1 if polarity == "inversed" or side + "_backwards" in mistakes else 1)
            for side, polarity in (("left", wiring.left_polarity), ("right", wiring.right_polarity))
        ]
        missing = [mistake[len("no_") :] for mistake in mistakes if mistake.startswith("no_")]
        has_extras = extra_fields(fill(SensesConfig, settings).names)
        self.sensors = self.every_sensor.needed(missing) if has_extras else self.every_sensor.usual()
        self.touch, self.ultrasonic, self.ir = map(self.every_sensor.devices.get, ("touch", "ultrasonic", "ir"))
        for mistake in set(mistakes).intersection(_FIXED_VALUES):
            name = mistake.partition("_")[2]
            if name not in self.sensors:
                raise UserError(f"This robot has no such sensor, so it cannot have the build mistake {mistake}.")
            self.sensors[name].values["value0"] = _FIXED_VALUES[mistake]
        self.switch_on([device for name, device in sorted(self.sensors.items(), key=_port) if name not in missing])

    def _motor(self, side: str, port: str) -> TachoMotor:
        mistakes = self._build.build_mistakes
        driver = MEDIUM if "medium_" + side in mistakes else LARGE
        motor = self.new_motor(port, driver)
        motor.jammed, motor.encoder_dead = "jammed_" + side in mistakes, f"dead_{side}_encoder" in mistakes
        return motor


class Brick(RoverBoard):
    """In the flat world."""

    def __init__(self, settings: Settings) -> None:
        self._world_config = fill(WorldConfig, settings)
        self._sensing = fill(SensesConfig, settings), fill(FurtherSensorsConfig, settings)
        self._floor = floor_of(self._world_config.arena)
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self.world = rover_world.new_world(self._world_config, seed)
        self._surroundings = RoverSurroundings(self.world, make_senses(*self._sensing, seed, self.world, self._floor))
        self.stand_still()
        self._gripped_at, self._blocked_way = self.moved_until - 1.0, 0
        self.every_sensor.look_at(self._surroundings)

    def put_back(self) -> None:
        rover_world.put_back(self.world)
        self._blocked_way = 0
        self._surroundings.zero_gyro()
        self.every_sensor.look_at(self._surroundings)

    def truth(self) -> tuple[float, ...]:
        return rover_world.pose_of(self.world)

    def advance(self, ticks: int) -> None:
        if self.moved_until >= self._gripped_at + _GRIP_S:
            rover_world.draw_grip(self.world)
            self._gripped_at = self.moved_until
        wanted_mm_s = self.left.setpoint * self._left_mm + self.right.setpoint * self._right_mm
        stalled = self._blocked_way * wanted_mm_s > 0
        battery_v, seconds = self.battery_v(), ticks * TICK_S
        left = self.left.run(self.moved_until, ticks, battery_v, stalled)
        right = self.right.run(self.moved_until, ticks, battery_v, stalled)
        if stalled or not (left or right):
            return
        left, right = left * self._left_mm / seconds, right * self._right_mm / seconds
        # A spin that has all but settled is one on the spot, as in the simulator; else it would jam against any wall.
        spinning = left * right < 0 or (not wanted_mm_s and self.left.running)
        if spinning and abs(left + right) < _SPIN_SLACK_MM_S:
            left, right = (left - right) / 2, (right - left) / 2
        blocked = rover_world.roll(self.world, left, right, seconds) < seconds
        self._blocked_way = (1 if left + right > 0 else -1) if blocked and self._build.wheels_stall else 0


def _port(named: tuple[str, SysfsDevice]) -> str:
    return named[1].values["address"]


class EmulatedRover(OnEmulatedBrick, Ev3Rover):
    """The real driver, on an emulated brick whose processor takes its time."""

    def __init__(self, settings: Settings, brick: RoverBoard | None = None) -> None:
        self.brick = brick or Brick(settings)
        self._gap_s = self.brick.config.gap_s
        super().__init__(settings, self.brick.connect())
        self._forget_overrun()

    def drive(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        self.brick.clock.work(self._gap_s)
        return super().drive(left_mm_s, right_mm_s, seconds)

    def flow(
        self, left_mm_s: float, right_mm_s: float, seconds: float, meanwhile: Callable[[], None] | None = None
    ) -> Reading:
        def slowly() -> None:
            if meanwhile:
                meanwhile()
            self.brick.clock.work(self.brick.config.learning_s)

        self.brick.clock.work(self._gap_s)
        # With or without work, so that all runs agree. A step of no time is a calibration's, which learns nothing.
        return super().flow(left_mm_s, right_mm_s, seconds, slowly if seconds else meanwhile)

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        clock = self.brick.clock
        next_call_at = clock.monotonic() + tick_s
        reading = super().steer(left_mm_s, right_mm_s, tick_s)
        if isinstance(clock, FastClock):
            clock.sleep(next_call_at - clock.now)
        return reading

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._forget_overrun()

    def _forget_overrun(self) -> None:
        self._overrun_s = USUAL_OVERRUN_S if self.brick.config.lag.motor_lag_s else 0.0  # whatever earlier runs taught
