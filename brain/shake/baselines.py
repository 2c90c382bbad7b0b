"""What to compare a learner with on a simulated bag: moving at random, and repeating the best swing."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from brain.shake.episode import reward_of
from brain.shake.moves import CENTRE, Moves
from hw.support import config
from hw.support.settings import Settings
from sim.bag import BagConfig, fill, shake_once
from sim.rng import below, generator


class Baseline(NamedTuple):
    name: str
    seconds: list[float]  # of each episode
    rewards: list[float]


class BagPlayer:
    """Plays episodes on a simulated bag without learning."""

    def __init__(self, settings: Settings) -> None:
        self.moves = Moves(settings)
        self._max_moves = self.moves.config.max_steps_per_episode
        bag = config.fill(BagConfig, settings)
        self._bag, self._rng = bag.make_bag(0), generator(0, "baseline")
        self._effects = [bag.swing_effect(move) for move in self.moves.arm_moves]

    def at_random(self, episodes: int) -> Baseline:
        def choose(state: int) -> int:
            allowed = self.moves.shape.open_actions[state]
            return allowed[below(self._rng, len(allowed))]

        return self._play("Random moves", choose, episodes)

    def best_swing(self, episodes: int) -> Baseline:
        """Finds the best swing by successive halving, and scores it on fresh episodes."""
        field, count = [out for out, _ in self.moves.swings()], max(2, episodes // 80)
        while len(field) > 1:
            field = sorted(field, key=lambda out: sum(self._swing(out, count).seconds))[: len(field) // 2]
            count *= 2
        return self._swing(field[0], episodes)

    def _swing(self, out: int, episodes: int) -> Baseline:
        # Out and back shake the bag alike, so repeating one stands for both.
        return self._play(f"Best swing ({self.moves.swing_name(out)})", lambda state: out, episodes)

    def _play(self, name: str, choose: Callable[[int], int], episodes: int) -> Baseline:
        played, bag = Baseline(name, [], []), self._bag
        for _ in range(episodes):
            fill(bag)
            state, reward = CENTRE, 0.0
            for _ in range(self._max_moves):
                action = choose(state)
                state = self.moves.leads_to[action]
                reward += reward_of(shake_once(bag, *self._effects[action]), bag.now.seconds)
                if not bag.now.objects_left:
                    break
            played.seconds.append(bag.now.seconds)
            played.rewards.append(reward)
        return played
