"""What q-replay hopes of a little-tried action. It is made of the rewards seen, whatever their size and sign."""

from __future__ import annotations

from sim.rules import Variables, rule

_MADE_UP_TRIES = 2.0  # for each unit of the setting `optimism`
_LUCKY_STEPS = 10  # no more, or with a gamma near 1 a rare reward would keep it exploring for ever
_PATIENCE = 20  # optimism fades unless one repeated step in this many leads elsewhere than the last time
_PRIOR_REPEATS = 8
_HUGE = 1e100


class Hope(Variables):
    best_ending = -_HUGE
    best_reward = -_HUGE  # these two are of steps that were no ending
    margin = _HUGE  # the least by which a reward differed from the best, or from 0
    best_for_ever = 0.0  # these two are discounted sums: of the best reward, and of the margin
    margin_for_ever = 0.0
    lucky_share = 0.0  # of such a sum, that falls in the lucky steps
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
    hope.best_for_ever = hope.best_reward / (1.0 - gamma)
    hope.margin_for_ever = (hope.margin if hope.margin < _HUGE else 1e-9) / (1.0 - gamma)
    hope.lucky_share = min(1.0, _LUCKY_STEPS * (1.0 - gamma))
    hope.value = max(hope.best_ending, hope.best_for_ever + hope.margin_for_ever)
    unpredictable = (_PRIOR_REPEATS + _PATIENCE * hope.differing) / (_PRIOR_REPEATS + hope.repeats)
    hope.optimism = _MADE_UP_TRIES * optimism * min(1.0, unpredictable)


@rule
def made_up_return(hope: Hope, value: float) -> float:
    """The best ending, or the cell's `value` with some lucky steps that earn the best reward.

    A cell that earns the best reward already hopes for more, or a small sure one would end the search.
    """
    shortfall = max(0.0, hope.best_for_ever - value)
    gain = max(hope.lucky_share * shortfall, hope.margin_for_ever - shortfall)
    return max(hope.best_ending, min(value + gain, hope.value))
