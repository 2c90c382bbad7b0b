"""Curves: a value of each step, or of each episode, as its means in equal parts of a run."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain.core.scores import BUILT_IN

PARTS = 40
PART_COLUMNS = [f"part_{part + 1}" for part in range(PARTS)]
REWARD = "reward"
EPISODE_REWARD, EPISODE_STEPS = "reward by episode", "steps by episode"  # no score's name has a space
_COLUMNS = {
    "total_reward": REWARD,
    "mean_reward_last_100": REWARD,
    "collisions": "bumped",
    "endings": "ended",
    "time_outs": "cut_off",
}

Log: TypeAlias = Mapping[str, NDArray[Any]]  # columns of steps.csv


class Curve(NamedTuple):
    length: int  # in steps or in episodes
    means: Sequence[float]  # by part


def column_of(score: str) -> str | None:
    """The column of steps.csv that the score sums up. The scores of travel have none."""
    return _COLUMNS.get(score) if score in BUILT_IN else score


def columns_of(scores: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(column_of, scores))))


def curves_in(log: Log, columns: Iterable[str]) -> dict[str, Curve]:
    """Of those columns that the log has, and of its episodes."""
    series = {name: log[name] for name in columns if name in log} | by_episode(log)
    return {name: curve_of(values) for name, values in series.items()}


def by_episode(log: Log) -> dict[str, NDArray[Any]]:
    """The reward and the steps of each episode that is over. Empty for a task without episodes."""
    marks = [log[name] for name in ("ended", "cut_off") if name in log]
    if not marks:
        return {}
    last_steps = np.flatnonzero(sum(marks))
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
