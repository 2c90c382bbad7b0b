"""The model of each body."""

from __future__ import annotations

from brain.core.bodies import RoverBody
from brain.engine import crawler_model, environment_model, navigating_model, physics_model, rover_model, sensing_model
from brain.engine.model import Model
from brain.engine.physics import program_with_physics
from brain.engine.setup import Engine
from brain.tasks.environment import NoBody
from hw.senses import ODOMETRY, SensesConfig, extra_fields, senses_giving
from hw.support.config import fill


def model_of(engine: Engine) -> Model:
    """Refuses a body that has none."""
    if isinstance(engine.task.body, NoBody):
        return environment_model.model_for(engine.settings)
    senses = senses_giving(engine.task.body.fields)
    if engine.task.has_manoeuvres or ODOMETRY in senses:
        # A gyro steers manoeuvres whether the task reads it or not.
        return navigating_model.model_with(tuple(fill(SensesConfig, engine.settings).names))
    if isinstance(engine.task.body, RoverBody):
        return sensing_model.model_with(tuple(senses)) if extra_fields(senses) else rover_model.MODEL
    return physics_model.MODEL if program_with_physics(engine.settings) else crawler_model.model_for(engine.settings)
