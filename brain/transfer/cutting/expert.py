"""Training a cutting policy by PPO, and the grid search that it is measured against.

The expert that ships had 15 million steps. `python -m benchmarks.transfer expert` scores it, or with `--train-expert` a
new one. Over 50 workpieces it earns 2.12, a 1 mm cut at nominal feed -0.14, and the best of 300 steady settings 1.92.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from brain.neural.network import Array, GaussianPolicy, new_policy
from brain.neural.ppo import Trainer
from brain.neural.settings import PpoConfig
from brain.transfer.cutting import plant
from brain.transfer.cutting.cuts import ACTIONS, OBSERVATIONS, Cuts, Episode, draw_workpieces, play, steady
from brain.transfer.cutting.realities import SIMULATOR, SawRig
from hw.support.cli import Progress

_EXPERT_ROUNDS, _ROUND_STEPS = 5, 3_000_000
_PPO = PpoConfig(ppo_discount=0.998, ppo_gae=0.95, ppo_learning_rate=2e-3)
# Usual values and sizes of the observations. Measured sizes would blow up the channels that hold only noise.
_CENTRE = np.array([30, 0, 0, 0, 30, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 4, 4, 4], np.float32)
_SCALE = np.array([20, 1, 1, 1, 20, 20, 20, 5, 5, 5, 1, 1, 1, 3, 2, 2, 2, 2], np.float32)
_NOISE = 0.3
_MATERIALS, _MEMORY = 12, 0.997


class TrainingCuts:
    """Endless cuts for PPO.

    Each millimetre is charged what the policy has lately earned per millimetre in such a material. A whole cut's
    charge is fixed, so the best policy stays the same. Without it the critic, which cannot see how much of the path is
    left, would teach the policy to dawdle wherever a step costs less when slow.
    """

    action_size = ACTIONS

    def __init__(self, rig: SawRig, count: int, rng: np.random.Generator) -> None:
        self._cuts, self._rng = Cuts(rig, draw_workpieces(rig, count, rng), rng), rng
        self._edges = np.log(np.geomspace(*rig.hardness, _MATERIALS + 1))[1:-1]
        self._earned, self._travelled_mm = np.zeros(_MATERIALS), np.zeros(_MATERIALS)

    def observe(self) -> Array:
        return self._cuts.sense()

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        cuts, before_mm = self._cuts, self._cuts.states[:, plant.PATH].copy()
        rewards = cuts.advance(actions).sum(axis=1)
        travel_mm = cuts.states[:, plant.PATH] - before_mm
        material = np.searchsorted(self._edges, cuts.workpieces[:, 0])
        self._earned = _MEMORY * self._earned + np.bincount(material, rewards, _MATERIALS)
        self._travelled_mm = _MEMORY * self._travelled_mm + np.bincount(material, travel_mm, _MATERIALS)
        rewards -= travel_mm * self._earned[material] / self._travelled_mm[material]
        ended, timed_out = cuts.ended(), cuts.timed_out()
        over = np.flatnonzero(ended | timed_out)
        if len(over):
            cuts.restart(over, draw_workpieces(cuts.rig, len(over), self._rng))
            # Jitter in the depth's rate explores depth far too slowly, so half of the cuts start at a random one.
            offsets_mm = self._rng.uniform(-1, plant.MAX_DEPTH_OFFSET_MM, len(over))
            cuts.start_deeper(over, offsets_mm * self._rng.integers(2, size=len(over)))
        return rewards, ended, timed_out


def train(rig: SawRig, steps: int, seed: int, start: GaussianPolicy | None = None) -> GaussianPolicy:
    rng = np.random.default_rng(seed)
    if start is None:
        blank = new_policy(rng, np.zeros((1, OBSERVATIONS)), _PPO.hidden_layers, ACTIONS)
        start = blank._replace(centre=_CENTRE, scale=_SCALE)
    start = start._replace(log_std=np.full(ACTIONS, np.log(_NOISE), np.float32))
    trainer = Trainer(TrainingCuts(rig, _PPO.ppo_worlds, rng), _PPO, seed, steps, start=start)
    with Progress("PPO update", trainer.updates) as progress:
        while trainer.updates_done < trainer.updates:
            trainer.update()
            progress.update(trainer.updates_done)
    return trainer.policy


def train_expert() -> GaussianPolicy:
    """What expert.npz holds. Each round brings back the exploring noise, which one long run would lose too soon."""
    policy = train(SIMULATOR, _ROUND_STEPS, 0)
    for seed in range(1, _EXPERT_ROUNDS):
        policy = train(SIMULATOR, _ROUND_STEPS, seed, policy)
    return policy


def grid_search(rig: SawRig, workpiece: Array) -> Episode:
    """The best of 300 steady cuts through this very workpiece."""
    grid = np.array(list(product(np.linspace(-0.8, 1, 10), np.linspace(-0.5, 3, 15), (0.0, 1.0))))
    cuts = Cuts(rig, np.tile(workpiece, (len(grid), 1)), np.random.default_rng(0))
    return max(play(cuts, steady(*grid.T)), key=lambda episode: episode.terms.sum())
