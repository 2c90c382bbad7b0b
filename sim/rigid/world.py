"""A body in its room. A body is a MuJoCo model whose joints and sites are named after LEGO's parts."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np

from hw.support.errors import UserError
from sim import rules
from sim.arena import layout_of, sides_of
from sim.floor import tape_loops
from sim.geometry import on_free_floor
from sim.rigid import SensorModelConfig, WeightConfig, room
from sim.rigid.parts import MotorKind, Shaft, fit_bumper, fit_motor
from sim.rigid.senses import BUMPER_JOINTS, Senses
from sim.rng import generator, uniform

TICK_S = 0.005
_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
_TOPPLED_COS = 0.5  # of its tilt
_DROPPED_M = -0.05
_START_CLEARANCE_M = 0.03
_START_TRIES = 300
_NOT_FINITE = mujoco.mjtWarning.mjWARN_BADQACC
mujoco.set_mju_user_warning(lambda text: None)  # or it would write a log into the user's folder


class Build(NamedTuple):
    mjcf: str
    motors: Mapping[str, MotorKind]  # by their names in it
    weight: WeightConfig
    sensors: SensorModelConfig
    bumper_force_n: float = 0.75
    stops_deg: Mapping[str, tuple[float, float]] = {}  # of its joints, unless the model gives them a range
    arena: str | dict[str, Any] | None = None  # without one, it stands on an endless floor as its model says
    start: Sequence[float] = ()  # in the arena, as `start_of` gives it
    reach_mm: float = 0.0  # of its farthest part, from its middle


class Tallies(rules.Variables):
    falls = 0
    cans_out = 0
    climbed_m = 0.0
    is_down = False  # these two since it was put at its start
    highest_m = 0.0


class RigidWorld:
    def __init__(self, build: Build, seed: int, tick_s: float = TICK_S) -> None:
        self._build, self._layout = build, layout_of(build.arena) if build.arena else None
        try:
            spec = _with_parts(build, tick_s)
            robot, cans = spec.worldbody.first_body(), room.furnish(spec, self._layout, build.weight.plastic_friction)
            model = self.model = spec.compile()
        except ValueError as error:
            raise UserError(f"MuJoCo cannot use the model: {' '.join(str(error).split()):.300}") from None
        data = self.data = mujoco.MjData(model)
        self._robot, self._cans = data.body(robot.id), [data.body(can.id) for can in cans]
        self._rings = [sides_of([way]) for loop in tape_loops(build.arena or "empty") for way in (loop, loop[::-1])]
        self.shafts = {
            name: Shaft(model, data, name, kind, name in build.stops_deg) for name, kind in build.motors.items()
        }
        self.senses = Senses(model, data, build.sensors, build.arena, seed, build.weight.varied_robot)
        self._tallies, self._out, self._start_rng = Tallies(), [False] * len(cans), generator(seed, "start")
        mujoco.mj_forward(model, data)
        self._require_room_for_cans()
        self._upright, self._start_m = self._robot.xmat[6:].copy(), self._robot.xpos[2]
        self._facing = self._robot.xmat[:3].copy()
        self.put_back()

    def advance(self, ticks: int) -> None:
        mujoco.mj_step(self.model, self.data, ticks)
        if self.senses.has_gyro:
            self.senses.follow_turn(ticks * self.model.opt.timestep)

    def put_back(self) -> None:
        """Everything is at rest where it began, but for a robot with a random start, and wheels that have turned."""
        wheels = {shaft: shaft.joint_rad[0] for shaft in self.shafts.values() if shaft.stop_deg is None}
        mujoco.mj_resetData(self.model, self.data)
        for shaft in self.shafts.values():
            shaft.brake()
            shaft.joint_rad[0] = wheels.get(shaft, shaft.joint_rad[0])
        if self._layout:
            self._place_robot(self._layout)
        mujoco.mj_forward(self.model, self.data)
        self._tallies.is_down, self._tallies.highest_m = False, 0.0
        self._out[:] = map(self._is_out, self._cans)
        self.senses.zero_gyro()

    def truth(self) -> tuple[float, ...]:
        """The pose, the TALLIES and the cans' places. Call it after each motion, since it keeps the tallies."""
        if self.data.warning[_NOT_FINITE].number:
            raise UserError("The physics flew apart. Look for parts that overlap, or that weigh next to nothing.")
        tallies, (x, y, z), axes = self._tallies, self._robot.xpos.tolist(), self._robot.xmat
        if not tallies.is_down and (z - self._start_m < _DROPPED_M or axes[6:] @ self._upright < _TOPPLED_COS):
            tallies.falls, tallies.is_down = tallies.falls + 1, True
        if not tallies.is_down and z - self._start_m > tallies.highest_m:
            tallies.climbed_m += z - self._start_m - tallies.highest_m
            tallies.highest_m = z - self._start_m
        places = []
        for number, can in enumerate(self._cans):
            places += (1000 * can.xpos[:2]).tolist()
            if not self._out[number] and self._is_out(can):
                tallies.cans_out, self._out[number] = tallies.cans_out + 1, True
        heading = math.atan2(axes[3:6] @ self._facing, axes[:3] @ self._facing) % math.tau
        return 1000 * x, 1000 * y, heading, tallies.falls, tallies.cans_out, int(100 * tallies.climbed_m), *places

    def snapshot(self) -> dict[str, Any]:
        state = np.empty(mujoco.mj_stateSize(self.model, _STATE))
        mujoco.mj_getState(self.model, self.data, state, _STATE)
        regulated = [name for name, shaft in self.shafts.items() if shaft.is_regulated]
        return {"physics": state.tolist(), "regulated": regulated, **rules.snapshot(self._changing())}

    def restore(self, snapshot: dict[str, Any]) -> None:
        mujoco.mj_setState(self.model, self.data, np.array(snapshot["physics"]), _STATE)
        mujoco.mj_kinematics(self.model, self.data)
        for name, shaft in self.shafts.items():
            shaft.connect_loop(name in snapshot["regulated"])
        rules.restore(self._changing(), snapshot)

    def _changing(self) -> dict[str, Any]:
        return {"tallies": self._tallies, "out": self._out, "start_rng": self._start_rng, **self.senses.changing}

    def _is_out(self, can: Any) -> bool:
        x, y, z = can.xpos.tolist()
        in_ring = not self._rings or any(on_free_floor(ring, 1000 * x, 1000 * y) for ring in self._rings)
        return z < _DROPPED_M or not in_ring

    def _place_robot(self, layout: dict[str, Any]) -> None:
        if self._build.start:
            x_mm, y_mm, heading = self._build.start
            if not self._fits(x_mm / 1000, y_mm / 1000, heading):
                raise UserError("The arena's start is inside or too near a wall or obstacle. Give it another start.")
            return
        margin = self._build.reach_mm / 1000 if layout["edge"] else 0.0
        for _ in range(_START_TRIES):
            x, y = (
                margin + (layout[side] / 100 - 2 * margin) * uniform(self._start_rng)
                for side in ("width_cm", "height_cm")
            )
            heading, near = math.tau * uniform(self._start_rng), (-_START_CLEARANCE_M, _START_CLEARANCE_M)
            if all(self._fits(x + dx, y + dy, heading) for dx in near for dy in near) and self._fits(x, y, heading):
                return
        raise UserError("The arena has no free spot large enough for the robot. Remove an obstacle, or give a start.")

    def _fits(self, x: float, y: float, heading: float) -> bool:
        """Puts the robot there, and says whether it is clear of everything."""
        self.data.qpos[:2], self.data.qpos[3:7] = (x, y), room.turned(heading)
        return not self._overlaps(self._robot.id)

    def _require_room_for_cans(self) -> None:
        if not self._layout:
            return
        self.data.qpos[2] += 1.0  # the robot is lifted out of the way
        for can, place in zip(self._cans, self._layout["cans"]):
            if self._overlaps(can.id):
                raise UserError(f"The can at {place} is inside a wall, an obstacle or another can. Move it.")
        self.data.qpos[2] -= 1.0
        mujoco.mj_kinematics(self.model, self.data)

    def _overlaps(self, body: int) -> bool:
        mujoco.mj_fwdPosition(self.model, self.data)
        contacts = self.data.contact
        return body in self.model.body_rootid[self.model.geom_bodyid[contacts.geom[contacts.dist < -0.001]]]


def _with_parts(build: Build, tick_s: float) -> mujoco.MjSpec:
    spec = mujoco.MjSpec.from_string(build.mjcf)
    spec.option.timestep, spec.option.integrator = tick_s, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for name, kind in build.motors.items():
        fit_motor(spec, name, kind, build.weight.motor_inertia, build.stops_deg.get(name))
    for joint in filter(None, map(spec.joint, BUMPER_JOINTS)):
        fit_bumper(joint, build.bumper_force_n)
    return spec
