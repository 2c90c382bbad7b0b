"""The simulated rover with flaws that its settings cannot express: a stand-in's, or those counted from logs."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

import numpy as np

from brain.core.settings import RunSettings
from brain.engine import rover_model, rover_worlds
from brain.engine.model import Model, setter
from brain.engine.rover_model import Rig
from brain.neural.network import Array
from brain.transfer.avoid.realities import Flaws
from brain.transfer.signals import Traces
from hw.rover import NO_ECHO_CM
from hw.senses import IR_CM_PER_PERCENT, Reading
from hw.support.config import fill
from hw.support.settings import BY_USER
from sim import rover_world
from sim.rng import drawn, uniform
from sim.rover_world import HEADING, World, WorldConfig
from sim.rules import Floats, Ints, Variables, rule

EPISODE_STEPS = 400
_ROUNDING = 1e-9  # a level of misreading begins at a bin's edge, and must not fall below it
_with_ranges = setter("ir_percent", "ultrasonic_cm")
_SENSOR_SETTINGS = ("ir_", "ultrasonic_", "echo_")


class Misreading(NamedTuple):
    """A sensor at a table's resolution. The last level is a lost reading."""

    levels_cm: Floats  # where each level begins
    chances: Floats  # by whether the last reading was lost, then the true level, then the level read


class Departures(NamedTuple):
    """How a rover departs from the plain simulator."""

    flaws: Flaws = Flaws()
    misreading: Misreading = Misreading(np.zeros(0), np.zeros((0, 0, 0)))
    median: bool = False  # the policy gets the median of three readings


class RecentRanges(Variables):
    steps = 0
    measured_cm = 0.0
    newest_cm = 0.0  # of the readings that have reached the policy
    older_cm = 0.0
    oldest_cm = 0.0


class FlawedWorld(NamedTuple):
    rover: World
    departures: Departures
    history: RecentRanges
    left_mm_s: Floats  # one item: what the sagging battery makes of the action's speed
    right_mm_s: Floats


def count_misreadings(levels_cm: Array, true: Traces, read: Traces) -> Misreading:
    counts = np.array([np.eye(len(levels_cm))] * 2)
    for pair in zip(true, read):
        true_level, level = (np.searchsorted(levels_cm, trace[:, 0], "right") - 1 for trace in pair)
        was_lost = level[:-1] == len(levels_cm) - 1
        np.add.at(counts, (was_lost.astype(int), true_level[1:], level[1:]), 1)
    return Misreading(levels_cm, counts / counts.sum(axis=2, keepdims=True))


def flawed_model(departures: Departures, randomised: Mapping[str, tuple[float, float]]) -> Model:
    """`randomised` gives the span of each setting of the sensor that differs from world to world."""
    return Model(
        make_rig=lambda task, config, settings, logging: rover_model.MODEL.make_rig(task, config, settings, False),
        world_maker=functools.partial(_world_maker, departures),
        look=_look,
        move=_move,
        put_back=_put_back,
        pose=_pose,
        varied=functools.partial(_varied, randomised),
    )


def _varied(randomised: Mapping[str, tuple[float, float]], settings: RunSettings, rng: Random) -> RunSettings:
    """Worlds around the robot's own arena. Its sensor otherwise stays as it was fitted."""
    sensor = {name: value for name, value in settings.items() if name.startswith(_SENSOR_SETTINGS)}
    sensor |= {name: rng.uniform(*span) for name, span in randomised.items()}
    in_its_arena = settings.with_values({"arena": fill(WorldConfig, settings).arena}, BY_USER)
    return rover_worlds.varied(in_its_arena, rng) | sensor


def _world_maker(departures: Departures, settings: RunSettings) -> Callable[[int], FlawedWorld]:
    make_rover = rover_model.MODEL.world_maker(settings)
    return lambda seed: FlawedWorld(make_rover(seed), departures, RecentRanges(), [0.0], [0.0])


@rule
def _distorted_echo(rover: World, flaws: Flaws, range_cm: float) -> float:
    if range_cm >= NO_ECHO_CM or uniform(rover.echo_rng) < flaws.far_loss_rate * range_cm / 100.0:
        return NO_ECHO_CM
    range_cm *= 1.0 + flaws.surface_gain * math.sin(rover.body[HEADING] + 0.25 * math.pi)
    if flaws.grain_cm > 0.0:
        range_cm = flaws.grain_cm * int(range_cm / flaws.grain_cm + 0.5)
    return min(range_cm, NO_ECHO_CM)


@rule
def _misread(misreading: Misreading, range_cm: float, last_cm: float, rng: Ints) -> float:
    levels_cm, level = misreading.levels_cm, 0
    if len(levels_cm) == 0:
        return range_cm
    for edge in range(1, len(levels_cm)):
        level += range_cm >= levels_cm[edge]
    was_lost = int(last_cm >= levels_cm[-1])
    return levels_cm[drawn(rng, misreading.chances[was_lost, level])]


@rule
def _with_flawed_range(world: FlawedWorld, rig: Rig, reading: Reading) -> Reading:
    flaws, misreading, median = world.departures
    history, range_cm = world.history, (reading.ir_percent or 0) * IR_CM_PER_PERCENT
    if rig.reads_ultrasonic:
        range_cm = _distorted_echo(world.rover, flaws, reading.ultrasonic_cm or 0.0)
    if history.steps == 0:
        history.measured_cm = history.newest_cm = history.older_cm = range_cm
    late_cm = history.measured_cm
    history.measured_cm = _misread(misreading, range_cm, late_cm, world.rover.echo_rng)
    history.oldest_cm, history.older_cm = history.older_cm, history.newest_cm
    range_cm = history.newest_cm = late_cm if flaws.delay_steps else history.measured_cm
    if median:
        low, high = min(range_cm, history.older_cm), max(range_cm, history.older_cm)
        range_cm = max(low, min(high, history.oldest_cm))
    return _with_ranges(reading, (math.ceil(range_cm / IR_CM_PER_PERCENT - _ROUNDING), range_cm))  # one is for the log


@rule
def _look(world: FlawedWorld, rig: Rig) -> Reading:
    return _with_flawed_range(world, rig, rover_model.look(world.rover, rig))


@rule
def _move(world: FlawedWorld, rig: Rig, action: int) -> Reading:
    power = 1.0 - world.departures.flaws.battery_sag * min(world.history.steps / EPISODE_STEPS, 1.0)
    world.left_mm_s[0], world.right_mm_s[0] = power * rig.left_mm_s[action], power * rig.right_mm_s[action]
    world.history.steps += 1
    sagging = Rig(*((world.left_mm_s, world.right_mm_s) + rig[2:]))
    return _with_flawed_range(world, rig, rover_model.move(world.rover, sagging, 0))


@rule
def _put_back(world: FlawedWorld) -> None:
    rover_world.put_back(world.rover)


@rule
def _pose(world: FlawedWorld) -> tuple[float, ...]:
    return rover_world.pose_of(world.rover)
