"""Continuous observations as a few discrete ones, for working out vectors.

Each axis is cut into intervals, and the boxes that say much the same about the state are merged. The chances are
exact, and the result only ever knows less than the real sensor, so a plan's value under it is still a lower bound.
"""

from __future__ import annotations

import numpy as np

from brain.plan.domain import MAX_ENTRIES
from brain.plan.model import Model, Records, cdf, compiled_if_long, is_discrete, sensor_of
from brain.plan.pointbased.blocks import blind_blocks
from sim.rules import Floats, Ints, rule

MAX_BOXES = 1024
MAX_OBSERVATIONS = 96
_ENOUGH_INTERVALS, _ENOUGH_BOXES = 64, 256  # unless the signals themselves call for more cuts
_STATES_COMPARED = 500
_SPREAD = np.linspace(-2, 2, 17)  # in σ: where a signal's readings are looked for


def discrete_emissions(model: Model) -> Floats:
    """[action, observation, next state]."""
    if is_discrete(model):
        return model.emissions
    sensors = informative_signals(model, blind_blocks(model))
    done: dict[bytes, Floats] = {}  # most actions share a sensor
    for signals in sensors:
        if signals.tobytes() not in done:
            done[signals.tobytes()] = _merge(_boxes(signals), _room(model))
    actions, states = model.rewards.shape
    emissions = np.zeros((actions, max(map(len, done.values())), states))
    for action in range(actions):
        boxes = done[sensors[sensor_of(model, action)].tobytes()]
        emissions[action, : len(boxes)] = boxes
    return emissions


def informative_signals(model: Model, block_of: Ints) -> list[Records]:
    """For each sensor, [state, axis] without the axes that are the same throughout each block, and so tell nothing."""
    _, first_member = np.unique(block_of, return_index=True)
    return [signals[:, (signals != signals[first_member[block_of]]).any(axis=0)] for signals in model.signals]


def has_few_observations(model: Model) -> bool:
    """Whether they are discrete, or exact signals with so few values that each can be a discrete one."""
    if model.signals.sigma.any():
        return False
    return is_discrete(model) or all(len(np.unique(each.centre, axis=0)) <= _room(model) for each in model.signals)


def _room(model: Model) -> int:
    """How many discrete observations the model's table has room for."""
    return min(MAX_OBSERVATIONS, MAX_ENTRIES // model.rewards.size)


def _boxes(signals: Records) -> Floats:
    """[box, state]: the chance that the observation falls in it."""
    states, axes = signals.shape
    boxes, room = np.ones((1, states)), min(MAX_BOXES, MAX_ENTRIES // states)
    enough = min(_ENOUGH_INTERVALS, round(_ENOUGH_BOXES ** (1 / max(axes, 1))))
    # Axes with few different centres go first, and leave the room that they do not need to the others.
    order = sorted(range(axes), key=lambda axis: len(np.unique(signals.centre[:, axis])))
    for done, axis in enumerate(order):
        column = signals[:, axis].copy()
        most = int((room / len(boxes)) ** (1 / (axes - done)))
        intervals = _intervals(column, _cuts(column, enough - 1, max(most - 1, 1)))
        boxes = _merge(boxes, max(room // len(intervals), 1))
        boxes = (boxes[:, None] * intervals).reshape(-1, states)
        boxes = boxes[boxes.any(axis=1)]
    return boxes


def _cuts(signals: Records, enough: int, most: int) -> Floats:
    """First between the states' centres, then close around sharp signals, and the rest where readings are common."""
    centres, centre_of = np.unique(signals.centre, return_inverse=True)
    between = (centres[1:] + centres[:-1]) / 2
    if len(between) >= most:
        return _quantiles(between, most)
    widths = np.full(len(centres), np.inf)
    np.minimum.at(widths, centre_of, 3 * signals.sigma)
    gaps = np.diff(centres, prepend=-np.inf, append=np.inf)
    is_sharp = 2 * widths < np.minimum(gaps[1:], gaps[:-1])
    sharp = np.flatnonzero(is_sharp)[np.argsort(widths[is_sharp])][: (most - len(between)) // 2]
    cuts = [*between, *np.nextafter(centres - widths, -np.inf)[sharp], *(centres + widths)[sharp]]
    readings = signals.centre[:, None] + signals.sigma[:, None] * _SPREAD
    return np.append(cuts, _quantiles(readings, min(enough, most) - len(cuts)))


def _intervals(signals: Records, cuts: Floats) -> Floats:
    """[interval, state]. A blank reading, which is infinity, has an interval of its own."""
    blank = [np.finfo(float).max] if signals.blank.any() else []
    limits = np.unique([*cuts, *blank, np.inf])
    up_to = np.zeros((len(limits), len(signals)))
    compiled_if_long(_fill_cdf, up_to.size)(signals, limits, up_to)
    return np.maximum(np.diff(up_to, axis=0, prepend=0.0), 0.0)


def _quantiles(values: Floats, count: int) -> Floats:
    return np.quantile(values, np.arange(1, count + 1) / (count + 1))


def _merge(boxes: Floats, count: int) -> Floats:
    """Clusters the boxes by the Hellinger distance between the beliefs that they lead to from a uniform one."""
    if len(boxes) <= count:
        return boxes
    from scipy.cluster.hierarchy import fcluster, ward  # slow to import, and not needed once vectors are cached

    beliefs = boxes / boxes.sum(axis=1, keepdims=True)
    states = boxes.shape[1]
    compared = np.random.default_rng(0).permutation(states)[:_STATES_COMPARED]
    cluster = fcluster(ward(np.sqrt(beliefs[:, compared])), count, "maxclust") - 1
    merged = np.zeros((cluster.max() + 1, states))
    np.add.at(merged, cluster, boxes)
    return merged


@rule
def _fill_cdf(signals: Records, limits: Floats, up_to: Floats) -> None:
    for i in range(len(limits)):
        for state in range(len(signals)):
            up_to[i, state] = cdf(signals[state], limits[i])
