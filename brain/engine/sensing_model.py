"""The simulated rover with further senses, as rules. It is apart so that tasks without them compile none of this."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from brain.core.settings import RunSettings
from brain.engine import rover_model, track_worlds
from brain.engine.model import Model, setter
from brain.engine.rover_model import Rig
from hw.senses import EXTRA_FIELDS, Reading, SensesConfig
from hw.support.config import fill
from sim import rover_world
from sim.floor import floor_of
from sim.rover_world import WorldConfig
from sim.rules import rule
from sim.senses import Senses, make_senses, measurer, zero_gyro
from sim.sensor_settings import FurtherSensorsConfig

_with_extras = setter(*EXTRA_FIELDS)


class SensedWorld(NamedTuple):
    rover: rover_world.World
    senses: Senses


def _world_maker(settings: RunSettings) -> Callable[[int], SensedWorld]:
    make_rover, floor = rover_model.MODEL.world_maker(settings), floor_of(fill(WorldConfig, settings).arena)
    senses_read, config = fill(SensesConfig, settings), fill(FurtherSensorsConfig, settings)

    def make_world(seed: int) -> SensedWorld:
        rover = make_rover(seed)
        return SensedWorld(rover, make_senses(senses_read, config, seed, rover, floor))

    return make_world


@rule
def _put_back(world: SensedWorld) -> None:
    rover_world.put_back(world.rover)
    zero_gyro(world.rover, world.senses)


@rule
def _pose(world: SensedWorld) -> tuple[float, ...]:
    return rover_world.pose_of(world.rover)


@functools.cache
def roller(senses: tuple[str, ...]) -> Callable[[SensedWorld, Rig, float, float, float, bool], Reading]:
    """Like `rover_model.roll`, with these senses."""
    measure = measurer(senses)

    @rule
    def roll(
        world: SensedWorld, rig: Rig, left_mm_s: float, right_mm_s: float, seconds: float, flowing: bool
    ) -> Reading:
        basic = rover_model.roll(world.rover, rig, left_mm_s, right_mm_s, seconds, flowing)
        measure(world.rover, world.senses, seconds)
        return _with_extras(basic, world.senses.values)

    return roll


@functools.cache
def model_with(senses: tuple[str, ...]) -> Model:
    measure, roll = measurer(senses), roller(senses)

    @rule
    def look(world: SensedWorld, rig: Rig) -> Reading:
        basic = rover_model.look(world.rover, rig)
        measure(world.rover, world.senses, 0.0)
        return _with_extras(basic, world.senses.values)

    @rule
    def move(world: SensedWorld, rig: Rig, action: int) -> Reading:
        return roll(world, rig, rig.left_mm_s[action], rig.right_mm_s[action], rig.step_s, rig.flowing)

    return rover_model.MODEL._replace(
        world_maker=_world_maker, look=look, move=move, put_back=_put_back, pose=_pose, varied=track_worlds.varied
    )
