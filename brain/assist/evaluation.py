"""Scores an assistant against no help and against controls, all on the same episodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from brain.analysis.stats import half_width, median_interval, rate_interval
from brain.assist.control import SharedControl, open_control, residuals_of
from brain.assist.settings import ARM_WORLDS, SHIELDED_WORLDS, AssistConfig
from brain.assist.store import load_assistant, ships_assistant
from brain.assist.worlds import world_maker
from brain.assist.worlds.base import CRASH, MISSED, SUCCESS, TIMEOUT, lengths
from brain.assist.worlds.reach import STEPS_TO_HOLD, Reach
from brain.neural.network import Array, GaussianPolicy
from hw.support.cli import Progress
from hw.support.config import fill
from hw.support.settings import Settings

ResidualPolicy: TypeAlias = Callable[[SharedControl, Array], Array]  # from the assistant's inputs to residuals
Episodes: TypeAlias = dict[str, Array]  # a column for each figure, a row for each episode

GAINS = (1.25, 1.5, 2, 3, 4, 6, 8, 12, 25, 50, 100, 200)
_BATCH = 250
_SCORING, _TUNING = 2**31, 2**31 + 1  # streams of the seed that no round of training uses


class Evaluation:
    """Scores each condition, which is one kind of help, such as `shield_only`."""

    def __init__(self, settings: Settings) -> None:
        self._config, self._make_world = fill(AssistConfig, settings), world_maker(settings)

    def summary(self) -> dict[str, Any]:
        config, conditions = self._config, self._conditions()
        scores: dict[str, Any] = {}
        with Progress("Scoring, pass", len(conditions)) as progress:
            for name in conditions:
                scores[name] = self.score(name, scores.get("assisted", {}).get("intervention", 0.0))
                progress.update(len(scores))
        return scores | {"world": config.world, "pilot": config.pilot, "episodes": config.episodes, "seed": config.seed}

    def score(self, condition: str, random_size: float = 0.0) -> dict[str, Any]:
        """The figures of one condition. `random_size` is the mean intervention that `random_residual` matches."""
        config, chosen = self._config, {}
        shielded = config.shield and condition in ("assisted", "shield_only")
        residual: ResidualPolicy = no_residual
        if condition in ("assisted", "unshielded"):
            residual = trained(load_assistant(config.world, config.assistant, shielded))
        elif condition == "random_residual":
            residual = random_residual(random_size, config.seed)
        elif condition == "amplified":
            chosen = {"gain": self._best_gain()}
            residual = amplifier(chosen["gain"])
        return summarise(self.roll_out(residual, shielded), config.world) | chosen

    def roll_out(self, residual: ResidualPolicy, shielded: bool = False, tuning: bool = False) -> Episodes:
        """`tuning` plays a few episodes that are not among those scored."""
        config, batches = self._config, []
        episodes, stream = (min(config.episodes, _BATCH), _TUNING) if tuning else (config.episodes, _SCORING)
        for first in range(0, episodes, _BATCH):
            count, seed = min(_BATCH, episodes - first), (config.seed, stream, first)
            control = open_control(self._make_world, [config.pilot], count, seed, shielded)
            batches.append(_roll_out_batch(control, residual))
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def _conditions(self) -> list[str]:
        if not (self._config.assistant or ships_assistant(self._config.world)):
            return ["alone"]
        conditions = ["assisted", "alone", "random_residual"]
        if self._config.world in ARM_WORLDS:
            return [*conditions, "amplified"]
        shielded = self._config.shield and self._config.world in SHIELDED_WORLDS
        return [*conditions, "shield_only", "unshielded"] if shielded else conditions

    def _best_gain(self) -> float:
        """The gain with the fewest steps to the goal for this pilot, by median and then mean."""

        def slowness(gain: float) -> tuple[float, float]:
            steps = _steps_to_goal(self.roll_out(amplifier(gain), tuning=True))
            return float(np.median(steps)), steps.mean()

        return min(GAINS, key=slowness)


def trained(policy: GaussianPolicy) -> ResidualPolicy:
    return lambda _, inputs: residuals_of(policy, inputs)


def no_residual(control: SharedControl, inputs: Array) -> Array:
    return np.zeros_like(control.sticks)


def amplifier(gain: float) -> ResidualPolicy:
    return lambda control, _: (gain - 1) * control.sticks


def random_residual(size: float, seed: int) -> ResidualPolicy:
    """Pushes in random directions, so hard that what is left after the world's limits has the mean length `size`."""
    rng = np.random.default_rng(seed)

    def push(control: SharedControl, inputs: Array) -> Array:
        sticks = control.sticks
        residuals = rng.standard_normal(sticks.shape)
        residuals *= size / lengths(residuals)[:, None]
        for _ in range(4):
            left = lengths(control.world.blend(sticks, residuals) - sticks)[control.running].mean()
            residuals *= size / left if left else 1
        return residuals

    return push


def _roll_out_batch(control: SharedControl, residual: ResidualPolicy) -> Episodes:
    world = control.world
    outcomes, steps, interventions = np.zeros((3, world.count))
    while (running := control.running.copy()).any():
        step = control.act(residual(control, control.observe()))
        outcomes[running] = step.outcomes[running]
        steps += running
        interventions += running * step.interventions()
    return {"outcome": outcomes, "steps": steps, "intervention": interventions, **world.measures()}


def summarise(episodes: Episodes, world: str) -> dict[str, Any]:
    """Each figure, with its 95% interval under the same name ending in `_interval`."""
    outcomes, arm = episodes["outcome"], world in ARM_WORLDS
    steps = _steps_to_goal(episodes) if arm else episodes["steps"]
    figures = {
        "success": _rate(outcomes == SUCCESS),
        "crash": _rate(outcomes == CRASH),
        "timeout": _rate((outcomes == TIMEOUT) | (outcomes == MISSED)),
        "intervention": _mean(episodes["intervention"], episodes["steps"]),
        "steps": _mean(steps),
    }
    figures |= {name: _mean(episodes[name]) for name in ("hits", "distance_m", "return") if name in episodes}
    if "nearer" in episodes:
        figures["nearer"] = _rate(episodes["nearer"])
    if world == "lander":
        figures["missed"] = _rate(outcomes == MISSED)
    if arm:
        figures["median_steps"] = np.median(steps), *median_interval(steps)
    for colour in ("green", "red"):
        if np.any(episodes.get(colour)):
            figures[f"success_{colour}"] = _rate(outcomes[episodes[colour]] == SUCCESS)
    values = {name: float(value) for name, (value, _, _) in figures.items()}
    return values | {f"{name}_interval": [float(low), float(high)] for name, (_, low, high) in figures.items()}


def _steps_to_goal(episodes: Episodes) -> Array:
    """The steps until the hand arrived and stayed. A failure counts as the whole time allowed."""
    return np.where(episodes["outcome"] == SUCCESS, episodes["steps"] - (STEPS_TO_HOLD - 1), Reach.max_steps)


def _rate(happened: Array) -> tuple[float, ...]:
    return happened.mean(), *rate_interval(happened.sum(), len(happened))


def _mean(totals: Array, weights: Array | None = None) -> tuple[float, ...]:
    """The sum of `totals` over the sum of `weights`. Episodes are independent, though their steps are not."""
    weights = np.ones(len(totals)) if weights is None else weights
    mean = totals.sum() / weights.sum()
    spread = np.std(totals - mean * weights, ddof=min(1, len(totals) - 1)) / weights.mean()
    margin = half_width(spread, len(totals))
    return mean, max(0 if totals.min() >= 0 else -np.inf, mean - margin), mean + margin
