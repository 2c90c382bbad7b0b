"""What q-replay hopes of a little-tried action. It is made of the rewards seen, whatever their size and sign."""

from __future__ import annotations

from sim.rules import Variables, rule

_MADE_UP_TRIES = 2.0  # for each unit of the setting `optimism`
_PATIENCE = 20  # optimism fades unless one repeated step in this many leads elsewhere than the last time
_PRIOR_REPEATS = 8
_HUGE = 1e100


class Hope(Variables):
    best_ending = -_HUGE
    best_reward = -_HUGE  # these two are of steps that were no ending
    margin = _HUGE  # the least by which a reward differed from the best, or from 0
    best_return = 0.0  # the best ending, or the best reward for ever
    gain = 0.0  # half the margin, for ever
    value = 0.0  # of a state with an untried action
    repeats = 0  # steps whose cell was tried before
    differing = 0  # those among them that led elsewhere than the last time
    optimism = 0.0  # made-up tries, and standard errors


@rule
def update_hope(hope: Hope, reward: float, ended: bool, gamma: float, optimism: float) -> None:
    if ended:
        hope.best_ending = max(hope.best_ending, reward)
    else:
        if reward > hope.best_reward:
            hope.best_reward = reward
        for difference in (abs(reward), hope.best_reward - reward):
            if 0.0 < difference < hope.margin:
                hope.margin = difference
    for_ever = hope.best_reward / (1.0 - gamma)
    hope.gain = (hope.margin if hope.margin < _HUGE else 1e-9) / 2 / (1.0 - gamma)
    hope.best_return = max(hope.best_ending, for_ever)
    hope.value = max(hope.best_ending, for_ever + hope.gain)
    unpredictable = (_PRIOR_REPEATS + _PATIENCE * hope.differing) / (_PRIOR_REPEATS + hope.repeats)
    hope.optimism = _MADE_UP_TRIES * optimism * min(1.0, unpredictable)


@rule
def made_up_return(hope: Hope, value: float) -> float:
    """The best return, and better than the cell's `value`: a small sure reward must not end the search for more."""
    hoped = value + hope.gain
    return hope.best_return if hoped < hope.best_return else min(hoped, hope.value)
