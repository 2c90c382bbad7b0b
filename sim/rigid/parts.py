"""LEGO's motors and touch sensor, fitted to the joints of a MuJoCo model."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import mujoco

from sim.rigid.room import STIFF
from sim.rover import BATTERY_V


class MotorKind(NamedTuple):
    nm_per_amp: float
    volts_per_rad_s: float
    ohms: float
    friction_nm: float
    inertia_kg_m2: float


# From the figures that Pybricks and philohome.com give for 9 V.
LARGE = MotorKind(0.275, 0.473, 5.5, 0.0165, 0.0019)
MEDIUM = MotorKind(0.229, 0.30, 10.3, 0.018, 0.00057)
# The kernel's speed loop, with full duty as 1.
_DUTY_PER_RAD_S, _DUTY_PER_RAD = 0.001 * 180 / math.pi, 0.03 * 180 / math.pi
_BUMPER_TRIP_M, _BUMPER_TRAVEL_M = 0.002, 0.004
_BUMPER_DAMPING_S = 0.01


def fit_motor(spec: mujoco.MjSpec, joint: Any, kind: MotorKind, inertia: float) -> None:
    """The speed loop is an actuator, so that MuJoCo runs it. Its activation is the angle that the loop aims at."""
    joint.armature += inertia * kind.inertia_kg_m2
    joint.frictionloss += kind.friction_nm
    full_nm = BATTERY_V * kind.nm_per_amp / kind.ohms
    loop = spec.add_actuator(name="motor " + joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    loop.dyntype, loop.biastype = mujoco.mjtDyn.mjDYN_INTEGRATOR, mujoco.mjtBias.mjBIAS_AFFINE
    loop.gainprm[0] = full_nm * _DUTY_PER_RAD
    loop.biasprm[:3] = 0.0, -full_nm * _DUTY_PER_RAD, -full_nm * _DUTY_PER_RAD_S
    loop.forcelimited, loop.forcerange, loop.ctrllimited = True, [-full_nm, full_nm], False


def fit_bumper(joint: Any, force_n: float) -> None:
    joint.stiffness[0] = force_n / _BUMPER_TRIP_M
    joint.damping[0] = _BUMPER_DAMPING_S * joint.stiffness[0]
    joint.limited, joint.range = True, [0.0, _BUMPER_TRAVEL_M]
    joint.solref_limit, joint.solimp_limit = STIFF["solref"], STIFF["solimp"]


class Bumper:
    def __init__(self, data: mujoco.MjData, name: str) -> None:
        self._depth = _view(data.joint(name).qpos)

    def pressed(self) -> bool:
        return self._depth[0] > _BUMPER_TRIP_M


class Shaft:
    """A motor's shaft. It is braked until told otherwise.

    It goes through memory views, since those are several times quicker than numpy for one number.
    """

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, name: str, kind: MotorKind) -> None:
        self.kind, loop = kind, model.actuator("motor " + name)
        self._rad, self._rad_s = _view(data.joint(name).qpos), _view(data.joint(name).qvel)
        self._pushed_nm, self._damping = _view(data.joint(name).qfrc_applied), _view(model.joint(name).damping)
        self._wanted_rad_s, self._aim = _view(data.actuator(loop.id).ctrl), _view(data.act[loop.actadr[0] :])
        self._limits_nm = _view(loop.forcerange)
        self._full_nm, self._own_damping = self._limits_nm[1], self._damping[0]
        self.close_circuit(True)
        self.brake()

    @property
    def degrees(self) -> float:
        return math.degrees(self._rad[0])

    @property
    def deg_s(self) -> float:
        return math.degrees(self._rad_s[0])

    @property
    def is_regulated(self) -> bool:
        return self._limits_nm[1] > 0.0

    def run(self, deg_s: float) -> None:
        """At this speed, as far as the battery and the load allow."""
        if not self.is_regulated:
            self._aim[0] = self._rad[0]
            self.connect_loop(True)
        self._aim[0] += (math.radians(deg_s) - self._wanted_rad_s[0]) * _DUTY_PER_RAD_S / _DUTY_PER_RAD
        self._wanted_rad_s[0] = math.radians(deg_s)

    def unwind(self) -> bool:
        """The loop stops summing its error at full duty. Says whether it is there."""
        duty = _DUTY_PER_RAD * (self._aim[0] - self._rad[0]) - _DUTY_PER_RAD_S * self._rad_s[0]
        if -1.0 < duty < 1.0:
            return False
        self._aim[0] -= (duty - math.copysign(1.0, duty)) / _DUTY_PER_RAD
        return self.is_regulated

    def brake(self) -> None:
        self._wanted_rad_s[0] = 0.0
        self.connect_loop(False)

    def connect_loop(self, connected: bool) -> None:
        self._limits_nm[0], self._limits_nm[1] = -self._full_nm * connected, self._full_nm * connected

    def close_circuit(self, closed: bool) -> None:
        """A motor in a closed circuit is held back by its own voltage. In an open one it coasts."""
        kind = self.kind
        self._damping[0] = self._own_damping + closed * kind.nm_per_amp * kind.volts_per_rad_s / kind.ohms

    def apply(self, volts: float) -> None:
        """For a speed loop outside MuJoCo."""
        self._pushed_nm[0] = volts * self.kind.nm_per_amp / self.kind.ohms


def _view(numbers: Any) -> Any:
    return memoryview(numbers)
