"""Figures of a drive that tell of the robot, and little of its room. Logs and simulated drives get the same ones."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from brain.core.senses import measured_for
from brain.engine.setup import Engine
from brain.neural.network import Array
from hw.motors import FREE, JOINT, motors_of
from hw.senses import RAW_RANGES, TABLE

# Columns, by the fields of a reading. Besides those, "action", and "follows": 0 where a step does not follow on
# from the one before. Logs of a range alone lack all else.
Drive: TypeAlias = Mapping[str, Array]
_FEWEST_STEPS = 8  # that a figure may rest on
_NEAR = {"ir": 70, "ultrasonic": 80}  # as read
_SPIKE = 20


class Statistic(NamedTuple):
    title: str
    value: float  # NaN if too few steps show it
    tolerance: float  # the model cannot be trusted to match a real robot more closely


def statistics_of(drive: Drive, engine: Engine) -> Iterator[Statistic]:
    """Only what the task reads counts."""
    task, step = engine.task, engine.config.step
    fields = [name for name in measured_for(task.body.fields, step.sensor) if name in drive]
    ranges = [name for names in RAW_RANGES.values() for name in names if name in fields]
    for name in ranges:
        yield from _of_range(drive, name)
    if "action" not in drive:
        return
    commands = np.array([values[:2] if engine.track_mm else values for values in task.motor_values])[drive["action"]]
    is_timed = np.array([len(values) == 2 or not engine.track_mm for values in task.motor_values])[drive["action"]]
    unhindered = is_timed & (drive["follows"] > 0) & (drive.get("bumped", 0) + drive.get("touching", 0) == 0)
    yield Statistic("length of a step (ms)", 1000 * _quantile(_change(drive["time_s"])[unhindered]), 10)
    if not engine.track_mm:
        yield from _of_motors(drive, engine, commands, unhindered, ranges)
        return
    speeds = np.column_stack([drive["left_mm"], drive["right_mm"]]) / step.step_s
    yield from _of_speeds("wheels", speeds, commands, unhindered, step.step_s)
    if "bumped" in fields:
        yield from _of_bumper(drive, commands)
    for name in ranges:
        yield from _of_range_in_motion(drive, name, unhindered)
    for name in {"light_percent", "light2_percent"}.intersection(fields):
        yield from _of_light(drive, name)
    if "gyro_deg" in fields:
        yield from _of_gyro(drive, unhindered)


def _of_speeds(name: str, speeds: Array, commands: Array, usable: Array, step_s: float) -> Iterator[Statistic]:
    """From the share of a step's speed that is owed to its own command, and to each of the two before."""
    rows = usable & _before(usable) & _before(usable, 2)
    (own, last, earlier), _ = _regress(speeds[rows], *(_before(commands, steps)[rows] for steps in range(3)))
    yield Statistic(f"{name}: steady speed (% of that asked)", 100 * (own + last + earlier), 3)
    yield Statistic(f"{name}: delay after a command (ms)", 1000 * step_s * (last + 2 * earlier), 8)
    yield Statistic(f"{name}: change still to come after two steps (%)", 100 * earlier, 2)


def _of_motors(drive: Drive, engine: Engine, commands: Array, usable: Array, ranges: list[str]) -> Iterator[Statistic]:
    orders, step_s = iter(commands.T), engine.config.step.step_s
    for port, role, _ in motors_of(engine.settings):
        angles, name = drive[port.lower() + "_deg"], f"motor {port}"
        turned = _change(angles)
        if role == FREE:
            yield Statistic(f"{name}: turn in a step (°)", _mean(abs(turned[usable])), 1)
        elif role == JOINT:
            (share,), _ = _regress(turned[usable], (next(orders) - _before(angles))[usable])
            yield Statistic(f"{name}: way to its target made in a step (%)", 100 * share, 3)
        else:
            yield from _of_speeds(name, turned / step_s, next(orders), usable, step_s)
    for name in ranges:
        heard = drive[name] < TABLE[name].high
        yield Statistic(
            f"{name}: change in a step", _mean(abs(_change(drive[name]))[usable & heard & _before(heard)]), 0.1
        )


def _of_range(drive: Drive, name: str) -> Iterator[Statistic]:
    now, last, earlier = (_before(drive[name], steps) for steps in range(3))
    follows, full_scale = drive["follows"] > 0, TABLE[name].high
    lost, was_lost, triples = now >= full_scale, last >= full_scale, follows & _before(follows)
    heard = triples & (np.max([now, last, earlier], axis=0) < full_scale)
    spikes = np.minimum(now, earlier) - last > _SPIKE
    yield Statistic(f"{name}: nothing seen (%)", 100 * _mean(lost), 3)
    yield Statistic(f"{name}: still nothing a step later (%)", 100 * _mean(lost[follows & was_lost]), 3)
    yield Statistic(f"{name}: jitter", _quantile(abs(now - 2 * last + earlier)[heard], 0.25), 0.3)
    yield Statistic(f"{name}: single short readings (%)", 100 * _mean(spikes[triples]), 0.5)


def _of_range_in_motion(drive: Drive, name: str, unhindered: Array) -> Iterator[Statistic]:
    now, last, near = drive[name], _before(drive[name]), _NEAR[name.partition("_")[0].rstrip("2")]
    rolled_cm, swerved_cm = (drive["left_mm"] + drive["right_mm"]) / 20, abs(drive["left_mm"] - drive["right_mm"]) / 10
    straight = unhindered & (abs(rolled_cm) > np.maximum(1, 2 * swerved_cm))
    turning = unhindered & (swerved_cm > abs(rolled_cm))
    lost, bumps = now >= TABLE[name].high, (drive["bumped"] > 0) & (_before(drive["touching"]) == 0)
    facing = straight & (abs(rolled_cm) > 4 * swerved_cm) & (last < 1.3 * near) & ~lost
    closing = (last - now)[facing] / rolled_cm[facing]
    for share, which in ((0.25, "low"), (0.5, "usual"), (0.75, "high")):
        yield Statistic(f"{name}: {which} fall for each cm rolled", _quantile(closing, share), 0.04)
    for rows, how in ((straight, "going straight"), (turning, "turning")):
        yield Statistic(f"{name}: a near thing lost, {how} (%)", 100 * _mean(lost[rows & (last < near)]), 2)
        yield Statistic(f"{name}: something found, {how} (%)", 100 * _mean(~lost[rows & _before(lost)]), 3)
    yield Statistic(f"{name}: low reading at a bump", _quantile(now[bumps], 0.25), 2)
    yield Statistic(f"{name}: bumps with nothing near (%)", 100 * _mean(now[bumps] >= near), 5)


def _of_bumper(drive: Drive, commands: Array) -> Iterator[Statistic]:
    """Only a bumper with corners is pressed by a turn on the spot."""
    spinning = (commands.prod(axis=1) < 0) & (drive["follows"] > 0)
    for rows, when in ((_before(spinning), "a spin"), (_before(drive["bumped"]) > 0, "a bump")):
        yield Statistic(f"bumps in a spin after {when} (%)", 100 * _mean(drive["bumped"][spinning & rows]), 1)


def _of_light(drive: Drive, name: str) -> Iterator[Statistic]:
    now, last, follows = drive[name], _before(drive[name]), drive["follows"] > 0
    dark, bright = np.quantile(now, (0.03, 0.97))
    shade, last_shade = ((each - dark) / max(bright - dark, 1) for each in (now, last))
    on_floor, on_edge = follows & (np.minimum(shade, last_shade) > 0.85), follows & (abs(last_shade - 0.5) < 0.35)
    (swing, _), _ = _regress(
        (shade - last_shade)[on_edge], (drive["left_mm"] - drive["right_mm"])[on_edge], np.ones(on_edge.sum())
    )
    yield Statistic(f"{name}: darkest", dark, 1)
    yield Statistic(f"{name}: brightest", bright, 1)
    yield Statistic(f"{name}: jitter on the floor", _quantile(abs(now - last)[on_floor], 0.6), 0.4)
    yield Statistic(f"{name}: on an edge (%)", 100 * _mean(abs(shade - 0.5) < 0.35), 3)
    yield Statistic(f"{name}: change for each mm of steering (%)", 100 * swing, 0.2)


def _of_gyro(drive: Drive, usable: Array) -> Iterator[Statistic]:
    left, right, turned, seconds = (
        drive["left_mm"],
        drive["right_mm"],
        *map(_change, (drive["gyro_deg"], drive["time_s"])),
    )
    causes = (right - left) / 100, (left + right) / 2000, seconds
    (turn, veer, drift), scatter = _regress(turned[usable], *(cause[usable] for cause in causes))
    yield Statistic("gyro_deg: turn when one wheel leads by 10 cm", turn, 0.5)
    yield Statistic("gyro_deg: turn in a straight metre", veer, 1)
    yield Statistic("gyro_deg: turn in a second at rest", drift, 0.1)
    yield Statistic("gyro_deg: scatter in a step", scatter, 0.2)


def _before(values: Array, steps: int = 1) -> Array:
    return np.roll(values, steps, axis=0)


def _change(values: Array) -> Array:
    return values - _before(values)


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) >= _FEWEST_STEPS else math.nan


def _quantile(values: Array, share: float = 0.5) -> float:
    """The mean of the values around it, which moves smoothly although readings are whole numbers."""
    if len(values) < _FEWEST_STEPS:
        return math.nan
    return float(np.sort(values)[int((share - 0.15) * len(values)) : math.ceil((share + 0.15) * len(values))].mean())


def _regress(effect: Array, *causes: Array) -> tuple[list[float], float]:
    """Least squares: each cause's weight, and the standard deviation of what is left."""
    if len(effect) >= _FEWEST_STEPS:
        design = np.column_stack([cause.ravel() for cause in causes])
        weights, _, rank, _ = np.linalg.lstsq(design, effect.ravel(), rcond=None)
        if rank == len(causes):
            return weights.tolist(), float(np.std(effect.ravel() - design @ weights))
    return [math.nan] * len(causes), math.nan
