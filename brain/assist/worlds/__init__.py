"""The worlds that an assistant can help in. Each is a batch of copies that step together."""

from __future__ import annotations

from brain.assist.worlds.base import WorldBatch


def world_class(name: str, training: bool = False) -> type[WorldBatch]:
    """The class for play and scoring, or the one for training. Each is imported late: some need numba or Box2D."""
    match name:
        case "lander" if training:
            from brain.assist.worlds.lander_model import ModelLander

            return ModelLander
        case "lander":
            from brain.assist.worlds.lander_box2d import Box2DLander

            return Box2DLander
        case "reach" | "reach2":
            from brain.assist.worlds.reach import Reach, TrainingReach, TwoGoals

            return TrainingReach if training else {"reach": Reach, "reach2": TwoGoals}[name]
        case "rover":
            from brain.assist.worlds.rover import Rover, TrainingRover

            return TrainingRover if training else Rover
    raise KeyError(name)
