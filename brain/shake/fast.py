"""Whole simulated runs of `shake` in one compiled call, made of the same rules that a single run interprets."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from brain.advice.coach import ADVISED, Coach, ask_expert, wants_advice
from brain.compiled import as_arrays, compile_rule, write_row
from brain.learners.agent import Agent
from brain.shake import episode as rules
from brain.shake import records, shakers
from brain.shake.episode import ALL_MOVES, MOVES_DONE, MOVES_PLANNED, STATE, Episode, Task
from brain.shake.moves import Moves
from brain.shake.records import intervention_row
from hw.support.settings import Settings
from sim.bag import CLOCK, KNOT, TANGLE, Bag, fill, make_bag, shake_once, swing_effect


class Run(NamedTuple):
    agent: Agent
    coach: Coach
    episode: Episode
    episode_rows: Any
    step_rows: Any  # empty unless steps are logged
    intervention_rows: Any


class Simulator:
    """Runs of one condition."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.moves = settings, Moves(settings)
        self._task = as_arrays(rules.make_task(settings, self.moves))
        self._effects = np.array([swing_effect(settings, move) for move in self.moves.arm_moves])
        self._factors = np.array(shakers.advice_factors(settings, self.moves))
        self._run_episodes = _compiled_loop(shakers.shaker_of(settings))

    def fresh_agent(self, seed: int) -> Agent:
        agent = shakers.agent_for(self.settings, seed, self.moves)
        shakers.start_from_policy(agent, self.settings, self.moves)
        return as_arrays(agent)

    def run(self, seed: int, agent: Agent | None = None, log_steps: bool = False) -> Run:
        episodes = self.settings["episodes"]
        run = Run(
            agent or self.fresh_agent(seed),
            as_arrays(shakers.coach_for(self.settings, seed)),
            as_arrays(rules.make_episode(self._task)),
            np.empty((episodes, len(records.EPISODE_COLUMNS))),
            np.empty((episodes * self._task.max_moves * log_steps, len(records.step_columns(self.moves)))),
            np.empty((episodes, len(records.INTERVENTION_COLUMNS))),
        )
        self._run_episodes(as_arrays(make_bag(self.settings, seed)), self._effects, self._factors, self._task, *run)
        return run._replace(
            step_rows=run.step_rows[: int(run.episode.totals[ALL_MOVES])],
            intervention_rows=run.intervention_rows[: run.coach.counts[ADVISED]],
        )


@functools.cache
def _compiled_loop(shaker: shakers.Shaker) -> Callable[..., None]:
    begin, choose, learn, finish, worth_asking, take_advice = shaker

    def run_episodes(
        bag: Bag,
        effects: Any,
        factors: Any,
        task: Task,
        agent: Agent,
        coach: Coach,
        episode: Episode,
        episode_rows: Any,
        step_rows: Any,
        intervention_rows: Any,
    ) -> None:
        counts, moves_run = episode.counts, 0
        for number in range(len(episode_rows)):
            if wants_advice(coach) and worth_asking(agent):
                ask_expert(coach)
                take_advice(agent, coach.words, factors)
                write_row(intervention_rows, coach.counts[ADVISED] - 1, intervention_row(coach))
            fill(bag)
            rules.begin_episode(task, agent, coach, episode)
            begin(agent)
            while not rules.is_over(task, episode):
                if counts[MOVES_PLANNED] == counts[MOVES_DONE]:
                    rules.plan_moves(choose, task, agent, episode)
                state, action = counts[STATE], episode.plan[counts[MOVES_DONE]]
                fallen = shake_once(bag, effects[action, 0], effects[action, 1])
                reward = rules.learn_move(learn, task, agent, episode, fallen, bag.hidden[CLOCK])
                if len(step_rows):
                    knot, tangle = bag.hidden[KNOT], bag.hidden[TANGLE]
                    write_row(
                        step_rows, moves_run, rules.step_row(agent, coach, episode, state, reward, fallen, knot, tangle)
                    )
                    moves_run += 1
            finish(task, agent, episode)
            write_row(episode_rows, number, rules.end_episode(task, agent, coach, episode))

    return compile_rule(run_episodes)
