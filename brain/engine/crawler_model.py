"""The simulated crawler as rules. It gives a compiled run the readings that `sim.crawler` gives a single one."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from brain.core.bodies import FIRST_EXTRA, NO_ANGLES, NO_EXTRAS, Sensed
from brain.core.task import Task
from brain.engine.model import Model
from hw.ev3 import MOTOR_PORTS
from hw.motors import ANGLE_FIELDS
from hw.rover import IR_CM_PER_PERCENT
from hw.support.settings import Settings
from sim import crawler_world
from sim.crawler_world import CLOCK_S, IR_PERCENT, ULTRASONIC_CM, Crawler, X
from sim.rover import BATTERY_V
from sim.rules import Floats, Ints, rule

_NO_SENSES = NO_EXTRAS[: -len(NO_ANGLES) - 1]
_A_DEG = FIRST_EXTRA + len(_NO_SENSES)
_BLOCKED = _A_DEG + len(ANGLE_FIELDS)


class CrawlerRig(NamedTuple):
    shoulder_deg: Floats  # by move
    elbow_deg: Floats
    encoder_on: Ints  # by port: the shoulder's, the elbow's, the wheel's or, as 3, none
    step_s: float
    goes_by_ultrasonic: bool


def _make_rig(task: Task, settings: Settings, logging: bool) -> CrawlerRig:
    (shoulder, elbow), ports = zip(*task.moves), crawler_world.ports_of(settings)
    encoder_on = [ports.index(port) if port in ports else 3 for port in MOTOR_PORTS]
    return CrawlerRig(list(shoulder), list(elbow), encoder_on, settings["step_s"], settings["sensor"] == "ultrasonic")


def _world_maker(settings: Settings) -> Callable[[int], Crawler]:
    return functools.partial(crawler_world.make_crawler, settings)


@rule
def _look(crawler: Crawler, rig: CrawlerRig) -> Sensed:
    crawler_world.measure_range(crawler)
    body, on, encoders = crawler.body, rig.encoder_on, crawler_world.encoders(crawler) + (0.0,)
    ir, echo = int(body[IR_PERCENT]), body[ULTRASONIC_CM]
    distance_cm = echo if rig.goes_by_ultrasonic else ir * IR_CM_PER_PERCENT
    basic = False, False, ir, echo, distance_cm, 0.0, 0.0, BATTERY_V, body[CLOCK_S]
    return basic + _NO_SENSES + (encoders[on[0]], encoders[on[1]], encoders[on[2]], encoders[on[3]], False, 0.0)


@rule
def _move(crawler: Crawler, rig: CrawlerRig, action: int) -> Sensed:
    crawler_world.run_step(crawler, rig.shoulder_deg[action], rig.elbow_deg[action], rig.step_s)
    return _look(crawler, rig)


@rule
def _place(crawler: Crawler) -> tuple[float, float]:
    return crawler.body[X], 0.0


@rule
def _logged(crawler: Crawler, sensed: Sensed) -> tuple[float, ...]:
    body = crawler.body
    return sensed[_A_DEG:_BLOCKED] + (0.0, body[IR_PERCENT], body[ULTRASONIC_CM], BATTERY_V, body[X], body[CLOCK_S])


_MODEL = Model(
    make_rig=_make_rig,
    world_maker=_world_maker,
    look=_look,
    move=_move,
    put_back=crawler_world.put_back,
    place=_place,
    logged=_logged,
    columns=(*ANGLE_FIELDS, "blocked", "ir_percent", "ultrasonic_cm", "battery_v", "x_mm", "time_s"),
    decimals=(1, 1, 1, 1, 0, 0, 1, 2, 1, 3),
)


def model_for(settings: Settings) -> Model:
    crawler_world.ports_of(settings)
    return _MODEL
