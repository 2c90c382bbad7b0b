"""The emulated brick of a body other than the rover. Its joints have end stops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hw.ev3.motors import Ev3Motors
from hw.motors import JOINT, MotorsConfig
from hw.rover import Reading
from hw.support.config import fill
from hw.support.settings import Settings
from sim.bodies import MotorKindsConfig, end_stops
from sim.crawler_world import BodyConfig
from sim.ev3.board import Board, OnEmulatedBrick
from sim.ev3.flat import FlatCrawler
from sim.ev3.motor import LARGE, MEDIUM, TICK_S
from sim.rng import generator, uniform

if TYPE_CHECKING:
    from sim.surroundings import WeightlessBody

_NO_STOPS = -float("inf"), float("inf")


class MotorsBoard(Board):
    """Tests reach in to unplug or jam a motor."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        config, medium_motors = fill(MotorsConfig, settings), fill(MotorKindsConfig, settings).medium_motors
        self._described = config.described
        self.on_port = {
            port: self.new_motor(port, MEDIUM if port in medium_motors else LARGE) for port, _, _ in self._described
        }
        self.motors = list(self.on_port.values())
        # A motor that needs to be inversed is one that was built in backwards.
        self._signs = {port: -1 if port in config.inversed_motors else 1 for port in self.on_port}
        self.switch_on(list(self.every_sensor.needed().values()))


class MotorsBrick(MotorsBoard):
    """Its motors feel no load. Without a body they turn in the air. Tests may move its `stops`."""

    def __init__(self, settings: Settings, own_body: WeightlessBody | None = None) -> None:
        config, self._body = fill(BodyConfig, settings), own_body
        if not own_body and (config.model != "none" or config.senses):
            self._body = FlatCrawler(config)
        self.settling_s = Board.LONGEST_IDLE_S if own_body else 0.0
        self.stops = end_stops(config.motors)
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self.stand_still()
        rng = generator(seed, "joints")
        self.angles = {port: limit * uniform(rng) if role == JOINT else 0.0 for port, role, limit in self._described}
        if self._body:
            self._body.reset(seed)
            self._body.follow(self.angles, 0.0)
            self.every_sensor.look_at(self._body)

    def put_back(self) -> None:
        if self._body:
            self._body.put_back()
            self.every_sensor.look_at(self._body)

    def truth(self) -> tuple[float, ...]:
        return self._body.truth() if self._body else ()

    def advance(self, ticks: int) -> None:
        battery_v = self.battery_v()
        for port, motor in self.on_port.items():
            sign, angle = self._signs[port], self.angles[port]
            low, high = sorted(sign * (stop - angle) for stop in self.stops.get(port, _NO_STOPS))
            motor.stops_deg = low, high
            self.angles[port] += sign * motor.run(self.moved_until, ticks, battery_v, False)
        for port, degrees in self._body.follow(self.angles, ticks * TICK_S).items() if self._body else ():
            motor = self.on_port[port]
            if motor.values["stop_action"] == "coast" and not motor.encoder_dead:
                motor.counts += self._signs[port] * degrees


class EmulatedMotors(OnEmulatedBrick, Ev3Motors):
    """The real driver, on an emulated brick whose processor takes its time."""

    def __init__(self, settings: Settings, brick: MotorsBoard | None = None) -> None:
        self.brick = brick or MotorsBrick(settings)
        self._gap_s = self.brick.config.gap_s + self.brick.config.learning_s
        super().__init__(settings, self.brick.connect(fill(MotorsConfig, settings).joint_ports))

    def move(self, *values: float) -> Reading:
        self.brick.clock.work(self._gap_s)
        return super().move(*values)

    def move_on(self, *values: float) -> Reading:
        self.brick.clock.work(self._gap_s)
        return super().move_on(*values)
