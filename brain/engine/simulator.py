"""Whole simulated runs in one call, compiled where they can be, made of the same rules that a single run interprets."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from brain.advice.coach import ask_expert, wants_advice
from brain.core import step
from brain.core.recovery import NO_MOVE, follow_answer, note_step
from brain.core.step import Run, Terms, never_ends
from brain.core.travel import follow
from brain.engine.lookup import engine_for
from brain.engine.model import Model
from brain.engine.setup import Engine
from brain.files.acceleration import Accelerated, compilable, with_rows
from brain.files.translate import compilable_task
from brain.jit.compiler import as_arrays, compile_rule, copier, write_row
from brain.learners.agent import next_action
from brain.store import q_table
from hw.support.settings import Settings
from sim.rng import generator
from sim.rules import Floats

# The first columns of a log. The body's own follow.
LOGGED = ("state", "action", "epsilon", "next_state", "explored", "ended")
_SAMPLE_STEPS = 300


class Features(NamedTuple):
    """A loop is compiled without those that a run lacks, which is quicker to compile and to run."""

    ends: bool
    advised: bool
    frozen: bool
    logging: bool


class Simulated(NamedTuple):
    run: Run
    rewards: Floats  # of each step
    log: Floats  # a row for each step, or none


class Simulator(Accelerated[Simulated]):
    def __init__(self, engine: Engine) -> None:
        self.engine, self.settings = engine, engine.settings
        self.model = model_of(engine)
        self.make_world = self.model.world_maker(self.settings)
        self._policy = q_table.read_table(self.settings["policy"]) if self.settings["policy"] else None
        self.accelerate(self.settings, _SAMPLE_STEPS)

    def compile(self) -> tuple[Any, ...]:
        engine, task, terms = self.engine, self.engine.task, self.engine.terms
        memory: Any = np.empty(0)
        if task.file:
            task, action_codes, memory = compilable_task(engine.programs.of(task.file), task)
            labels = list(range(len(task.states)))
            terms = terms._replace(state_labels=labels, action_labels=action_codes, constants=task.constants)
        learner, self._learner_constants = compilable(engine.programs, self.settings, engine.learner)
        self.terms: Terms = as_arrays(terms)
        self._rigs = [as_arrays(self.model.make_rig(task, self.settings, logging)) for logging in (False, True)]
        self.rig = self._rigs[False]
        self._copy_of_run = copier(as_arrays(self._new_run(engine, 0)._replace(memory=memory)))
        self.recover = task.recover
        self.rules = (
            task.state,
            task.reward,
            task.ended or never_ends,
            learner.choose,
            learner.learn,
            learner.begin_episode,
        )
        return self.rules

    def play(self, compiled: bool, seed: int, length: int, logging: bool) -> Simulated:
        return (self._compiled if compiled else self._interpreted)(seed, length, logging)

    def table_of(self, result: Simulated) -> Floats:
        return result.run.agent.q

    def run(self, seed: int, log_steps: bool = False) -> Simulated:
        return self.fastest(seed, self.settings["steps"], log_steps)

    def features(self, logging: bool) -> Features:
        engine = self.engine
        return Features(bool(engine.task.ended), engine.learner.takes_advice, self.settings["frozen"], logging)

    def fresh_run(self, seed: int) -> Run:
        """For compiled rules."""
        run = self._copy_of_run()
        run.agent.rng[:], run.coach.rng[:] = generator(seed, "agent"), generator(seed, "expert")
        if self._learner_constants is None:
            return run
        return run._replace(agent=with_rows(run.agent, self._learner_constants))

    def _compiled(self, seed: int, steps: int, logging: bool) -> Simulated:
        simulated = self._blank(self.fresh_run(seed), steps, logging)
        world = as_arrays(self.make_world(seed))
        _compiled_loop(self.model, self.rules, self.features(logging), self.recover)(
            world, self._rigs[logging], self.terms, *simulated
        )
        return simulated

    def _interpreted(self, seed: int, steps: int, logging: bool) -> Simulated:
        engine = self.engine.afresh(seed=seed)
        task, learner = engine.task, engine.learner
        simulated = self._blank(self._new_run(engine, seed), steps, logging)
        rules = task.state, task.reward, engine.has_ended, learner.choose, learner.learn, learner.begin_episode
        rig = self.model.make_rig(task, self.settings, logging)
        loop = make_loop(self.model, rules, self.features(logging), task.recover)
        loop(self.make_world(seed), rig, engine.terms, *simulated)
        return simulated

    def _new_run(self, engine: Engine, seed: int) -> Run:
        run = engine.new_run(seed)
        if self._policy:
            engine.start_from(run, self._policy)
        return run

    def _blank(self, run: Run, steps: int, logging: bool) -> Simulated:
        columns = len(LOGGED) + len(self.model.decimals)
        return Simulated(run, np.empty(steps), np.empty((steps if logging else 0, columns)))


def make_loop(model: Model, rules: tuple[Any, ...], features: Features, recover: Any = None) -> Callable[..., None]:
    """Without the task's `recover`, the robot is put back after every ending."""
    look, move, put_back, place, logged = model.look, model.move, model.put_back, model.place, model.logged
    state_of, reward_of, has_ended, choose, learn, forget = rules
    ends, advised, frozen, logging = features
    recovers = recover is not None

    def run_steps(world: Any, rig: Any, terms: Terms, run: Run, rewards: Floats, log: Floats) -> None:
        agent, coach, now = run.agent, run.coach, run.now
        number, action, epsilon, recovering = 0, 0, 0.0, False
        while number < len(rewards):
            if not recovering and (number == 0 or now.ended):
                if ends:  # noqa: SIM102 (numba drops what hangs on a feature alone)
                    if now.ended:
                        put_back(world)
                step.begin_episode(state_of, forget, terms, run, look(world, rig))
            if advised:  # noqa: SIM102
                if wants_advice(coach):
                    ask_expert(coach)
                    step.take_advice(terms, run)
            if not recovering:
                epsilon, action = agent.rates.epsilon, next_action(choose, agent, now.state)
            sensed = move(world, rig, action)  # the only call, since each is compiled anew
            if not recovering:
                step.perceive(state_of, terms, run, action, sensed)
                step.judge(reward_of, has_ended, terms, run, sensed)
                if frozen:
                    step.escape_loops(run, sensed)
                if terms.flowing and not now.ended:
                    next_action(choose, agent, now.state)
                step.learn_step(learn, terms, run)
                if advised:
                    step.follow_stretch(terms, run)
                x, y = place(world)
                follow(run.travel, x, y, run.totals.steps)
                rewards[number] = now.reward
                if logging:
                    choice = float(now.last_state), float(action), epsilon, float(now.state)
                    write_row(log, number, choice + (1.0 * now.explored, 1.0 * now.ended) + logged(world, sensed))
                number += 1
            if recovers:
                if not recovering:
                    note_step(run.recovery, now.number, action)
                if now.ended:
                    answer = recover(step.recovery_step(terms, run, sensed))
                    if follow_answer(run.recovery, answer, now.number, agent.actions):
                        step.begin_episode(state_of, forget, terms, run, sensed)
                    action = run.recovery.progress.next_move
                    recovering = action != NO_MOVE

    return run_steps


@functools.cache
def _compiled_loop(model: Model, rules: tuple[Any, ...], features: Features, recover: Any) -> Callable[..., None]:
    return compile_rule(make_loop(model, rules, features, recover))


def simulator_for(settings: Settings) -> Simulator:
    return Simulator(engine_for(settings))


def model_of(engine: Engine) -> Model:
    return importlib.import_module(engine.task.body.model).model_for(engine.settings)
