"""Training a cutting policy by PPO, and the grid search that it is measured against."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np

from brain.neural.network import Array, Policy, new_policy
from brain.neural.ppo import Trainer
from brain.neural.settings import PPO_SETTINGS
from brain.transfer.cutting import plant
from brain.transfer.cutting.cuts import ACTIONS, OBSERVATIONS, Cuts, Episode, draw_workpieces, play
from brain.transfer.cutting.forces import Saw, material_of, mean_load
from brain.transfer.cutting.realities import Rig
from hw.support.cli import Progress
from hw.support.settings import resolve

EXPERT_FILE = Path(__file__).with_name("expert.npz")
EXPERT_STEPS = 3_000_000
_PPO = resolve(PPO_SETTINGS, {"ppo_rollout": 64, "ppo_discount": 0.98, "ppo_gae": 0.9, "ppo_learning_rate": 2e-3})
# Usual values and sizes of the observations. Measured sizes would blow up the channels that hold only noise.
_CENTRE = np.array([30, 0, 0, 0, 30, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 4, 4, 4], np.float32)
_SCALE = np.array([20, 1, 1, 1, 20, 20, 20, 5, 5, 5, 1, 1, 1, 3, 2, 2, 2, 2], np.float32)
_NOISE = 0.4


class Practice:
    """Endless cuts for PPO.

    Each millimetre is charged what a perfect cut would earn there. A whole cut's charge is fixed, so the best policy
    stays the same, but a step's reward now says how good that step was, and a short horizon is enough to learn from.
    """

    action_size = ACTIONS

    def __init__(self, rig: Rig, count: int, rng: np.random.Generator) -> None:
        self._cuts, self._rng = Cuts(rig, draw_workpieces(rig, count, rng), rng), rng
        self._log_hardness = np.linspace(*np.log(rig.hardness), 16)
        self._par = [_best_per_mm(rig.mechanics.saw, hardness) for hardness in np.exp(self._log_hardness)]

    def observe(self) -> Array:
        return self._cuts.sense()

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        cuts, before_mm = self._cuts, self._cuts.states[:, plant.PATH].copy()
        rewards = cuts.advance(actions).sum(axis=1)
        par = np.interp(cuts.workpieces[:, 0], self._log_hardness, self._par)
        rewards -= par * (cuts.states[:, plant.PATH] - before_mm)
        ended, timed_out = cuts.ended(), cuts.timed_out()
        over = np.flatnonzero(ended | timed_out)
        if len(over):
            cuts.restart(over, draw_workpieces(cuts.rig, len(over), self._rng))
        return rewards, ended, timed_out


def train(rig: Rig, steps: int, seed: int, start: Policy | None = None) -> Policy:
    rng = np.random.default_rng(seed)
    if start is None:
        blank = new_policy(rng, np.zeros((1, OBSERVATIONS)), _PPO["hidden_layers"], ACTIONS)
        start = blank._replace(centre=_CENTRE, scale=_SCALE)
    start = start._replace(log_std=np.full(ACTIONS, np.log(_NOISE), np.float32))
    trainer = Trainer(Practice(rig, _PPO["ppo_worlds"], rng), _PPO, seed, steps, start=start)
    with Progress("PPO update", trainer.updates) as progress:
        while trainer.updates_done < trainer.updates:
            trainer.update()
            progress.update(trainer.updates_done)
    return trainer.policy


def steady(feed: Array, depth_offset_mm: Array, stiffness: Array) -> Callable[[Array], Array]:
    """A controller that holds a feed and a stiffness (as actions), and goes straight to a depth offset."""

    def act(observations: Array) -> Array:
        sinking = (depth_offset_mm - observations[:, 14]) * plant.RATE_HZ / plant.MAX_DEPTH_RATE_MM_S
        return np.column_stack(np.broadcast_arrays(feed, sinking, stiffness, stiffness, stiffness))

    return act


def grid_search(rig: Rig, workpiece: Array) -> Episode:
    """The best of 300 steady cuts through this very workpiece."""
    grid = np.array(list(product(np.linspace(-0.8, 1, 10), np.linspace(-0.5, 3, 15), (0.0, 1.0))))
    cuts = Cuts(rig, np.tile(workpiece, (len(grid), 1)), np.random.default_rng(0))
    return max(play(cuts, steady(*grid.T)), key=lambda episode: episode.terms.sum())


def _best_per_mm(saw: Saw, hardness: float) -> float:
    """The reward for a millimetre of the best steady cut, on the stiffest arm."""
    cost_of_force = plant.FORCE_COST + plant.ERROR_COST / plant.STIFFNESS_RANGE[1] ** 2

    def per_mm(feed: float, depth: float) -> float:
        along, into, _ = mean_load(saw, material_of(hardness), feed, depth)
        return plant.productivity(saw, depth) - (plant.TIME_COST + cost_of_force * (along**2 + into**2)) / feed

    feeds = saw.nominal_feed_mm_s * np.linspace(*plant.FEED_RANGE, 20)
    depths = np.linspace(plant.SHALLOW_MM, plant.NOMINAL_DEPTH_MM + plant.MAX_DEPTH_OFFSET_MM, 20)
    return max(per_mm(feed, depth) for feed, depth in product(feeds.tolist(), depths.tolist()))
