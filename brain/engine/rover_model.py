"""The simulated rover as rules. It gives a compiled run the readings that `sim.rover` gives a single one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from brain.core.bodies import FIRST_EXTRA, NO_EXTRAS, ROVER, Sensed, range_sensors
from brain.core.task import Task
from brain.engine.model import Model
from hw.rover import IR_CM_PER_PERCENT
from hw.support.settings import Settings
from sim import rover_world
from sim.arena import walls_of
from sim.rover import BATTERY_V
from sim.rover_world import CLOCK_S, HEADING, PRESSED, World, X, Y, sense_ir, sense_ultrasonic
from sim.rules import Floats, rule


class Rig(NamedTuple):
    """How a task drives and senses. Each sensor has its own random stream, so leaving one out changes nothing."""

    left_mm_s: Floats  # by move
    right_mm_s: Floats
    step_s: float
    flowing: bool
    reads_ir: bool
    reads_ultrasonic: bool
    goes_by_ultrasonic: bool


def _make_rig(task: Task, settings: Settings, logging: bool) -> Rig:
    left, right = zip(*task.moves)
    ir, ultrasonic = (True, True) if logging else range_sensors(task.senses, settings)
    by_ultrasonic = settings["sensor"] == "ultrasonic"
    return Rig(list(left), list(right), settings["step_s"], settings["flow"], ir, ultrasonic, by_ultrasonic)


def _world_maker(settings: Settings) -> Callable[[int], World]:
    walls = walls_of(settings["arena"])
    return lambda seed: rover_world.make_world(settings, seed, walls)


@rule
def _sense(world: World, rig: Rig, since_s: float, bumped: bool, left_mm: float, right_mm: float) -> Sensed:
    ir = sense_ir(world) if rig.reads_ir else 0
    echo = sense_ultrasonic(world, since_s) if rig.reads_ultrasonic else 0.0
    distance_cm = echo if rig.goes_by_ultrasonic else ir * IR_CM_PER_PERCENT
    touching = world.body[PRESSED] > 0.0
    return (bumped, touching, ir, echo, distance_cm, left_mm, right_mm, BATTERY_V, world.body[CLOCK_S]) + NO_EXTRAS


@rule
def look(world: World, rig: Rig) -> Sensed:
    return _sense(world, rig, 0.0, False, 0.0, 0.0)


@rule
def move(world: World, rig: Rig, action: int) -> Sensed:
    left_mm_s, right_mm_s = rig.left_mm_s[action], rig.right_mm_s[action]
    bumped, left_mm, right_mm = rover_world.run_step(world, left_mm_s, right_mm_s, rig.step_s, rig.flowing)
    return _sense(world, rig, rig.step_s, bumped, left_mm, right_mm)


@rule
def place(world: World) -> tuple[float, float]:
    return world.body[X], world.body[Y]


@rule
def logged(world: World, sensed: Sensed) -> tuple[float, ...]:
    bumped, touching, ir, echo, _, left_mm, right_mm, battery_v, time_s = sensed[:FIRST_EXTRA]
    body = world.body
    pose = body[X], body[Y], math.degrees(body[HEADING] % (2.0 * math.pi))
    return (1.0 * bumped, 1.0 * touching, float(ir), echo, left_mm, right_mm, battery_v) + pose + (time_s,)


MODEL = Model(
    make_rig=_make_rig,
    world_maker=_world_maker,
    look=look,
    move=move,
    put_back=rover_world.put_back,
    place=place,
    logged=logged,
    columns=ROVER.columns,
    decimals=(0, 0, 0, 1, 1, 1, 2, 1, 1, 1, 3),
)


def model_for(settings: Settings) -> Model:
    return MODEL
