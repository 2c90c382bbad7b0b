"""The model of each body."""

from __future__ import annotations

from brain.core.bodies import RoverBody
from brain.engine import (
    crawler_model,
    device_model,
    environment_model,
    navigating_model,
    rover_model,
    sensing_model,
)
from brain.engine.model import Model
from brain.engine.physics import program_with_physics
from brain.engine.setup import Engine
from brain.tasks.environment import NoBody
from hw.senses import ODOMETRY, SensesConfig, extra_fields, senses_giving
from hw.support.config import fill
from sim.rigid import is_rigid


def model_of(engine: Engine) -> Model:
    """Refuses a body that has none."""
    if isinstance(engine.task.body, NoBody):
        return environment_model.model_for(engine.settings)
    if is_rigid(engine.settings):
        return device_model.RIGID
    if engine.settings.run.body == "arm":
        return device_model.ARM
    senses = senses_giving(engine.task.body.fields)
    if engine.task.has_manoeuvres or ODOMETRY in senses:
        # A gyro steers manoeuvres whether the task reads it or not.
        return navigating_model.model_with(tuple(fill(SensesConfig, engine.settings).names))
    if isinstance(engine.task.body, RoverBody):
        return sensing_model.model_with(tuple(senses)) if extra_fields(senses) else rover_model.MODEL
    return device_model.OWN if program_with_physics(engine.settings) else crawler_model.model_for(engine.settings)
