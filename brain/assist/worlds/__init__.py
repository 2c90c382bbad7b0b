"""The worlds that an assistant can help in. Each is a batch of copies that step together."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from numpy.random import Generator, default_rng

from brain.assist.settings import AssistConfig
from brain.assist.worlds.base import WorldBatch
from hw.support.config import fill
from hw.support.settings import Settings

WorldMaker: TypeAlias = Callable[[int, Generator], WorldBatch]  # given how many copies


def world_maker(settings: Settings, training: bool = False) -> WorldMaker:
    return partial(world_class(fill(AssistConfig, settings).world, training), settings)


def sample_world(settings: Settings) -> WorldBatch:
    """One copy of the world of training, to ask for its names and its length."""
    return world_maker(settings, training=True)(1, default_rng(0))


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
        case "green-red":
            from brain.assist.worlds.reach import GreenAndRed

            return GreenAndRed
    from brain.assist.worlds.environment import Environment

    return Environment
