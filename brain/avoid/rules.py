"""The rules of `avoid`: from a reading to a state and a reward, and the running scores."""

from __future__ import annotations

import math
from typing import NamedTuple

from brain.avoid import ACTIONS, MEMORIES
from brain.learners import learner_of
from brain.learners.agent import EPSILON, Agent, Shape, make_agent
from hw.rover import NO_ECHO_CM
from hw.support.settings import Settings
from sim.rules import Floats, Ints, rule

NO_MEMORY, LAST_ACTION, LAST_READING, LAST_ECHO = range(4)
STEPS, COLLISIONS = range(2)
TOTAL, STRETCH = range(2)
RECENT_STEPS = 100


class Task(NamedTuple):
    left_mm_s: Floats  # these three by action
    right_mm_s: Floats
    rewards: Floats
    bump_reward: float
    step_s: float
    ultrasonic: bool
    edges_cm: Floats
    memory: int
    epsilon_decay: float
    epsilon_end: float
    learning: bool
    stretch_steps: int


class Score(NamedTuple):
    counts: Ints  # STEPS, COLLISIONS
    rewards: Floats  # in TOTAL, and in this STRETCH of steps
    recent_rewards: Floats  # a ring


def make_task(settings: Settings) -> Task:
    actions, speed = [ACTIONS[name] for name in settings["actions"]], settings["speed_mm_s"]
    return Task(
        left_mm_s=[left * speed for left, _, _ in actions],
        right_mm_s=[right * speed for _, right, _ in actions],
        rewards=[settings["rewards"][kind] for _, _, kind in actions],
        bump_reward=settings["rewards"]["bump"],
        step_s=settings["step_s"],
        ultrasonic=settings["sensor"] == "ultrasonic",
        edges_cm=settings["distance_bins_cm"],
        memory=MEMORIES.index(settings["memory"]),
        epsilon_decay=settings["epsilon_decay"],
        epsilon_end=settings["epsilon_end"],
        learning=not settings["frozen"],
        stretch_steps=settings["stretch_steps"],
    )


def make_score() -> Score:
    return Score([0, 0], [0.0, 0.0], [0.0] * RECENT_STEPS)


def shape_of(settings: Settings) -> Shape:
    states, bins = range(len(state_names(settings))), len(settings["distance_bins_cm"]) + 1
    motions = [(left + right, right - left) for left, right, _ in map(ACTIONS.__getitem__, settings["actions"])]
    return Shape(
        actions=len(motions),
        open_actions=[range(len(motions))] * len(states),
        # Against a wall, what the range sensor says hardly matters.
        stands_for=[state - state % bins if state // bins % 2 else state for state in states],
        undoes=[
            speed < 0 < next_speed or turn * next_turn < 0
            for speed, turn in motions
            for next_speed, next_turn in motions
        ],
    )


def agent_for(settings: Settings, seed: int, shape: Shape) -> Agent:
    agent = make_agent(settings, seed, shape, learner_of(settings).make_memory(settings, shape))
    agent.rates[EPSILON] = 0.0 if settings["frozen"] else max(settings["epsilon_start"], settings["epsilon_end"])
    return agent


def state_names(settings: Settings) -> list[str]:
    """In the order of `state_of`."""
    edges = [f"{edge:g}" for edge in settings["distance_bins_cm"]]
    bins = [f"{low}-{high} cm" for low, high in zip(["0", *edges], edges)] + [edges[-1] + "+ cm"]
    remembered = {
        "none": [""],
        "action": [" after " + action for action in settings["actions"]],
        "reading": [" after " + distance for distance in bins],
        "echo": ["", " then no echo"],
    }[settings["memory"]]
    return [f"{touch} {distance}{past}" for past in remembered for touch in ("free", "bump") for distance in bins]


@rule
def state_of(task: Task, touch: bool, distance_cm: float, last_state: int, last_action: int) -> int:
    """At the start of a run, `last_state` is -1 (taken as far) and `last_action` 0."""
    bins, distance_bin, remembered = len(task.edges_cm) + 1, 0, 0
    for i in range(bins - 1):
        distance_bin += distance_cm >= task.edges_cm[i]
    if task.memory == LAST_ACTION:
        remembered = last_action
    elif task.memory == LAST_READING:
        remembered = last_state % bins
    elif task.memory == LAST_ECHO and distance_cm >= NO_ECHO_CM:
        remembered, distance_bin = 1, last_state % bins
    return (2 * remembered + touch) * bins + distance_bin


@rule
def reward_of(task: Task, action: int, bumped: bool) -> float:
    return task.bump_reward if bumped else task.rewards[action]


@rule
def tally(task: Task, agent: Agent, score: Score, cell: int, reward: float, bumped: bool) -> None:
    """The bookkeeping after each step, and the exploration schedule."""
    score.recent_rewards[score.counts[STEPS] % RECENT_STEPS] = reward
    score.rewards[TOTAL] += reward
    score.rewards[STRETCH] += reward
    score.counts[STEPS] += 1
    score.counts[COLLISIONS] += bumped
    if task.learning:
        agent.tries[cell] += 1
        agent.rates[EPSILON] = max(task.epsilon_end, agent.rates[EPSILON] * task.epsilon_decay)


def scores_of(score: Score) -> dict[str, float]:
    steps = int(score.counts[STEPS])
    return {
        "total_reward": float(score.rewards[TOTAL]),
        "mean_reward_last_100": math.fsum(score.recent_rewards) / max(1, min(steps, RECENT_STEPS)),
        "collisions": int(score.counts[COLLISIONS]),
    }
