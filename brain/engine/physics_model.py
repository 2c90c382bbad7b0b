"""A task file's own physics, for sweeps and pretraining. They interpret it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from brain.core.bodies import Sensed
from brain.core.task import Task
from brain.engine.lookup import engine_for
from brain.engine.model import Model
from brain.files.physics import OwnPhysics, program_with_physics
from hw.rover import Reading
from hw.support.settings import Settings


class PhysicsRig(NamedTuple):
    task: Task
    step_s: float
    sensed: Callable[[Reading], Sensed]


def _make_rig(task: Task, settings: Settings, logging: bool) -> PhysicsRig:
    return PhysicsRig(task, settings["step_s"], task.body.senser(task.senses, settings))


def _make_world(settings: Settings, seed: int) -> OwnPhysics:
    settings = {**settings, "seed": seed, "real_time": False}
    program = program_with_physics(settings)
    assert program
    return OwnPhysics(settings, program)


def model_for(settings: Settings) -> Model:
    body = engine_for(settings).task.body

    def logged(world: OwnPhysics, sensed: Sensed) -> tuple[Any, ...]:
        return tuple(body.cells(world.read(), world.truth()))

    def decimals(column: str) -> int:
        usual = int(column.endswith(("_cm", "_mm")) or column[1:] == "_deg")
        return {"battery_v": 2, "time_s": 3}.get(column, usual)

    return Model(
        make_rig=_make_rig,
        world_maker=lambda settings: functools.partial(_make_world, settings),
        look=lambda world, rig: rig.sensed(world.read()),
        move=lambda world, rig, move: rig.sensed(world.move(*rig.task.moves[move], rig.step_s)),
        put_back=lambda world: world.put_back(),
        place=lambda world: world.truth()[:2],
        logged=logged,
        columns=body.columns,
        decimals=list(map(decimals, body.columns)),
    )
