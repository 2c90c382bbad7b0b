"""LEGO's motors and touch sensor, fitted to the joints of a MuJoCo model."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import mujoco

from hw.support.errors import UserError
from sim.rigid.room import STIFF
from sim.rover import BATTERY_V


class MotorKind(NamedTuple):
    nm_per_amp: float
    volts_per_rad_s: float
    ohms: float
    friction_nm: float
    inertia_kg_m2: float
    kg: float


# From the figures that Pybricks and philohome.com give for 9 V.
LARGE = MotorKind(0.275, 0.473, 5.5, 0.0165, 0.0019, 0.076)
MEDIUM = MotorKind(0.229, 0.30, 10.3, 0.018, 0.00057, 0.036)
# The kernel's speed loop, with full duty as 1.
_DUTY_PER_RAD_S, _DUTY_PER_RAD = 0.001 * 180 / math.pi, 0.03 * 180 / math.pi
_BUMPER_TRIP_M, _BUMPER_TRAVEL_M = 0.002, 0.004
_BUMPER_DAMPING_S = 0.01
_HIGH_DUTY, _STALLED_DEG_S, _JAMMED_NM = 0.85, 5.0, 1e4


def fit_motor(
    spec: mujoco.MjSpec, name: str, kind: MotorKind, inertia: float, stops_deg: tuple[float, float] | None
) -> None:
    """In place of the actuator of that name, or else at the joint of that name.

    The speed loop is an actuator, so that MuJoCo runs it. Its activation is the angle that the loop aims at.
    """
    drawn = spec.actuator(name)
    joint, gear = spec.joint(drawn.target if drawn else name), drawn.gear[0] if drawn else 1.0
    if not joint or joint.type != mujoco.mjtJoint.mjJNT_HINGE or not gear:
        raise UserError(
            f'The model has no motor {name}. Give a hinge joint, or the motor that turns it, name="{name}".'
        )
    if drawn:
        spec.delete(drawn)
    joint.armature += gear * gear * inertia * kind.inertia_kg_m2
    joint.frictionloss += abs(gear) * kind.friction_nm
    joint.solimp_friction[:2] = 0.995, 0.995  # or a load that it should hold would creep
    if stops_deg and not joint.range.any():
        joint.range = sorted((stop if spec.compiler.degree else math.radians(stop)) / gear for stop in stops_deg)
    if joint.range.any():
        joint.limited, joint.solref_limit, joint.solimp_limit = True, STIFF["solref"], STIFF["solimp"]
    full_nm = BATTERY_V * kind.nm_per_amp / kind.ohms
    loop = spec.add_actuator(
        name=name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT, gear=[gear, 0, 0, 0, 0, 0]
    )
    loop.gaintype = mujoco.mjtGain.mjGAIN_FIXED
    loop.dyntype, loop.biastype = mujoco.mjtDyn.mjDYN_INTEGRATOR, mujoco.mjtBias.mjBIAS_AFFINE
    loop.gainprm[0] = full_nm * _DUTY_PER_RAD
    loop.biasprm[:3] = 0.0, -full_nm * _DUTY_PER_RAD, -full_nm * _DUTY_PER_RAD_S
    loop.forcelimited, loop.forcerange, loop.ctrllimited = True, [-full_nm, full_nm], False


def fit_bumper(joint: Any, force_n: float) -> None:
    if joint.type != mujoco.mjtJoint.mjJNT_SLIDE:
        raise UserError(f'The model\'s joint {joint.name} must have type="slide", and an axis the way it is pressed.')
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

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, name: str, kind: MotorKind, is_joint: bool) -> None:
        self._kind, loop = kind, model.actuator(name)
        self._gear, joint, moving = float(loop.gear[0]), model.joint(loop.trnid[0]), data.joint(loop.trnid[0])
        self.stop_deg = math.degrees(min(self._gear * joint.range)) if is_joint else None  # the one that it homes at
        self.joint_rad, self._joint_rad_s = _view(moving.qpos), _view(moving.qvel)
        self._pushed_nm, self._damping = _view(moving.qfrc_applied), _view(joint.damping)
        self._wanted_rad_s, self._aim = _view(data.actuator(name).ctrl), _view(data.act[loop.actadr[0] :])
        self._limits_nm, self._friction_nm = _view(loop.forcerange), _view(joint.frictionloss)
        self._full_nm: float = self._limits_nm[1]
        self._own_damping, self._own_friction_nm = self._damping[0], self._friction_nm[0]
        self._own_voltage_damping = self._gear**2 * kind.nm_per_amp * kind.volts_per_rad_s / kind.ohms
        self.close_circuit(True)
        self.brake()

    @property
    def degrees(self) -> float:
        return math.degrees(self._gear * self.joint_rad[0])

    @property
    def deg_s(self) -> float:
        return math.degrees(self._gear * self._joint_rad_s[0])

    @property
    def is_stalled(self) -> bool:
        return self._wanted_rad_s[0] != 0.0 and abs(self._duty()) > _HIGH_DUTY and abs(self.deg_s) < _STALLED_DEG_S

    @property
    def is_regulated(self) -> bool:
        return self._limits_nm[1] > 0.0

    def run(self, deg_s: float) -> None:
        """At this speed, as far as the battery and the load allow."""
        if not self.is_regulated:
            self._aim[0] = self._gear * self.joint_rad[0]
            self.connect_loop(True)
        self._aim[0] += (math.radians(deg_s) - self._wanted_rad_s[0]) * _DUTY_PER_RAD_S / _DUTY_PER_RAD
        self._wanted_rad_s[0] = math.radians(deg_s)

    def unwind(self) -> None:
        """The loop stops summing its error at full duty."""
        duty = self._duty()
        if not -1.0 < duty < 1.0:
            self._aim[0] -= (duty - math.copysign(1.0, duty)) / _DUTY_PER_RAD

    def brake(self) -> None:
        self._wanted_rad_s[0] = 0.0
        self.connect_loop(False)

    def connect_loop(self, connected: bool) -> None:
        self._limits_nm[0], self._limits_nm[1] = -self._full_nm * connected, self._full_nm * connected

    def close_circuit(self, closed: bool) -> None:
        """A motor in a closed circuit is held back by its own voltage. In an open one it coasts."""
        self._damping[0] = self._own_damping + closed * self._own_voltage_damping

    def apply(self, volts: float) -> None:
        """For a speed loop outside MuJoCo."""
        self._pushed_nm[0] = self._gear * volts * self._kind.nm_per_amp / self._kind.ohms

    def amps_at(self, volts: float) -> float:
        return abs(volts - self._kind.volts_per_rad_s * self._gear * self._joint_rad_s[0]) / self._kind.ohms

    def jam(self, jammed: bool) -> None:
        self._friction_nm[0] = _JAMMED_NM if jammed else self._own_friction_nm

    def _duty(self) -> float:
        behind_rad = self._aim[0] - self._gear * self.joint_rad[0]
        return _DUTY_PER_RAD * behind_rad - _DUTY_PER_RAD_S * self._gear * self._joint_rad_s[0]


def _view(numbers: Any) -> Any:
    return memoryview(numbers)
