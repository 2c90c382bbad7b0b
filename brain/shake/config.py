"""The settings of `shake`, which have the public data set's names."""

from __future__ import annotations

from typing import NamedTuple

from brain.advice import WORDS
from brain.advice.coach import CoachConfig
from brain.core.settings import EPISODES, RunConfig, TableConfig
from brain.learners.agent import AgentConfig
from hw.arm import AXES, MAX_MOVES, ArmConfig
from hw.support.config import config, setting, shared


def _expert(words: tuple[int, ...], text: str) -> dict[str, str]:
    return setting({axis: WORDS[word] for axis, word in zip(AXES, words)}, text, choices=WORDS)


@config
class SwingConfig(NamedTuple):
    """What gives a table its states and actions."""

    axis_levels: int = setting(3, "How many sizes of swing there are on each axis.", 1, 10)
    speed_bins: list[int] = setting([1000, 1500], "The speeds to choose from, in mm/s.", 1, 10000)
    allow_mirror_move: bool = setting(True, "From a point, the arm may go to its mirror image.")
    allow_return_to_center: bool = setting(True, "From a point, the arm may go to any level-1 point.")


@config
class ShakeConfig(NamedTuple):
    episodes: int = shared(EPISODES)
    table: TableConfig = TableConfig()
    swings: SwingConfig = SwingConfig()
    max_steps_per_episode: int = setting(160, "An episode ends after this many moves, empty bag or not.", 1, MAX_MOVES)
    moves_per_plan: int = setting(
        1,
        "Moves planned before the arm runs them and the brain learns; 0, the Motoman's default, is a whole episode.",
        0,
        MAX_MOVES,
    )
    epsilon_end_after_episode: int = setting(120, "Exploration falls in a straight line until this episode.", 1, 10**6)
    center_control: dict[str, str] = _expert((3, 0, 4), "The scripted expert's word for each axis, for the first move.")
    swing_control: dict[str, str] = _expert((2, 0, 4), "The scripted expert's word for each axis, for swinging on.")
    coach: CoachConfig = CoachConfig()
    run: RunConfig = RunConfig()
    agent: AgentConfig = AgentConfig()
    arm: ArmConfig = ArmConfig()
