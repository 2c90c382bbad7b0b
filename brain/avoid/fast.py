"""Whole simulated runs of `avoid` in one compiled call, made of the same rules that a single run interprets."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from brain import q_table
from brain.advice.coach import Coach, ask_expert, wants_advice
from brain.avoid import advised, rules
from brain.avoid.rules import Score, Task, reward_of, state_of, tally
from brain.compiled import as_arrays, compile_rule, write_row
from brain.learners import learner_of
from brain.learners.agent import EPSILON, Agent
from hw.rover import IR_CM_PER_PERCENT
from hw.support.settings import Settings
from sim.arena import walls_of
from sim.rover_world import HEADING, PRESSED, World, X, Y, drive, make_world, sense_ir, sense_ultrasonic
from sim.rules import Floats, rule

LOGGED = ("state", "action", "epsilon", "next_state", "bumped", "touching", "ir", "echo", "ran_s", "x", "y", "heading")


class Run(NamedTuple):
    agent: Agent
    coach: Coach
    score: Score
    rewards: Floats  # of each step
    log: Floats  # a row of LOGGED for each step, or empty


class Simulator:
    """Runs of one condition. To run a table of your own, change a `fresh_agent` and pass it to `run`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._walls = walls_of(settings["arena"])
        self._shape = rules.shape_of(settings)
        self.task = as_arrays(rules.make_task(settings))
        learner = learner_of(settings)
        self._run_steps = _compiled_loop(learner.choose, learner.learn)
        self._factors = np.array(advised.advice_factors(settings))
        self._policy = q_table.read_table(settings["policy"]) if settings["policy"] else None

    def fresh_agent(self, seed: int) -> Agent:
        settings = self.settings
        agent = rules.agent_for(settings, seed, self._shape)
        if self._policy:
            q_table.load_policy(agent, self._policy, rules.state_names(settings), settings["actions"], settings)
        return as_arrays(agent)

    def run(self, seed: int, agent: Agent | None = None, log_steps: bool = False) -> Run:
        steps = self.settings["steps"]
        log = np.empty((steps if log_steps else 0, len(LOGGED)))
        coach = as_arrays(advised.coach_for(self.settings, seed))
        run = Run(agent or self.fresh_agent(seed), coach, as_arrays(rules.make_score()), np.empty(steps), log)
        self._run_steps(as_arrays(make_world(self.settings, seed, self._walls)), self.task, self._factors, *run)
        return run


@rule
def _sense(world: World, task: Task, since_s: float, both: bool) -> tuple[int, float, float]:
    """Each sensor has its own random stream, so leaving out the unused one changes nothing."""
    ir = sense_ir(world) if both or not task.ultrasonic else 0
    echo = sense_ultrasonic(world, since_s) if both or task.ultrasonic else 0.0
    return ir, echo, echo if task.ultrasonic else ir * IR_CM_PER_PERCENT


@functools.cache
def _compiled_loop(choose: Callable[..., int], learn: Callable[..., None]) -> Callable[..., None]:
    def run_steps(
        world: World, task: Task, factors: Floats, agent: Agent, coach: Coach, score: Score, rewards: Floats, log: Any
    ) -> None:
        logging, body = len(log) > 0, world.body
        state = state_of(task, False, _sense(world, task, 0.0, logging)[2], -1, 0)
        new_stretch = True
        for step in range(len(rewards)):
            if new_stretch and wants_advice(coach):
                ask_expert(coach)
                advised.take_advice(agent, coach, factors)
            epsilon, action = agent.rates[EPSILON], choose(agent, state)
            bumped, ran_s = drive(world, task.left_mm_s[action], task.right_mm_s[action], task.step_s)
            ir, echo, distance_cm = _sense(world, task, task.step_s, logging)
            next_state = state_of(task, body[PRESSED] > 0.0, distance_cm, state, action)
            reward = rewards[step] = reward_of(task, action, bumped)
            learn(agent, state, action, reward, next_state)
            tally(task, agent, score, state * agent.actions + action, reward, bumped)
            new_stretch = advised.follow_stretch(task, agent, score, coach)
            if logging:
                choice = float(state), float(action), epsilon, float(next_state)
                sensed = 1.0 if bumped else 0.0, body[PRESSED], float(ir), echo
                write_row(log, step, choice + sensed + (ran_s, body[X], body[Y], body[HEADING]))
            state = next_state

    return compile_rule(run_steps)
