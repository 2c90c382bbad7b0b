"""What a run is judged by. A task lists its scores, its own and built-in ones, and the first is its headline."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

MORE, FEWER = "more", "fewer"


class Score(NamedTuple):
    name: str  # a key of summary.json, and a column of results.csv
    better: str  # MORE or FEWER


# Each one's title, and its format in a terminal.
BUILT_IN = {
    "total_reward": ("Points", ".7g"),
    "mean_reward_last_100": ("Points a step, at the end", ".3g"),
    "collisions": ("Bumps", "d"),
    "endings": ("Fresh starts", "d"),
    "time_outs": ("Out of time", "d"),
    "calls_for_help": ("Calls for help", "d"),
    "made_good_m": ("Metres travelled", ".2f"),
    "floor_covered": ("Floor covered", ".0%"),
    "collisions_per_m": ("Bumps a metre", ".2f"),
    "confined": ("Ended stuck", "d"),
    "as_taught": ("Steps as taught", "d"),
    "presses": ("Presses", "d"),
    "questions": ("Questions", "d"),
    "teaching_s": ("Seconds of teaching", ".0f"),
}
_BY_ODOMETRY = {"made_good_m": "Metres by odometry"}
OF_TRAVEL = ("made_good_m", "floor_covered", "collisions_per_m", "confined")
OF_TEACHING = ("as_taught", "presses", "questions", "teaching_s")
SHARES = ("floor_covered", "confined")  # from 0 to 1, and shown as percentages
BY_POINTS = (Score("total_reward", MORE),)  # for a task that lists none
BY_TEACHING = (Score("as_taught", MORE), Score("presses", FEWER))  # and has no reward either


def title_of(name: str, by_odometry: bool = False) -> str:
    """Only a simulator knows how far a robot went. A real one counts its wheels' turns, even while they slip."""
    if by_odometry and name in _BY_ODOMETRY:
        return _BY_ODOMETRY[name]
    return BUILT_IN[name][0] if name in BUILT_IN else name.replace("_", " ").strip().capitalize()


def asks_for_travel(names: Collection[str]) -> bool:
    """Only then do travel, coverage, being confined and the standard test drive say anything about a task."""
    return any(name in OF_TRAVEL for name in names)
