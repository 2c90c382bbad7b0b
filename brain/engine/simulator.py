"""Whole simulated runs in one call, compiled where they can be, made of the same step that a single run interprets."""

from __future__ import annotations

import collections
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from brain.advice.coach import ask_expert, wants_advice
from brain.core.policy import Policy
from brain.core.recovery import PUT_BACK
from brain.core.senses import STEP_FIELDS, TOLD
from brain.core.settings import RunSettings
from brain.core.step import LEARNED, NO_STATE, Params, Parts, Run, StepRules, is_over, make_step, take_advice
from brain.core.tallies import Tallies
from brain.core.task import Task
from brain.engine.models import model_of
from brain.engine.setup import Engine
from brain.files.acceleration import Accelerated, compilable, with_rows
from brain.files.translate import compilable_rule, compilable_task
from brain.jit.compiler import as_arrays, compile_rule, copier, write_row
from brain.store.q_table import QTable
from hw.senses import Reading
from sim.environment import Outcome
from sim.rng import generator
from sim.rules import Floats, generated, restore, rule, snapshot

# The first columns of a log. The body's own follow.
LOGGED = ("state", "action", "epsilon", "next_state", "signal", "explored", "ended", "cut_off", "as_taught")
_SAMPLE_STEPS = 300
# They have every field, but compiled rules read only those that their file mentions.
CompiledStep = collections.namedtuple("CompiledStep", STEP_FIELDS)  # type: ignore[misc]
CompiledOutcome = collections.namedtuple("CompiledOutcome", (*Outcome._fields, *TOLD))  # type: ignore[misc]


class Simulated(NamedTuple):
    run: Run
    rewards: Floats  # of each step
    tallies: Floats  # a row for each step: 1 if its episode is then over, and the task's own scores
    log: Floats  # a row for each step, or none


class Simulator(Accelerated[Simulated]):
    policy: Policy | None = None  # for an engine whose learner is a `follower`: the one to follow now
    table: QTable | None = None  # for a frozen engine: the one to drive by now

    def __init__(self, engine: Engine, job_steps: float = math.inf) -> None:
        """`job_steps` says how many steps are to be made with its rules. With 0 it only ever interprets them."""
        self.engine, self.settings = engine, engine.settings
        self.model = model_of(engine)
        self.make_world = self.model.world_maker(self.settings)
        self._first_run = engine.new_run(0)  # which each run is a copy of, since a policy's logs take long to learn
        engine.begin(self._first_run)
        self.slow_because = self.model.slow_because
        if job_steps and not self.slow_because:
            self.accelerate(self.settings, _SAMPLE_STEPS, job_steps)

    def compile(self) -> tuple[Any, ...]:
        engine, task, rule_of_file = self.engine, self.engine.task, self.engine.any_rule
        labels, rule_labels, choose = engine.params.labels, None, None
        if task.file:
            task, labels = compilable_task(engine.programs.of(task.file), task)
        if rule_of_file:
            choose, rule_labels = compilable_rule(engine.programs.of(rule_of_file.file), task)
        memory = np.array(list(task.memory.values()), float)
        learner, self._learner_constants = compilable(engine.programs, self.settings, engine.learner)
        step_type = CompiledStep if task.body.reading_type is Reading else CompiledOutcome
        self.parts = engine.parts_with(task, learner, choose)._replace(step_type=step_type)
        self.params: Params = as_arrays(engine.params._replace(labels=labels, rule_labels=rule_labels or labels))
        self.rigs = {logging: as_arrays(self._rig(logging)) for logging in (False, True)}
        self._copy_of_run = copier(as_arrays(self._first_run._replace(memory=memory)))
        self.loop = _compiled_loop(self.model.rules, self.parts, tuple(task.body.places))
        return tuple(part for part in self.parts if callable(part))

    def play(self, compiled: bool, seed: int, length: int, logging: bool) -> Simulated:
        columns = tuple(self.engine.task.body.places)
        if compiled:
            world, rig, params = as_arrays(self.make_world(seed)), self.rigs[logging], self.params
            run, loop = self.fresh_run(seed), self.loop
        else:
            engine = self.engine.afresh(seed=seed)
            world, rig, params = self.make_world(seed), self._rig(logging), engine.params
            step = _tallying(make_step(engine.parts), engine.task, world)
            run, loop = self._new_run(engine, seed), _make_loop(self.model.rules, step, engine.parts.advised, columns)
        if self.table:
            self.engine.start_from(run, self.table)
        if self.policy:
            run = run._replace(agent=run.agent._replace(memory=self.policy))
        tallies = np.empty((length, 1 + len(run.step_scores)))
        simulated = Simulated(run, np.empty(length), tallies, np.empty((length * logging, len(LOGGED) + len(columns))))
        loop(world, rig, params, *simulated)
        return simulated

    def numbers_of(self, result: Simulated) -> Floats:
        return np.concatenate([result.run.agent.q, result.run.total_scores, [result.run.totals.reward]])

    def run(self, seed: int, log_steps: bool = False) -> Simulated:
        return self.fastest(seed, self.engine.config.step.steps, log_steps)

    def fresh_run(self, seed: int) -> Run:
        """For compiled rules."""
        run = self._copy_of_run()
        run.agent.rng[:], run.coach.rng[:] = generator(seed, "agent"), generator(seed, "expert")
        run.teacher.rng[:] = generator(seed, "teacher")
        if self._learner_constants is None:
            return run
        return run._replace(agent=with_rows(run.agent, self._learner_constants))

    def _new_run(self, engine: Engine, seed: int) -> Run:
        run = engine.new_run(seed)
        if engine.config.table.policy:
            learned = snapshot({name: getattr(self._first_run, name) for name in LEARNED})
            restore(run, {**learned, "agent.rng": run.agent.rng})
        return run

    def _rig(self, logging: bool) -> Any:
        return self.model.make_rig(self.engine.task, self.engine.config.step, self.settings, logging)


def simulator_for(settings: RunSettings, job_steps: float = math.inf) -> Simulator:
    return Simulator(Engine(settings), job_steps=job_steps)


def _tallying(step: StepRules, task: Task, world: Any) -> StepRules:
    """Only a world that is a device, and so interpreted, keeps tallies."""
    tallies = Tallies(task.own_scores, task.tallied)

    def after_command(run: Run, params: Params, *place: float) -> None:
        tallies.score(world.truth(), run.step_scores)
        step.after_command(run, params, *place)

    return step._replace(after_command=after_command) if task.tallied else step


@functools.cache
def compiled_step(parts: Parts) -> StepRules:
    return StepRules(*map(rule, make_step(parts)))  # type: ignore[arg-type]


@functools.cache
def _compiled_loop(physics: tuple[Any, ...], parts: Parts, columns: tuple[int, ...]) -> Callable[..., None]:
    return compile_rule(_make_loop(physics, compiled_step(parts), parts.advised, columns))


def _make_loop(
    physics: tuple[Any, ...], step: StepRules, advised: bool, columns: tuple[int, ...]
) -> Callable[..., None]:
    """`columns` are the body's `places`."""
    (look, make_move, put_back, pose_of), (before_command, after_command, next_move) = physics, step
    cells_of = _cells_rule(columns)

    def run_steps(
        world: Any, rig: Any, params: Params, run: Run, rewards: Floats, tallies: Floats, log: Floats
    ) -> None:
        now, move = run.now, PUT_BACK
        while run.totals.steps < len(rewards):
            if move == PUT_BACK and now.state != NO_STATE:
                put_back(world)
            reading = look(world, rig) if move == PUT_BACK else make_move(world, rig, move)
            if before_command(run, params, move, reading):
                number, epsilon, (x_mm, y_mm, heading) = run.totals.steps, run.agent.rates.epsilon, pose_of(world)
                after_command(run, params, x_mm, y_mm)
                rewards[number], tallies[number, 0] = now.reward, is_over(now)
                for index in range(len(run.step_scores)):
                    tallies[number, 1 + index] = run.step_scores[index]
                if len(log):
                    choice = float(now.last_state), float(move), epsilon, float(now.state), float(now.signal)
                    cells = cells_of(reading[:] + (x_mm, y_mm, math.degrees(heading)))
                    marks = 1.0 * now.explored, 1.0 * now.ended, 1.0 * now.cut_off, 1.0 * now.as_taught
                    write_row(log, number, choice + marks + cells)
            if advised:  # noqa: SIM102 (numba drops what hangs on a constant alone)
                if run.totals.steps < len(rewards) and wants_advice(run.coach):
                    ask_expert(run.coach)
                    take_advice(run, params)
            move = next_move(run, params)

    return run_steps


@functools.cache
def _cells_rule(places: tuple[int, ...]) -> Callable[[tuple[Any, ...]], tuple[float, ...]]:
    return generated("values", "(" + "".join(f"1.0 * values[{place}], " for place in places) + ")")
