"""A task file's own physics, for sweeps and pretraining. They interpret it."""

from __future__ import annotations

import functools

from brain.core.settings import RunSettings
from brain.engine.model import Model, simulated
from brain.engine.physics import OwnPhysics, program_with_physics


def _make_world(settings: RunSettings, seed: int) -> OwnPhysics:
    program = program_with_physics(settings)
    assert program
    return OwnPhysics(simulated(settings, seed), program)


MODEL = Model(
    make_rig=lambda task, config, settings, logging: [(*values, config.step_s) for values in task.moves],
    world_maker=lambda settings: functools.partial(_make_world, settings),
    look=lambda world, rig: world.read(),
    move=lambda world, rig, move: world.move(*rig[move]),
    put_back=lambda world: world.put_back(),
    pose=lambda world: world.truth(),
    slow_because="the task brings its own physics",
)
