"""Constrained residual PPO: the smallest correction that keeps a goal-free cost under a limit.

The policy's loss is (size + λ · PPO's loss) / (1 + λ). The multiplier λ rises while episodes cost more than is
allowed, and falls while they cost less. What is allowed is a share of what the same pilots cost without help.
Training runs behind the shield, whose corrections are part of the cost.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from brain.assist.control import open_control, residuals_of
from brain.assist.settings import AssistConfig, TrainingConfig
from brain.assist.store import load_assistant
from brain.assist.worlds import WorldMaker, world_maker
from brain.assist.worlds.base import CRASH, RUNNING, TIMEOUT
from brain.neural.network import Array
from brain.neural.ppo import Trainer
from hw.support.config import fill
from hw.support.settings import Settings

_LEAST_MULTIPLIER = 0.01


class TrainingEnv:
    """Shared control as PPO sees it, with a tally of the finished episodes."""

    def __init__(self, make_world: WorldMaker, config: TrainingConfig, seed: int, shielded: bool) -> None:
        self._make_world, self._config, self._seed, self._shielded = make_world, config, seed, shielded
        self.begin(0)
        self.action_size = len(self.control.world.axes)
        self.max_steps = self.control.world.max_steps

    def begin(self, round_number: int) -> None:
        """Fresh worlds and pilots that depend only on the seed and the round, so a checkpoint need not hold them."""
        pilots, count, seed = self._config.training_pilots, self._config.ppo.ppo_worlds, (self._seed, round_number)
        self.control = open_control(self._make_world, pilots, count, seed, self._shielded, varied=True)
        self._inputs = self.control.observe()
        self._running_costs = np.zeros(count)
        self._steps = self._episodes = self._crashes = 0
        self._cost = self._intervention = 0.0

    def observe(self) -> Array:
        return self._inputs

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        control = self.control
        step = control.act(actions)
        over, timed_out = step.outcomes != RUNNING, (step.outcomes == TIMEOUT) | (control.steps >= self.max_steps)
        costs = step.costs + self._config.shield_cost * step.shield_interventions()
        self._running_costs += costs
        self._steps += len(actions)
        self._intervention += step.interventions().sum()
        if over.any():
            finished = np.flatnonzero(over)
            self._episodes += len(finished)
            self._crashes += (step.outcomes == CRASH).sum()
            self._cost += self._running_costs[finished].sum()
            self._running_costs[finished] = 0
            control.reset(finished)
        self._inputs = control.observe()
        return -costs, over & ~timed_out, timed_out

    def tally(self) -> tuple[float, float, float]:
        """An episode's mean cost, the crash rate and the mean intervention."""
        episodes = max(1, self._episodes)
        return float(self._cost / episodes), float(self._crashes / episodes), float(self._intervention / self._steps)


class RoundStats(NamedTuple):
    """A line of the training curves. All but `allowed_cost` include the effect of the exploring noise."""

    steps: int
    cost: float
    allowed_cost: float
    crash: float
    intervention: float
    multiplier: float
    noise: float


class Training:
    """Call `run_round` until `finished`. A round lasts two of the longest episodes."""

    def __init__(self, settings: Settings) -> None:
        chosen, make_world = fill(AssistConfig, settings), world_maker(settings, training=True)
        self._config = config = fill(TrainingConfig, settings)
        self._env = TrainingEnv(make_world, config, chosen.seed, chosen.shield)
        self._updates_per_round = math.ceil(2 * self._env.max_steps / config.ppo.ppo_rollout)
        unhelped = TrainingEnv(make_world, config, chosen.seed, shielded=False)
        for _ in range(self._updates_per_round * config.ppo.ppo_rollout):
            unhelped.step(np.zeros((config.ppo.ppo_worlds, unhelped.action_size)))
        self.cost_alone = unhelped.tally()[0]
        start = load_assistant(chosen.world, chosen.assistant) if chosen.assistant else None
        if start:
            residuals_of(start, self._env.observe())  # which refuses one for other observations
        self.trainer = Trainer(self._env, config.ppo, chosen.seed, config.training_steps, start)
        self.multiplier = config.start_multiplier
        self.rounds: list[RoundStats] = []

    @property
    def finished(self) -> bool:
        return self.trainer.updates_done >= self.trainer.updates

    def run_round(self) -> RoundStats:
        trainer, config = self.trainer, self._config
        self._env.begin(len(self.rounds) + 1)
        for _ in range(self._updates_per_round):
            trainer.update(size_weight=1 / (1 + self.multiplier))
        cost, crash, intervention = self._env.tally()
        # A cost below 0 is a gain, which must grow by as large a share as a cost must shrink.
        allowed = self.cost_alone * (config.cost_share if self.cost_alone >= 0 else 2 - config.cost_share)
        noise = float(np.exp(trainer.policy.log_std).mean())
        steps = trainer.updates_done * trainer.steps_per_update
        self.rounds.append(RoundStats(steps, cost, allowed, crash, intervention, self.multiplier, noise))
        self.multiplier = next_multiplier(self.multiplier, cost, allowed, config)
        return self.rounds[-1]

    def state(self) -> dict[str, Array]:
        return {**self.trainer.state(), "multiplier": np.array(self.multiplier), "rounds": np.array(self.rounds)}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.trainer.restore(state)
        self.multiplier = float(state["multiplier"])
        self.rounds = [RoundStats(int(steps), *rest) for steps, *rest in state["rounds"].tolist()]


def next_multiplier(multiplier: float, cost: float, allowed: float, config: TrainingConfig) -> float:
    """Dual ascent on log λ, in proportion to how far the cost is from its limit."""
    excess = min(1.0, (cost - allowed) / max(abs(allowed), 1e-9))
    raised = multiplier * math.exp(config.multiplier_rate * excess)
    return min(max(raised, _LEAST_MULTIPLIER), config.max_multiplier)
