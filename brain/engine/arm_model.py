"""The simulated arm at its bench, for sweeps and pretraining. They interpret it."""

from __future__ import annotations

import functools

from brain.core.settings import RunSettings
from brain.engine.model import Model, simulated
from hw.arm import StepperConfig
from hw.support.config import fill
from robot.stepper import Stepper
from sim.arm import SimArm


def _make_world(settings: RunSettings, seed: int) -> Stepper:
    return Stepper(SimArm(simulated(settings, seed)), fill(StepperConfig, settings))


MODEL = Model(
    make_rig=lambda task, config, settings, logging: [(*values, config.step_s) for values in task.moves],
    world_maker=lambda settings: functools.partial(_make_world, settings),
    look=lambda arm, rig: arm.read(),
    move=lambda arm, rig, move: arm.step(*rig[move]),
    put_back=lambda arm: arm.put_back(),
    pose=lambda arm: arm.truth(),
    slow_because="the arm's steps are made in Python",
)
