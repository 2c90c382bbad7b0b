"""The simulated rover with flaws that its settings cannot express: a stand-in's, or those counted from logs."""

from __future__ import annotations

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np

from brain.core.bodies import Sensed
from brain.core.task import TaskStep
from brain.engine import rover_model, rover_worlds
from brain.engine.model import Model
from brain.engine.rover_model import Rig
from brain.neural.network import Array
from brain.transfer.avoid.realities import Flaws
from brain.transfer.signals import Traces
from hw.rover import NO_ECHO_CM
from hw.support.settings import BY_USER, SET_BY, Settings
from sim import rover_world
from sim.rng import uniform
from sim.rover_world import HEADING, World
from sim.rules import Floats, Ints, Variables, rule

EPISODE_STEPS = 400
_DISTANCE = TaskStep._fields.index("distance_cm")
_AFTER_DISTANCE = _DISTANCE + 1
_SENSOR_SETTINGS = ("ir_", "ultrasonic_", "echo_")


class Misreading(NamedTuple):
    """A sensor at a table's resolution. The last level is a lost reading."""

    levels_cm: Floats  # where each level begins
    chances: Floats  # by whether the last reading was lost, then the true level, then the level read


class Departures(NamedTuple):
    """The setting `departures`, which only this model has."""

    flaws: Flaws = Flaws()
    misreading: Misreading = Misreading(np.zeros(0), np.zeros((0, 0, 0)))
    median: bool = False  # the policy gets the median of three readings


class History(Variables):
    steps = 0
    measured_cm = 0.0
    newest_cm = 0.0  # of the readings that have reached the policy
    older_cm = 0.0
    oldest_cm = 0.0


class FlawedWorld(NamedTuple):
    rover: World
    departures: Departures
    history: History
    left_mm_s: Floats  # one item: what the sagging battery makes of the action's speed
    right_mm_s: Floats


def count_misreadings(levels_cm: Array, true: Traces, read: Traces) -> Misreading:
    counts = np.array([np.eye(len(levels_cm))] * 2)
    for pair in zip(true, read):
        true_level, level = (np.searchsorted(levels_cm, trace[:, 0], "right") - 1 for trace in pair)
        was_lost = level[:-1] == len(levels_cm) - 1
        np.add.at(counts, (was_lost.astype(int), true_level[1:], level[1:]), 1)
    return Misreading(levels_cm, counts / counts.sum(axis=2, keepdims=True))


def varied(settings: Settings, rng: Random) -> Settings:
    """Worlds around the robot's own arena. Its sensor stays as it was fitted, but for the setting `randomised`."""
    sensor = {name: value for name, value in settings.items() if name.startswith(_SENSOR_SETTINGS)}
    drawn = {name: rng.uniform(*span) for name, span in settings.get("randomised", {}).items()}
    return rover_worlds.varied(settings | {SET_BY: {"arena": BY_USER}}, rng) | sensor | drawn


@rule
def draw(chances: Floats, rng: Ints) -> int:
    left = uniform(rng)
    for outcome in range(len(chances) - 1):
        left -= chances[outcome]
        if left < 0.0:
            return outcome
    return len(chances) - 1


def _world_maker(settings: Settings) -> Callable[[int], FlawedWorld]:
    make_rover, departures = rover_model.MODEL.world_maker(settings), settings.get("departures", Departures())
    return lambda seed: FlawedWorld(make_rover(seed), departures, History(), [0.0], [0.0])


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
    return levels_cm[draw(misreading.chances[was_lost, level], rng)]


@rule
def _with_flawed_range(world: FlawedWorld, rig: Rig, sensed: Sensed) -> Sensed:
    flaws, misreading, median = world.departures
    history, range_cm = world.history, sensed[_DISTANCE]
    if rig.goes_by_ultrasonic:
        range_cm = _distorted_echo(world.rover, flaws, range_cm)
    if history.steps == 0:
        history.measured_cm = history.newest_cm = history.older_cm = range_cm
    late_cm = history.measured_cm
    history.measured_cm = _misread(misreading, range_cm, late_cm, world.rover.echo_rng)
    history.oldest_cm, history.older_cm = history.older_cm, history.newest_cm
    range_cm = history.newest_cm = late_cm if flaws.delay_steps else history.measured_cm
    if median:
        low, high = min(range_cm, history.older_cm), max(range_cm, history.older_cm)
        range_cm = max(low, min(high, history.oldest_cm))
    return sensed[:_DISTANCE] + (range_cm,) + sensed[_AFTER_DISTANCE:]


@rule
def _look(world: FlawedWorld, rig: Rig) -> Sensed:
    return _with_flawed_range(world, rig, rover_model.look(world.rover, rig))


@rule
def _move(world: FlawedWorld, rig: Rig, action: int) -> Sensed:
    power = 1.0 - world.departures.flaws.battery_sag * min(world.history.steps / EPISODE_STEPS, 1.0)
    world.left_mm_s[0], world.right_mm_s[0] = power * rig.left_mm_s[action], power * rig.right_mm_s[action]
    world.history.steps += 1
    sagging = Rig(*((world.left_mm_s, world.right_mm_s) + rig[2:]))
    return _with_flawed_range(world, rig, rover_model.move(world.rover, sagging, 0))


@rule
def _put_back(world: FlawedWorld) -> None:
    rover_world.put_back(world.rover)


@rule
def _place(world: FlawedWorld) -> tuple[float, float]:
    return rover_model.place(world.rover)


@rule
def _logged(world: FlawedWorld, sensed: Sensed) -> tuple[float, ...]:
    bumped, touching = sensed[:2]
    return (sensed[_DISTANCE], 1.0 * bumped, 1.0 * touching) + _place(world)


MODEL = Model(
    make_rig=lambda task, settings, logging: rover_model.MODEL.make_rig(task, settings, False),
    world_maker=_world_maker,
    look=_look,
    move=_move,
    put_back=_put_back,
    place=_place,
    logged=_logged,
    columns=("range_cm", "bumped", "touching", "x_mm", "y_mm"),
    decimals=(1, 0, 0, 1, 1),
)


def model_for(settings: Settings) -> Model:
    return MODEL
