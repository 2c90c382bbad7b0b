"""Scores an assistant against no help and against controls, all on the same episodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from brain.assist.cockpit import Cockpit, crewed
from brain.assist.settings import ARM_WORLDS
from brain.assist.worlds.base import CRASH, MISSED, SUCCESS, TIMEOUT, lengths
from brain.assist.worlds.reach import STEPS_TO_HOLD, Reach
from brain.neural.network import Array, Policy
from brain.report.stats import half_width, rate_interval
from hw.support.cli import Progress
from hw.support.settings import Settings

Helper: TypeAlias = Callable[[Cockpit, Array], Array]  # from the assistant's inputs to residuals
Episodes: TypeAlias = dict[str, Array]  # a column for each figure, a row for each episode

GAINS = (1.25, 1.5, 2, 3, 4, 6, 8, 12, 25, 50, 100, 200)
_BATCH = 250
_SCORING, _TUNING = 2**31, 2**31 + 1  # streams of the seed that no round of training uses


def evaluate(settings: Settings, policy: Policy) -> dict[str, Any]:
    arm = settings["world"] in ARM_WORLDS
    with Progress("Scoring, pass", 4 if arm else 3) as progress:
        runs = {"assisted": fly(settings, trained(policy))}
        progress.update(1)
        runs["alone"] = fly(settings, no_help)
        progress.update(2)
        runs["random_residual"] = fly(settings, RandomResidual(_intervention(runs["assisted"])[0], settings["seed"]))
        progress.update(3)
        gain = best_gain(settings) if arm else 0
        if arm:
            runs["amplified"] = fly(settings, amplifier(gain))
    summary: dict[str, Any] = {name: summarise(episodes, settings["world"]) for name, episodes in runs.items()}
    if arm:
        summary["amplified"]["gain"] = gain
    return summary | {name: settings[name] for name in ("world", "pilot", "episodes", "seed")}


def trained(policy: Policy) -> Helper:
    return lambda _, inputs: policy.mean(inputs)


def no_help(cockpit: Cockpit, inputs: Array) -> Array:
    return np.zeros_like(cockpit.sticks)


def amplifier(gain: float) -> Helper:
    return lambda cockpit, _: (gain - 1) * cockpit.sticks


def best_gain(settings: Settings) -> float:
    """The gain with the fewest steps to the goal for this pilot, by median and then mean, on episodes of its own."""

    def slowness(gain: float) -> tuple[float, float]:
        steps = _steps_to_goal(
            fly({**settings, "episodes": min(settings["episodes"], _BATCH)}, amplifier(gain), _TUNING)
        )
        return float(np.median(steps)), steps.mean()

    return min(GAINS, key=slowness)


class RandomResidual:
    """Pushes in random directions, so hard that what is left after the world's limits has the mean length `size`."""

    def __init__(self, size: float, seed: int) -> None:
        self._size, self._rng = size, np.random.default_rng(seed)

    def __call__(self, cockpit: Cockpit, inputs: Array) -> Array:
        sticks = cockpit.sticks
        residuals = self._rng.standard_normal(sticks.shape)
        residuals *= self._size / lengths(residuals)[:, None]
        for _ in range(4):
            left = lengths(cockpit.world.blend(sticks, residuals) - sticks)[cockpit.running].mean()
            residuals *= self._size / left if left else 1
        return residuals


def fly(settings: Settings, helper: Helper, stream: int = _SCORING) -> Episodes:
    batches = []
    for first in range(0, settings["episodes"], _BATCH):
        count = min(_BATCH, settings["episodes"] - first)
        cockpit = crewed(settings, [settings["pilot"]], count, (settings["seed"], stream, first), training=False)
        batches.append(_fly_batch(cockpit, helper))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _fly_batch(cockpit: Cockpit, helper: Helper) -> Episodes:
    world = cockpit.world
    outcomes, steps, changes = np.zeros((3, world.count))
    while (running := cockpit.running.copy()).any():
        step = cockpit.act(helper(cockpit, cockpit.look()))
        outcomes[running] = step.outcomes[running]
        steps += running
        changes += running * step.interventions()
    return {"outcome": outcomes, "steps": steps, "change": changes, **world.measures()}


def summarise(episodes: Episodes, world: str) -> dict[str, Any]:
    """Each figure, with its 95% interval under the same name ending in `_interval`."""
    outcomes, arm = episodes["outcome"], world in ARM_WORLDS
    figures = {
        "success": _rate(outcomes == SUCCESS),
        "crash": _rate(outcomes == CRASH),
        "timeout": _rate((outcomes == TIMEOUT) | (outcomes == MISSED)),
        "intervention": _intervention(episodes),
        "steps": _mean(_steps_to_goal(episodes) if arm else episodes["steps"]),
    }
    figures |= {name: _mean(episodes[name]) for name in ("hits", "distance_m") if name in episodes}
    if world == "lander":
        figures["missed"] = _rate(outcomes == MISSED)
    if arm:
        figures["median_steps"] = _median(_steps_to_goal(episodes))
    for colour in ("green", "red"):
        if np.any(episodes.get(colour)):
            figures[f"success_{colour}"] = _rate(outcomes[episodes[colour]] == SUCCESS)
    values = {name: float(value) for name, (value, _, _) in figures.items()}
    return values | {f"{name}_interval": [float(low), float(high)] for name, (_, low, high) in figures.items()}


def _steps_to_goal(episodes: Episodes) -> Array:
    """Until the hand arrived and stayed. A failure counts as the whole time allowed."""
    return np.where(episodes["outcome"] == SUCCESS, episodes["steps"] - (STEPS_TO_HOLD - 1), Reach.max_steps)


def _rate(happened: Array) -> tuple[float, ...]:
    return happened.mean(), *rate_interval(happened.sum(), len(happened))


def _mean(totals: Array, weights: Array = None) -> tuple[float, ...]:
    """The sum of `totals` over the sum of `weights`. Episodes are independent, though their steps are not."""
    weights = np.ones(len(totals)) if weights is None else weights
    mean = totals.sum() / weights.sum()
    spread = np.std(totals - mean * weights, ddof=min(1, len(totals) - 1)) / weights.mean()
    margin = half_width(spread, len(totals))
    return mean, max(0, mean - margin), mean + margin


def _intervention(episodes: Episodes) -> tuple[float, ...]:
    return _mean(episodes["change"], episodes["steps"])


def _median(values: Array) -> tuple[float, ...]:
    margin = min(0.5, 0.98 / np.sqrt(len(values)))  # of the share of values below the true median
    return tuple(np.quantile(values, [0.5, 0.5 - margin, 0.5 + margin]))
