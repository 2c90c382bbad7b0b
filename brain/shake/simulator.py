"""Whole simulated runs of `shake` in one call, compiled where they can be."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from brain.advice.coach import Coach, ask_expert, wants_advice
from brain.core.settings import RunSettings
from brain.files.acceleration import Accelerated, compilable, with_rows
from brain.files.programs import Programs
from brain.jit.compiler import as_arrays, compile_rule, write_row
from brain.learners import Learner
from brain.learners.agent import Agent
from brain.shake import agents, records
from brain.shake import episode as rules
from brain.shake.episode import Episode, EpisodeParams
from brain.shake.moves import Moves
from brain.shake.records import intervention_row
from hw.support import config
from sim.bag import Bag, BagConfig, fill, shake_once
from sim.rules import Floats

_SAMPLE_EPISODES = 3


class Run(NamedTuple):
    agent: Agent
    coach: Coach
    episode: Episode
    episode_rows: np.ndarray
    step_rows: np.ndarray  # empty unless steps are logged
    intervention_rows: np.ndarray


class ShakeSimulator(Accelerated[Run]):
    def __init__(self, settings: RunSettings, job_steps: float = math.inf) -> None:
        self.settings, self.moves = settings, Moves(settings)
        self._programs, self._bag = Programs(settings), config.fill(BagConfig, settings)
        self._learner = agents.learner_of(self.moves.config, self._programs)
        self._params = rules.make_params(self.moves)
        self._effects = [self._bag.swing_effect(move) for move in self.moves.arm_moves]
        self._factors = agents.advice_factors(self.moves, self._learner)
        self.steps_per_length = self._params.max_moves
        self.accelerate(settings, _SAMPLE_EPISODES, job_steps)

    def compile(self) -> tuple[Any, ...]:
        learner, self._learner_constants = compilable(self._programs, self.settings, self._learner)
        self._compilable, made_of = learner, agents.rules_of(self.moves.config, learner)
        self._fixed = np.array(self._effects), np.array(self._factors), as_arrays(self._params)
        self.loop = _compiled_loop(made_of)
        return made_of

    def play(self, compiled: bool, seed: int, length: int, logging: bool) -> Run:
        return (self._compiled if compiled else self._interpreted)(seed, length, logging)

    def numbers_of(self, result: Run) -> Floats:
        return result.agent.q

    def run(self, seed: int, log_steps: bool = False) -> Run:
        run = self.fastest(seed, self.moves.config.episodes, log_steps)
        return run._replace(
            step_rows=run.step_rows[: run.episode.totals.moves],
            intervention_rows=run.intervention_rows[: run.coach.counts.advised],
        )

    def _compiled(self, seed: int, episodes: int, logging: bool) -> Run:
        run = as_arrays(self._new_run(self._compilable, seed, episodes, logging))
        run = run._replace(agent=with_rows(run.agent, self._learner_constants))
        self.loop(as_arrays(self._bag.make_bag(seed)), *self._fixed, *run)
        return run

    def _interpreted(self, seed: int, episodes: int, logging: bool) -> Run:
        programs = Programs(self.settings)
        learner = agents.learner_of(self.moves.config, programs)
        programs.seed(seed)
        run = self._new_run(learner, seed, episodes, logging)
        loop = _make_loop(agents.rules_of(self.moves.config, learner))
        loop(self._bag.make_bag(seed), self._effects, self._factors, self._params, *run)
        return run

    def _new_run(self, learner: Learner, seed: int, episodes: int, logging: bool) -> Run:
        agent = agents.agent_for(self.settings, seed, self.moves, learner)
        agents.start_from_policy(agent, self.settings, self.moves)
        logged_moves = episodes * self._params.max_moves if logging else 0
        return Run(
            agent,
            agents.coach_for(self.moves.config, seed, learner),
            rules.make_episode(self._params),
            np.empty((episodes, len(records.EPISODE_COLUMNS))),
            np.empty((logged_moves, len(records.step_columns(self.moves)))),
            np.empty((episodes, len(records.INTERVENTION_COLUMNS))),
        )


@functools.cache
def _compiled_loop(learner: agents.EpisodeRules) -> Callable[..., None]:
    return compile_rule(_make_loop(learner))


def _make_loop(learner: agents.EpisodeRules) -> Callable[..., None]:
    begin, choose, learn, finish, advice_is_useful, take_advice = learner

    def run_episodes(
        bag: Bag,
        effects: Floats,
        factors: Floats,
        params: EpisodeParams,
        agent: Agent,
        coach: Coach,
        episode: Episode,
        episode_rows: np.ndarray,
        step_rows: np.ndarray,
        intervention_rows: np.ndarray,
    ) -> None:
        now, moves_run = episode.now, 0
        for number in range(len(episode_rows)):
            if wants_advice(coach) and advice_is_useful(agent):
                ask_expert(coach)
                take_advice(agent, coach.words, factors)
                write_row(intervention_rows, coach.counts.advised - 1, intervention_row(coach))
            fill(bag)
            rules.begin_episode(params, agent, coach, episode)
            begin(agent)
            while not rules.is_over(params, episode):
                if now.moves_planned == now.moves_done:
                    rules.plan_moves(choose, params, agent, episode)
                state, action = now.state, episode.plan[now.moves_done]
                fallen = shake_once(bag, effects[action][0], effects[action][1])
                reward = rules.learn_move(learn, params, agent, episode, fallen, bag.now.seconds)
                if len(step_rows):
                    row = rules.step_row(agent, coach, episode, state, reward, fallen, bag.now.knot, bag.now.tangle)
                    write_row(step_rows, moves_run, row)
                    moves_run += 1
            finish(params, agent, episode)
            write_row(episode_rows, number, rules.end_episode(params, agent, coach, episode))

    return run_episodes
