"""The simulated rover with odometry and manoeuvres, as rules: `robot.navigator` for a compiled run."""

from __future__ import annotations

import functools
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from brain.core.bodies import manoeuvre_of
from brain.core.settings import RunSettings
from brain.core.step import StepConfig
from brain.core.task import Task
from brain.engine import sensing_model
from brain.engine.model import Model, setter
from brain.engine.rover_model import Rig
from brain.engine.sensing_model import SensedWorld
from hw.senses import FIELDS, ODOMETRY, Reading
from hw.support.config import fill
from hw.support.settings import Settings, pick
from robot import navigation
from robot.navigation import STEP_S, Course, Odometer
from robot.navigator import NavigatorConfig
from sim.arena import ARENA
from sim.rules import Floats, rule

_with_odometry = setter(*FIELDS[ODOMETRY])
_with_totals = setter("bumped", "left_mm", "right_mm")


class NavigatedWorld(NamedTuple):
    sensed: SensedWorld
    course: Course
    odometer: Odometer


class NavigatedRig(NamedTuple):
    timed: Rig
    mm: Floats  # these two by move; both are 0 for a timed one
    degrees: Floats


@functools.cache
def model_with(senses: tuple[str, ...]) -> Model:
    base, roll = sensing_model.model_with(senses), sensing_model.roller(senses)
    look_around, put_rover_back, pose_of, has_gyro = base.look, base.put_back, base.pose, "gyro" in senses

    def make_rig(task: Task, config: StepConfig, settings: Settings, logging: bool) -> NavigatedRig:
        mm, degrees = zip(*map(manoeuvre_of, task.moves))
        return NavigatedRig(base.make_rig(task, config, settings, logging), list(mm), list(degrees))

    def world_maker(settings: RunSettings) -> Callable[[int], NavigatedWorld]:
        make_sensed, config = base.world_maker(settings), fill(NavigatorConfig, settings)
        return lambda seed: NavigatedWorld(make_sensed(seed), config.make_course(), Odometer())

    def varied(settings: RunSettings, rng: Random) -> RunSettings:
        """Distances and places mean something only in the task's own arena."""
        return base.varied(settings, rng) | pick(settings, [ARENA])

    @rule
    def followed(world: NavigatedWorld, reading: Reading) -> Reading:
        navigation.follow(world.course, world.odometer, reading, has_gyro, 1.0 * reading.gyro_deg)  # type: ignore[operator]
        return _with_odometry(reading, navigation.odometry_of(world.odometer))

    @rule
    def look(world: NavigatedWorld, rig: NavigatedRig) -> Reading:
        return followed(world, look_around(world.sensed, rig.timed))

    @rule
    def manoeuvre(world: NavigatedWorld, rig: Rig, mm: float, degrees: float) -> Reading:
        course = world.course
        navigation.begin(course, mm, degrees)
        navigation.plan_step(course)
        while True:
            seconds, flowing = (0.0, False) if course.stopping else (STEP_S, True)
            reading = followed(world, roll(world.sensed, rig, course.left_mm_s, course.right_mm_s, seconds, flowing))
            navigation.note_step(course, reading)
            if not navigation.plan_step(course):
                return _with_totals(reading, (course.bumped, course.left_mm, course.right_mm))

    @rule
    def move(world: NavigatedWorld, rig: NavigatedRig, action: int) -> Reading:
        timed = rig.timed
        if rig.mm[action] != 0.0 or rig.degrees[action] != 0.0:
            return manoeuvre(world, timed, rig.mm[action], rig.degrees[action])
        left_mm_s, right_mm_s = timed.left_mm_s[action], timed.right_mm_s[action]
        reading = followed(world, roll(world.sensed, timed, left_mm_s, right_mm_s, timed.step_s, timed.flowing))
        navigation.note_timed_move(world.course, left_mm_s, right_mm_s)
        return reading

    @rule
    def put_back(world: NavigatedWorld) -> None:
        put_rover_back(world.sensed)
        navigation.start_afresh(world.course, world.odometer)

    @rule
    def pose(world: NavigatedWorld) -> tuple[float, ...]:
        return pose_of(world.sensed)

    return Model(make_rig, world_maker, look, move, put_back, pose, varied, base.standard_worlds)
