"""Curves: a value of each step, or of each episode, as its means in equal parts of a run."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain.core.scores import BUILT_IN
from brain.core.travel import LEG_S
from hw.support.settings import Settings

PARTS = 40
PART_COLUMNS = [f"part_{part + 1}" for part in range(PARTS)]
REWARD, MADE_GOOD = "reward", "made_good_m"
PLACE_COLUMNS = ("x_mm", "y_mm", "left_mm", "right_mm")  # from which `with_travel` works out MADE_GOOD
EPISODE_REWARD, EPISODE_STEPS = "reward by episode", "steps by episode"  # no score's name has a space
_COLUMNS = {
    "total_reward": REWARD,
    "mean_reward_last_100": REWARD,
    "collisions": "bumped",
    "made_good_m": MADE_GOOD,
    "endings": "ended",
    "time_outs": "cut_off",
    "as_taught": "as_taught",
}

Log: TypeAlias = Mapping[str, NDArray[Any]]  # columns of steps.csv


class Curve(NamedTuple):
    length: int  # in steps or in episodes
    means: Sequence[float]  # by part


def column_of(score: str) -> str | None:
    """The column of a log that the score sums up. A share or a rate has none."""
    return _COLUMNS.get(score) if score in BUILT_IN else score


def columns_of(scores: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(column_of, scores))))


def curves_in(log: Log, columns: Sequence[str], settings: Settings) -> dict[str, Curve]:
    """Of those columns that the log has, and of its episodes."""
    if MADE_GOOD in columns and "x_mm" in log:
        log = with_travel(log, settings)
    series = {name: log[name] for name in columns if name in log} | by_episode(log)
    return {name: curve_of(values) for name, values in series.items()}


def with_travel(log: Log, settings: Settings) -> Log:
    """With what each step added to the distance made good (see `brain.core.travel`), if the places are known."""
    x_mm, y_mm = places_in(log, settings)
    if np.isnan(x_mm).any():
        return log
    steps, leg_steps = np.arange(len(x_mm)), max(1, round(LEG_S / settings["step_s"]))
    is_first = np.append(True, is_last_of_episode(log)[:-1])
    first = np.maximum.accumulate(steps * is_first)
    leg_start = np.where(is_first, steps, steps - 1 - (steps - first - 1) % leg_steps)
    before = np.maximum(steps - 1, leg_start)

    def length_mm(until: NDArray[Any]) -> NDArray[Any]:
        return np.hypot(x_mm[until] - x_mm[leg_start], y_mm[until] - y_mm[leg_start])

    return {**log, MADE_GOOD: (length_mm(steps) - length_mm(before)) / 1000}


def places_in(log: Log, settings: Settings) -> tuple[NDArray[Any], NDArray[Any]]:
    """x and y in mm. A real rover's are worked out from its wheels, and any other real body's are NaN."""
    if "left_mm" not in log or not np.isnan(log["x_mm"]).all():
        return log["x_mm"], log.get("y_mm", np.zeros(len(log["x_mm"])))
    turns, forward_mm = (
        (log["right_mm"] - log["left_mm"]) / settings["track_mm"],
        (log["left_mm"] + log["right_mm"]) / 2,
    )
    heading = np.cumsum(turns) - turns / 2
    return np.cumsum(forward_mm * np.cos(heading)), np.cumsum(forward_mm * np.sin(heading))


def is_last_of_episode(log: Log) -> NDArray[np.bool]:
    return np.zeros(len(log[REWARD])) + log.get("ended", 0) + log.get("cut_off", 0) > 0


def by_episode(log: Log) -> dict[str, NDArray[Any]]:
    """The reward and the steps of each episode that is over. Empty for a task without episodes."""
    if not ("ended" in log or "cut_off" in log):
        return {}
    last_steps = np.flatnonzero(is_last_of_episode(log))
    rewards = np.diff(np.cumsum(log[REWARD])[last_steps], prepend=0.0)
    return {EPISODE_REWARD: rewards, EPISODE_STEPS: np.diff(last_steps, prepend=-1)}


def curve_of(values: NDArray[Any]) -> Curve:
    if not len(values):
        return Curve(0, [])
    edges = part_edges(len(values))
    return Curve(len(values), (np.add.reduceat(values, edges[:-1]) / np.diff(edges)).round(4).tolist())


@functools.lru_cache(1024)
def part_edges(length: int, parts: int = PARTS) -> NDArray[np.int64]:
    """Where each part starts, and where the last one ends."""
    parts = min(parts, length)
    return length * np.arange(parts + 1) // parts


def side_by_side(runs: Sequence[Curve], parts: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The middle of each part, and a row of means for each run.

    It ends where the shortest run does. Beyond that, only the runs with short episodes would speak.
    """
    edges = part_edges(min(run.length for run in runs), parts)

    def sums_at_edges(run: Curve) -> NDArray[Any]:
        own = part_edges(run.length)
        return np.interp(edges, own, np.append(0.0, np.cumsum(np.diff(own) * run.means)))

    return (edges[:-1] + 1 + edges[1:]) / 2, np.diff(list(map(sums_at_edges, runs))) / np.diff(edges)
