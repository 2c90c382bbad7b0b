"""The simulated rover as rules. It gives a compiled run the readings that `sim.rover` gives a single one."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from brain.core.senses import measured_for
from brain.core.step import StepConfig
from brain.core.task import Task
from brain.engine import rover_worlds
from brain.engine.model import BLANK, Model, setter
from hw.senses import Reading
from hw.support.config import fill
from hw.support.settings import Settings
from sim import rover_world
from sim.arena import walls_of
from sim.rover_world import CLOCK_S, PRESSED, World, WorldConfig, sense_ir, sense_ultrasonic
from sim.rules import Floats, rule

_measured = setter("bumped", "left_mm", "right_mm", "touching", "ir_percent", "ultrasonic_cm", "time_s")


class Rig(NamedTuple):
    """How a task drives and senses. Each sensor has its own random stream, so leaving one out changes nothing."""

    left_mm_s: Floats  # by move
    right_mm_s: Floats
    step_s: float
    flowing: bool
    reads_ir: bool
    reads_ultrasonic: bool


def _make_rig(task: Task, config: StepConfig, settings: Settings, logging: bool) -> Rig:
    (left, right, *_), measured = zip(*task.moves), measured_for(task.body.fields, config.sensor)
    ir, ultrasonic = logging or "ir_percent" in measured, logging or "ultrasonic_cm" in measured
    return Rig(list(left), list(right), config.step_s, config.flow, ir, ultrasonic)


def _world_maker(settings: Settings) -> Callable[[int], World]:
    config = fill(WorldConfig, settings)
    walls = walls_of(config.arena)
    return lambda seed: rover_world.new_world(config, seed, walls)


@rule
def _sense(world: World, rig: Rig, since_s: float, bumped: bool, left_mm: float, right_mm: float) -> Reading:
    ir = sense_ir(world) if rig.reads_ir else 0
    echo = sense_ultrasonic(world, since_s) if rig.reads_ultrasonic else 0.0
    return _measured(BLANK, (bumped, left_mm, right_mm, world.body[PRESSED], ir, echo, world.body[CLOCK_S]))


@rule
def look(world: World, rig: Rig) -> Reading:
    return _sense(world, rig, 0.0, False, 0.0, 0.0)


@rule
def roll(world: World, rig: Rig, left_mm_s: float, right_mm_s: float, seconds: float, flowing: bool) -> Reading:
    bumped, left_mm, right_mm = rover_world.run_step(world, left_mm_s, right_mm_s, seconds, flowing)
    return _sense(world, rig, seconds, bumped, left_mm, right_mm)


@rule
def move(world: World, rig: Rig, action: int) -> Reading:
    return roll(world, rig, rig.left_mm_s[action], rig.right_mm_s[action], rig.step_s, rig.flowing)


MODEL = Model(
    make_rig=_make_rig,
    world_maker=_world_maker,
    look=look,
    move=move,
    put_back=rover_world.put_back,
    pose=rover_world.pose_of,
    varied=rover_worlds.varied,
    standard_worlds=rover_worlds.standard_worlds,
)
