"""What to compare a learner with on a simulated bag: moving at random, and repeating the best swing."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from brain.shake.episode import reward_of
from brain.shake.moves import CENTRE, Moves
from hw.support.settings import Settings
from sim.bag import CLOCK, fill, make_bag, shake_once, swing_effect
from sim.rng import below, generator


class Baseline(NamedTuple):
    name: str
    seconds: list[float]  # of each episode
    rewards: list[float]


def baselines(settings: Settings, episodes: int = 400) -> tuple[Baseline, Baseline]:
    """The best swing is found in trials that halve the field, and then scored on fresh episodes."""
    moves, bag, rng = Moves(settings), make_bag(settings, 0), generator(0, "baseline")
    effects = [swing_effect(settings, move) for move in moves.arm_moves]

    def play(name: str, choose: Callable[[int], int], count: int) -> Baseline:
        played = Baseline(name, [], [])
        for _ in range(count):
            fill(bag)
            state, reward = CENTRE, 0.0
            for _ in range(settings["max_steps_per_episode"]):
                action = choose(state)
                state = moves.leads_to[action]
                reward += reward_of(shake_once(bag, *effects[action]), bag.hidden[CLOCK])
                if not bag.left[0]:
                    break
            played.seconds.append(bag.hidden[CLOCK])
            played.rewards.append(reward)
        return played

    def at_random(state: int) -> int:
        allowed = moves.shape.open_actions[state]
        return allowed[below(rng, len(allowed))]

    def swing(out: int, count: int) -> Baseline:
        # Out and back shake the bag alike, so repeating one stands for both.
        return play(f"Best swing ({moves.swing_name(out)})", lambda state: out, count)

    field, count = [out for out, _ in moves.swings()], max(2, episodes // 80)
    while len(field) > 1:
        field = sorted(field, key=lambda out: sum(swing(out, count).seconds))[: len(field) // 2]
        count *= 2
    return play("Random moves", at_random, episodes // 2), swing(field[0], episodes)
