"""The emulated brick of a body other than the rover. Its joints have end stops, and may move a crawler."""

from __future__ import annotations

from hw.ev3.motors import Ev3Motors
from hw.motors import FREE, JOINT, STOP_MARGIN_DEG
from hw.rover import Reading
from hw.support.config import fill
from hw.support.settings import Settings
from sim import crawler_world
from sim.crawler_world import IR_PERCENT, ROLLED, ULTRASONIC_CM, BodyConfig, X
from sim.ev3 import MotorKindsConfig
from sim.ev3.board import Board, BoardConfig, OnEmulatedBrick
from sim.ev3.devices import sensor
from sim.ev3.motor import LARGE, MEDIUM
from sim.rng import generator, uniform

_FAR_STOP_DEG = 15  # past a joint's travel
_NO_STOPS = -float("inf"), float("inf")
_GRIP_S, _RANGE_REFRESH_S = 0.5, 0.05


class MotorsBrick(Board):
    """Without a model the motors turn in the air. Tests reach in to unplug or jam one, or to move its `stops`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(fill(BoardConfig, settings))
        body = self.body = fill(BodyConfig, settings)
        medium_motors = fill(MotorKindsConfig, settings).medium_motors
        self._described = body.motors.described
        self._has_model = body.model != "none" or bool(body.senses)
        if self._has_model:
            crawler_world.crawler_ports(body)
        self.on_port = {
            motor.port: self.new_motor(motor.port, MEDIUM if motor.port in medium_motors else LARGE)
            for motor in self._described
        }
        self.motors = list(self.on_port.values())
        self.stops = {
            port: (-STOP_MARGIN_DEG, limit + _FAR_STOP_DEG) for port, role, limit in self._described if role == JOINT
        }
        # A motor that needs to be inversed is one that was built in backwards.
        self._signs = {port: -1 if port in body.motors.inversed_motors else 1 for port in self.on_port}
        self.reset(self.config.simulated.seed or 0)
        ultrasonic = sensor("lego-ev3-us", 3, "US-DIST-CM", 1, lambda: self._range(ULTRASONIC_CM, 10))
        ir = sensor("lego-ev3-ir", 4, "IR-PROX", 0, lambda: self._range(IR_PERCENT, 1))
        self.switch_on([ultrasonic, ir] if "range" in body.senses else [])

    def reset(self, seed: int) -> None:
        self.stand_still()
        rng = generator(seed, "joints")
        self.angles = {port: limit * uniform(rng) if role == JOINT else 0.0 for port, role, limit in self._described}
        self.crawler = crawler_world.make_crawler(self.body, seed)
        self._gripped_at = self._ranged_at = self.moved_until - 1.0
        self._bend()

    def put_back(self) -> None:
        crawler_world.put_back(self.crawler)
        self._ranged_at = self.moved_until - 1.0

    def advance(self, ticks: int) -> None:
        if self.moved_until >= self._gripped_at + _GRIP_S:
            crawler_world.draw_grip(self.crawler)
            self._gripped_at = self.moved_until
        battery_v = self.battery_v()
        for port, motor in self.on_port.items():
            sign, angle = self._signs[port], self.angles[port]
            low, high = sorted(sign * (stop - angle) for stop in self.stops.get(port, _NO_STOPS))
            motor.stops_deg = low, high
            self.angles[port] += sign * motor.run(self.moved_until, ticks, battery_v, False)
        self._bend()

    def _bend(self) -> None:
        if not self._has_model:
            return
        crawler, (shoulder, elbow, *wheels) = self.crawler, self._described
        rolled_mm = crawler.body[ROLLED]
        crawler_world.bend(crawler, self.angles[shoulder.port], self.angles[elbow.port])
        for port, role, _ in wheels:
            motor = self.on_port[port]
            if role == FREE and motor.values["stop_action"] == "coast" and not motor.encoder_dead:
                motor.counts += self._signs[port] * (crawler.body[ROLLED] - rolled_mm) * crawler.wheel_deg_per_mm

    def _range(self, item: int, per_unit: int) -> int:
        if self.moved_until - self._ranged_at >= _RANGE_REFRESH_S:
            self._ranged_at = self.moved_until
            crawler_world.measure_range(self.crawler)
        return round(per_unit * self.crawler.body[item])


class EmulatedMotors(OnEmulatedBrick, Ev3Motors):
    """The real driver, on an emulated brick whose processor takes its time."""

    brick: MotorsBrick

    def __init__(self, settings: Settings) -> None:
        self.brick = MotorsBrick(settings)
        self._gap_s = self.brick.config.gap_s + self.brick.config.electronics.learning_s
        super().__init__(settings, self.brick.sysfs.list_devices, self.brick.buttons, self.brick.clock)

    def move(self, *values: float) -> Reading:
        self.brick.clock.work(self._gap_s)
        return super().move(*values)

    def move_on(self, *values: float) -> Reading:
        self.brick.clock.work(self._gap_s)
        return super().move_on(*values)

    def truth(self) -> tuple[float, ...]:
        return () if self.brick.body.model == "none" else (self.brick.crawler.body[X], 0.0, 0.0)
