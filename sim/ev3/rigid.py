"""The emulated brick among rigid bodies: the kernel's speed loop gives each motor a voltage, and MuJoCo turns it."""

from __future__ import annotations

from collections.abc import Callable

from hw.support.settings import Settings
from sim.ev3.board import Board
from sim.ev3.brick import RoverBoard
from sim.ev3.motor import MEDIUM, TICK_S, TachoMotor
from sim.ev3.motors import MotorsBoard
from sim.rigid import drawn_for, parts
from sim.rigid.body_build import body_build
from sim.rigid.rover_build import WHEELS, rover_build
from sim.rigid.world import Build, RigidWorld

_STANDING_DEG_S = 0.5  # MuJoCo's friction lets a loaded shaft creep


class LoadedMotor(TachoMotor):
    def attach(self, shaft: parts.Shaft, sign: int) -> None:
        """`sign` is -1 for a motor that is built in backwards."""
        self._shaft, self._way, self._shaft_deg = shaft, sign, shaft.degrees

    def drive(self, now: float, battery_v: float) -> None:
        """Before a tick that ends at `now`."""
        if self.running and now > self.runs_until:
            self.halt()
        shaft = self._shaft
        self.duty = self.regulate(self._tachometer.counts_per_s) if self.running else 0.0
        volts = self._way * self.duty * battery_v
        shaft.apply(volts)
        shaft.close_circuit(self.running or self.values["stop_action"] != "coast")
        shaft.jam(self.jammed)
        self.amps = shaft.amps_at(volts) if self.running else 0.0

    def follow(self, now: float) -> None:
        """After that tick."""
        shaft_deg = self._shaft.degrees
        turned, self._shaft_deg = self._way * (shaft_deg - self._shaft_deg), shaft_deg
        self.speed = turned / TICK_S if abs(turned) > _STANDING_DEG_S * TICK_S else 0.0
        self._stalled_s = 0.0 if self.speed and not self.encoder_dead else self._stalled_s + TICK_S
        if not self.encoder_dead:
            self.counts += turned
        self._tachometer.measure(now, self.counts, self.speed)


class RigidBoard(Board):
    settling_s = Board.LONGEST_IDLE_S
    motors: list[LoadedMotor]

    def __init__(self, settings: Settings, build: Callable[[Settings], Build]) -> None:
        self._settings, self._build_from = settings, build
        super().__init__(settings)

    def wiring(self) -> dict[str, int]:
        """In the order of `motors`: the name of each one's shaft, and the way that it turns that."""
        raise NotImplementedError

    def new_motor(self, port: str, driver: str) -> TachoMotor:
        return LoadedMotor(port, 0.0, driver)

    def reset(self, seed: int) -> None:
        wired = list(zip(self.motors, self.wiring().items()))
        kinds = {name: parts.MEDIUM if m.values["driver_name"] == MEDIUM else parts.LARGE for m, (name, _) in wired}
        self.rigid = RigidWorld(self._build_from(drawn_for(seed, self._settings))._replace(motors=kinds), seed, TICK_S)
        for motor, (name, sign) in wired:
            motor.attach(self.rigid.shafts[name], sign)
        self.stand_still()
        self.every_sensor.look_at(self.rigid.senses)

    def put_back(self) -> None:
        self.rigid.put_back()
        for motor in self.motors:
            motor.follow(self.moved_until)
            motor.speed = 0.0
        self.every_sensor.look_at(self.rigid.senses)

    def truth(self) -> tuple[float, ...]:
        return self.rigid.truth()

    def advance(self, ticks: int) -> None:
        now, battery_v = self.moved_until, self.battery_v()
        for _ in range(ticks):
            now += TICK_S
            for motor in self.motors:
                motor.drive(now, battery_v)
            self.rigid.advance(1)
            for motor in self.motors:
                motor.follow(now)


class RigidRoverBrick(RigidBoard, RoverBoard):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, rover_build)

    def wiring(self) -> dict[str, int]:
        return {name: 1 if mm > 0 else -1 for name, mm in zip(WHEELS, (self._left_mm, self._right_mm))}


class RigidMotorsBrick(RigidBoard, MotorsBoard):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, body_build)

    def wiring(self) -> dict[str, int]:
        return self._signs
