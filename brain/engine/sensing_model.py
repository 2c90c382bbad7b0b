"""The simulated rover with further senses, as rules. It is apart so that tasks without them compile none of this."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from brain.core.bodies import FIRST_EXTRA, NO_ANGLES, Sensed
from brain.core.task import Task
from brain.engine import rover_model
from brain.engine.model import Model
from hw.rover import IR_CM_PER_PERCENT
from hw.senses import EXTRA_FIELDS
from hw.support.settings import Settings
from sim import rover_world
from sim.floor import floor_of
from sim.rules import rule
from sim.senses import (
    AMBIENT,
    AMBIENT2,
    COLOUR,
    COLOUR2,
    GYRO,
    GYRO_RATE,
    IR2,
    LIGHT,
    LIGHT2,
    TOUCHING2,
    ULTRASONIC2,
    Senses,
    make_senses,
    measurer,
    zero_gyro,
)


class SensedWorld(NamedTuple):
    rover: rover_world.World
    senses: Senses


class SensingRig(NamedTuple):
    rover: rover_model.Rig
    colour_labels: Any


def _make_rig(task: Task, settings: Settings, logging: bool) -> SensingRig:
    return SensingRig(rover_model.MODEL.make_rig(task, settings, logging), list(task.colour_labels))


def _world_maker(settings: Settings) -> Callable[[int], SensedWorld]:
    make_rover, floor = rover_model.MODEL.world_maker(settings), floor_of(settings["arena"])

    def make_world(seed: int) -> SensedWorld:
        rover = make_rover(seed)
        return SensedWorld(rover, make_senses(settings, seed, rover, floor))

    return make_world


@rule
def _with_extras(world: SensedWorld, rig: SensingRig, basic: Sensed) -> Sensed:
    values = world.senses.values
    lights = int(values[LIGHT]), int(values[LIGHT2]), int(values[AMBIENT]), int(values[AMBIENT2])
    colours = rig.colour_labels[int(values[COLOUR])], rig.colour_labels[int(values[COLOUR2])]
    distance_cm = values[ULTRASONIC2] if rig.rover.goes_by_ultrasonic else values[IR2] * IR_CM_PER_PERCENT
    others = int(values[GYRO]), int(values[GYRO_RATE]), int(values[IR2]), values[ULTRASONIC2], values[TOUCHING2] > 0.0
    return basic[:FIRST_EXTRA] + lights + colours + others + NO_ANGLES + (distance_cm,)


@rule
def _put_back(world: SensedWorld) -> None:
    rover_world.put_back(world.rover)
    zero_gyro(world.rover, world.senses)


@rule
def _place(world: SensedWorld) -> tuple[float, float]:
    return rover_model.place(world.rover)


@rule
def _logged(world: SensedWorld, sensed: Sensed) -> tuple[float, ...]:
    values = world.senses.values
    lights = values[LIGHT], values[LIGHT2], values[AMBIENT], values[AMBIENT2], values[COLOUR], values[COLOUR2]
    others = values[GYRO], values[GYRO_RATE], values[IR2], values[ULTRASONIC2], values[TOUCHING2]
    return rover_model.logged(world.rover, sensed) + lights + others


def model_for(settings: Settings) -> Model:
    return _model_with(tuple(settings["senses"]))


@functools.cache
def _model_with(senses: tuple[str, ...]) -> Model:
    measure = measurer(senses)

    @rule
    def look(world: SensedWorld, rig: SensingRig) -> Sensed:
        basic = rover_model.look(world.rover, rig.rover)
        measure(world.rover, world.senses, 0.0)
        return _with_extras(world, rig, basic)

    @rule
    def move(world: SensedWorld, rig: SensingRig, action: int) -> Sensed:
        basic = rover_model.move(world.rover, rig.rover, action)
        measure(world.rover, world.senses, rig.rover.step_s)
        return _with_extras(world, rig, basic)

    return Model(
        make_rig=_make_rig,
        world_maker=_world_maker,
        look=look,
        move=move,
        put_back=_put_back,
        place=_place,
        logged=_logged,
        columns=(*rover_model.MODEL.columns, *EXTRA_FIELDS),
        decimals=(*rover_model.MODEL.decimals, *[int(field == "ultrasonic2_cm") for field in EXTRA_FIELDS]),
    )
