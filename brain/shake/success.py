"""What counts as a successful episode on a given bag."""

from __future__ import annotations

import functools
import json
import statistics

from brain.shake.baselines import BagPlayer
from hw.support.settings import Settings

_EPISODES = 300
_RANDOM_FAILURES = 52  # percent of episodes of random moves, on the standard bag with the published threshold


def success_reward(bag: Settings) -> float:
    """The reward that random moves beat on this bag as often as they beat 25 on the standard one."""
    return _success_reward(json.dumps(bag, sort_keys=True))


@functools.cache
def _success_reward(bag: str) -> float:
    rewards = BagPlayer(json.loads(bag)).at_random(_EPISODES).rewards
    return float(f"{statistics.quantiles(rewards, n=100)[_RANDOM_FAILURES - 1]:.3g}")
