"""The simulated crawler as rules. It gives a compiled run the readings that `sim.crawler` gives a single one."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from brain.core.step import StepConfig
from brain.core.task import Task
from brain.engine.model import BLANK, Model, setter
from hw.ev3 import MOTOR_PORTS
from hw.motors import ANGLE_FIELDS
from hw.senses import Reading
from hw.support.config import fill
from hw.support.settings import Settings
from sim import crawler_world
from sim.crawler_world import CLOCK_S, IR_PERCENT, ULTRASONIC_CM, BodyConfig, Crawler, X
from sim.rules import Floats, Ints, rule

_measured = setter(*ANGLE_FIELDS, "ir_percent", "ultrasonic_cm", "time_s")


class CrawlerRig(NamedTuple):
    shoulder_deg: Floats  # by move
    elbow_deg: Floats
    encoder_on: Ints  # by port: the shoulder's, the elbow's, the wheel's or, as 3, none
    step_s: float


def _make_rig(task: Task, config: StepConfig, settings: Settings, logging: bool) -> CrawlerRig:
    (shoulder, elbow), ports = zip(*task.moves), crawler_world.ports_of(settings)
    encoder_on = [ports.index(port) if port in ports else 3 for port in MOTOR_PORTS]
    return CrawlerRig(list(shoulder), list(elbow), encoder_on, config.step_s)


def _world_maker(settings: Settings) -> Callable[[int], Crawler]:
    return functools.partial(crawler_world.make_crawler, fill(BodyConfig, settings))


@rule
def _look(crawler: Crawler, rig: CrawlerRig) -> Reading:
    crawler_world.measure_range(crawler)
    body, on, encoders = crawler.body, rig.encoder_on, crawler_world.encoders(crawler) + (0.0,)
    angles = encoders[on[0]], encoders[on[1]], encoders[on[2]], encoders[on[3]]
    return _measured(BLANK, angles + (body[IR_PERCENT], body[ULTRASONIC_CM], body[CLOCK_S]))


@rule
def _move(crawler: Crawler, rig: CrawlerRig, action: int) -> Reading:
    crawler_world.run_step(crawler, rig.shoulder_deg[action], rig.elbow_deg[action], rig.step_s)
    return _look(crawler, rig)


@rule
def _pose(crawler: Crawler) -> tuple[float, ...]:
    return crawler.body[X], 0.0, 0.0


_MODEL = Model(_make_rig, _world_maker, _look, _move, crawler_world.put_back, _pose)


def model_for(settings: Settings) -> Model:
    crawler_world.ports_of(settings)
    return _MODEL
