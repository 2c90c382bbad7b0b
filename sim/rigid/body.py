"""The `Motors` interface on rigid bodies. Joints need no homing here, and hold their places between steps."""

from __future__ import annotations

from typing import Any

from hw.motors import FREE, JOINT, SPEED, STOP_MARGIN_DEG, Motors, MotorsConfig, joint_speed
from hw.rover import Reading
from hw.support.config import fill
from hw.support.settings import Settings
from sim.rigid.body_build import body_build
from sim.rigid.device import RigidDevice
from sim.rigid.world import Build

_SLICE_S = 0.02


class RigidMotors(RigidDevice, Motors):
    def __init__(self, settings: Settings) -> None:
        config = fill(MotorsConfig, settings)
        self._motors, self._top_deg_s = config.described, config.joint_top_deg_s
        self._driven = [motor for motor in self._motors if motor.role != FREE]
        self._blocked = False
        super().__init__(settings)

    def build(self, settings: Settings) -> Build:
        return body_build(settings)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        for port, role, _ in self._motors:
            self.rigid.shafts[port].close_circuit(role != FREE)

    def move(self, *values: float) -> Reading:
        return self._move(values, (JOINT, SPEED))

    def move_on(self, *values: float) -> Reading:
        return self._move(values, (JOINT,))

    def _move(self, values: tuple[float, ...], stopping_roles: tuple[str, ...]) -> Reading:
        shafts, seconds = self.rigid.shafts, values[-1]
        self.spend(seconds)
        self._let_pass(self._thinking_s)
        slices = max(1, round(seconds / _SLICE_S))
        for _ in range(slices):
            if self._bumped:
                break
            for (port, role, _), value in zip(self._driven, values):
                shafts[port].run(joint_speed(value - self._angle(port), self._top_deg_s) if role == JOINT else value)
            self._let_pass(seconds / slices, until_bump=True)
        self._blocked = any(shaft.is_stalled for shaft in self._shafts)
        for port, role, _ in self._driven:
            if role in stopping_roles and not self._bumped:
                shafts[port].run(0.0)
        reading, self._blocked = self._measure(), False
        return reading

    def _angle(self, port: str) -> float:
        shaft = self.rigid.shafts[port]
        return shaft.degrees if shaft.stop_deg is None else shaft.degrees - shaft.stop_deg - STOP_MARGIN_DEG

    def _own_fields(self) -> dict[str, Any]:
        angles = {port.lower() + "_deg": float(round(self._angle(port))) for port, _, _ in self._motors}
        return {**angles, "blocked": self._blocked}
