"""Textbook tasks without a robot, and a compiled loop that drives a learner's own rules through them."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np

from brain.core.step import DecayConfig
from brain.jit.compiler import as_arrays, compile_rule, copier
from brain.learners import Learner
from brain.learners.agent import NO_ACTION, Agent, AgentConfig, Shape, make_agent, next_action
from hw.support.config import fill
from hw.support.settings import Settings
from sim.rng import drawn, generator, uniform
from sim.rules import Floats, Ints, rule

# A chance, the next state, the reward and whether it is an ending, as in Gymnasium's `P`.
Outcome: TypeAlias = tuple[float, int, float, bool]
_CAR_BINS = 12
_BOXES = 162
_CARDS = Counter({**dict.fromkeys(range(1, 10), 1 / 13), 10: 4 / 13})


class Transitions(NamedTuple):
    """By state, action and outcome. An ending leads to the state after the last."""

    chances: Floats
    next_states: Ints
    rewards: Floats
    starts: Floats  # the chance of each state


class Textbook(NamedTuple):
    states: int
    actions: int
    episode_steps: int  # a time limit, which is no ending
    world: Any
    reset: Callable[[Any, Ints], int]
    move: Callable[[Any, Ints, int, int], tuple[int, float]]

    def optimum(self) -> float | None:
        """The highest expected return of an episode, where the transitions are known."""
        if not isinstance(self.world, Transitions):
            return None
        chances, next_states, rewards, starts = self.world
        values = np.zeros(self.states + 1)
        for _ in range(self.episode_steps):
            values[:-1] = (chances * (rewards + values[next_states])).sum(axis=2).max(axis=1)
        return float(starts @ values[:-1])

    def play(self, learner: Learner, settings: Settings, steps: int, seeds: Sequence[int]) -> tuple[Floats, Floats]:
        """For each seed and step: the reward, and whether an episode was then over."""
        shape = Shape(self.actions, [range(self.actions)] * (self.states + 1), ends=True)
        fresh = make_agent(fill(AgentConfig, settings), False, 0, shape, learner.make_memory(settings, shape))
        new_agent, decay = copier(as_arrays(fresh)), fill(DecayConfig, settings).epsilon_decay
        loop = _loop(self.reset, self.move, learner.begin_episode, learner.choose, learner.learn)
        rewards, over = np.zeros((2, len(seeds), steps))
        for run, seed in enumerate(seeds):
            agent, rng = new_agent(), np.array(generator(seed, "textbook"))
            agent.rng[:] = generator(seed, "agent")
            loop(self.world, rng, self.episode_steps, agent, decay, rewards[run], over[run])
        return rewards, over


@functools.cache
def _loop(reset: Any, move: Any, begin_episode: Any, choose: Any, learn: Any) -> Callable[..., None]:
    def run_steps(world: Any, rng: Ints, limit: int, agent: Agent, decay: float, rewards: Floats, over: Floats) -> None:
        final_state, state, number = len(agent.first_open) - 2, 0, 0
        for step in range(len(rewards)):
            if number == 0:
                state = reset(world, rng)
                agent.choice.action = NO_ACTION
                begin_episode(agent)
            action = next_action(choose, agent, state)
            agent.choice.action = NO_ACTION
            next_state, rewards[step] = move(world, rng, state, action)
            learn(agent, state, action, rewards[step], next_state)
            agent.tries[state * agent.actions + action] += 1
            agent.rates.epsilon *= decay
            state, number = next_state, number + 1
            if state == final_state or number == limit:
                over[step], number = 1.0, 0

    return compile_rule(run_steps)


def tabulated(outcomes: Sequence[Sequence[Sequence[Outcome]]], starts: Floats, episode_steps: int) -> Textbook:
    states, actions, most = len(outcomes), len(outcomes[0]), max(len(cell) for row in outcomes for cell in row)
    table = np.zeros((3, states, actions, most))
    for state, action in np.ndindex(states, actions):
        for place, (chance, next_state, reward, ends) in enumerate(outcomes[state][action]):
            table[:, state, action, place] = chance, states if ends else next_state, reward
    world = Transitions(table[0], table[1].astype(np.int64), table[2], np.array(starts, float))
    return Textbook(states, actions, episode_steps, world, _draw_start, _draw_outcome)


@rule
def _draw_start(world: Transitions, rng: Ints) -> int:
    return drawn(rng, world.starts)


@rule
def _draw_outcome(world: Transitions, rng: Ints, state: int, action: int) -> tuple[int, float]:
    place = drawn(rng, world.chances[state, action])
    return world.next_states[state, action, place], world.rewards[state, action, place]


def toy_text(name: str, **options: Any) -> Textbook:
    """From Gymnasium's own table. A task without a time limit is cut at 500 steps."""
    env: Any = gymnasium.make(name, **options)
    outcomes = [list(row.values()) for row in env.unwrapped.P.values()]
    return tabulated(outcomes, env.unwrapped.initial_state_distrib, env.spec.max_episode_steps or 500)


def river_swim() -> Textbook:
    """Six places. Drifting down earns 0.005 at the bottom; swimming up mostly fails, and earns 1 at the top."""
    down = [[(1.0, max(0, place - 1), 0.005 * (place == 0), False)] for place in range(6)]
    up = [
        [(0.4, 0, 0.0, False), (0.6, 1, 0.0, False)],
        *[[(0.05, n - 1, 0.0, False), (0.6, n, 0.0, False), (0.35, n + 1, 0.0, False)] for n in range(1, 5)],
        [(0.4, 4, 0.0, False), (0.6, 5, 1.0, False)],
    ]
    return tabulated(list(zip(down, up)), np.eye(6)[0], 200)


def corridor() -> Textbook:
    """Six places, and a prize of 8 for leaving the last. Three steps onwards in ten slip back."""
    back = [[(1.0, max(0, place - 1), 0.0, False)] for place in range(6)]
    on = [[(0.3, max(0, n - 1), 0.0, False), (0.7, (n + 1) % 6, 8.0 * (n == 5), False)] for n in range(6)]
    return tabulated(list(zip(back, on)), np.eye(6)[0], 50)


def deep_chain(depth: int = 10) -> Textbook:
    """Osband's deep sea: each step right costs a little, and only `depth` of them in a row find the prize."""
    rightwards = np.random.default_rng(0).integers(2, size=depth * depth)

    def outcome(state: int, action: int) -> Outcome:
        (row, column), right = divmod(state, depth), action == rightwards[state]
        next_column = min(depth - 1, column + 1) if right else max(0, column - 1)
        reward = (column == depth - 1) - 0.01 / depth if right else 0.0
        return 1.0, (row + 1) * depth + next_column, reward, row == depth - 1

    outcomes = [[[outcome(state, action)] for action in range(2)] for state in range(depth * depth)]
    return tabulated(outcomes, np.eye(depth * depth)[0], depth)


def blackjack() -> Textbook:
    """Gymnasium's rules with an endless deck. A hand is its sum, and whether an ace is 11."""

    def with_card(total: int, soft: bool, card: int) -> tuple[int, bool]:
        hard = total - 10 * soft + card
        return (hard + 10, True) if (soft or card == 1) and hard <= 11 else (hard, False)

    @functools.cache
    def dealer_ends(total: int, soft: bool) -> list[tuple[float, int]]:
        if total >= 17:
            return [(1.0, total if total <= 21 else 0)]
        return [(p * q, end) for card, p in _CARDS.items() for q, end in dealer_ends(*with_card(total, soft, card))]

    @functools.cache
    def stick(total: int, shown: int) -> list[Outcome]:
        ends = dealer_ends(*with_card(0, False, shown))
        return [(sum(p for p, end in ends if np.sign(total - end) == won), 0, won, True) for won in (-1, 0, 1)]

    def hit(hand: tuple[int, bool], shown: int) -> list[Outcome]:
        hands = [(p, with_card(*hand, card)) for card, p in _CARDS.items()]
        return [(p, 0, -1.0, True) if new[0] > 21 else (p, states.index((new, shown)), 0.0, False) for p, new in hands]

    hands = [(total, False) for total in range(4, 22)] + [(total, True) for total in range(12, 22)]
    states, starts = [(hand, shown) for hand in hands for shown in _CARDS], np.zeros(len(hands) * len(_CARDS))
    for first, second, shown in np.ndindex(10, 10, 10):
        hand = with_card(*with_card(0, False, first + 1), second + 1)
        starts[states.index((hand, shown + 1))] += _CARDS[first + 1] * _CARDS[second + 1] * _CARDS[shown + 1]
    return tabulated([(stick(hand[0], shown), hit(hand, shown)) for hand, shown in states], starts, 20)


def mountain_car() -> Textbook:
    """Gymnasium's equations, with the place and the speed in 12 bins each."""
    return Textbook(_CAR_BINS * _CAR_BINS, 3, 200, np.zeros(2), _place_car, _push_car)


@rule
def _place_car(car: Floats, rng: Ints) -> int:
    car[0], car[1] = -0.6 + 0.2 * uniform(rng), 0.0
    return _bin_of(car)


@rule
def _push_car(car: Floats, rng: Ints, state: int, action: int) -> tuple[int, float]:
    speed = min(0.07, max(-0.07, car[1] + 0.001 * (action - 1) - 0.0025 * math.cos(3 * car[0])))
    car[0] = max(-1.2, car[0] + speed)
    car[1] = 0.0 if car[0] == -1.2 else speed
    return _CAR_BINS * _CAR_BINS if car[0] >= 0.5 else _bin_of(car), -1.0


@rule
def _bin_of(car: Floats) -> int:
    return int((car[0] + 1.2) / 1.8 * _CAR_BINS) * _CAR_BINS + min(
        _CAR_BINS - 1, int((car[1] / 0.14 + 0.5) * _CAR_BINS)
    )


def windy_grid() -> Textbook:
    """Sutton and Barto's windy gridworld, with gusts: a wind may be one cell weaker or stronger."""
    winds, moves = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0), ((0, 1), (1, 0), (0, -1), (-1, 0))

    def outcome(x: int, y: int) -> Outcome:
        state = min(6, max(0, y)) * 10 + min(9, max(0, x))
        return 1 / 3, state, -1.0, state == 37

    outcomes = [
        [[outcome(x + right, y + up + winds[x] + gust * (winds[x] > 0)) for gust in (-1, 0, 1)] for right, up in moves]
        for y, x in np.ndindex(7, 10)
    ]
    return tabulated(outcomes, np.eye(70)[30], 200)


def shop() -> Textbook:
    """A shelf holds 8. Each day 0 to 4 are wanted, at 4 each. An order costs 3 and 1 each, and a night's keep 0.2."""

    def outcome(stock: int, ordered: int, wanted: int) -> Outcome:
        on_shelf = min(8, stock + ordered)
        sold = min(on_shelf, wanted)
        return 0.2, on_shelf - sold, 4 * sold - 3 * (ordered > 0) - ordered - 0.2 * (on_shelf - sold), False

    outcomes = [[[outcome(stock, order, n) for n in range(5)] for order in (0, 2, 4, 6)] for stock in range(9)]
    return tabulated(outcomes, np.eye(9)[0], 50)


def cart_pole() -> Textbook:
    """Gymnasium's equations, in the 162 boxes of Barto, Sutton and Anderson."""
    return Textbook(_BOXES, 2, 200, np.zeros(4), _stand_pole, _push_cart)


@rule
def _stand_pole(cart: Floats, rng: Ints) -> int:
    for index in range(4):
        cart[index] = 0.1 * uniform(rng) - 0.05
    return _box_of(cart)


@rule
def _push_cart(cart: Floats, rng: Ints, state: int, action: int) -> tuple[int, float]:
    """`cart` is the place, the speed, the pole's angle and its rate."""
    sin, cos = math.sin(cart[2]), math.cos(cart[2])
    push = (20.0 * action - 10.0 + 0.05 * cart[3] * cart[3] * sin) / 1.1
    tipping = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - cos * cos / 11))
    cart[0] += 0.02 * cart[1]
    cart[1] += 0.02 * (push - tipping * cos / 22)
    cart[2] += 0.02 * cart[3]
    cart[3] += 0.02 * tipping
    return _BOXES if abs(cart[0]) > 2.4 or abs(cart[2]) > math.radians(12) else _box_of(cart), 1.0


@rule
def _box_of(cart: Floats) -> int:
    box = 0
    for degrees in (-6, -1, 0, 1, 6):
        box += cart[2] > math.radians(degrees)
    for value, edge in ((cart[0], 0.8), (cart[1], 0.5), (cart[3], math.radians(50))):
        box = 3 * box + (value > -edge) + (value > edge)
    return box
