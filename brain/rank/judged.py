"""An entry and a teacher's task as one `Task`, which the usual step runs.

Its states and actions are the entry's. Its points, scores, endings and recovery are the teacher's. Each side's rules
see a step in their own terms: their own states, their own names for the actions, and their own memory.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from brain.core.recovery import ANSWERS
from brain.core.scores import BY_POINTS
from brain.core.senses import TOLD
from brain.core.step import NO_STATE, Labels, Parts
from brain.core.task import Task
from brain.engine.setup import Engine
from brain.engine.simulator import CompiledStep
from brain.files.translate import NotCompilable, compilable_rule, compilable_task
from brain.learners import FROZEN, Learner
from sim.rules import Floats, Ints, as_named, rule

NO_COUNTERPART = -1  # the teacher's rules then see the last of their labels, which is this name:
_ANOTHER_ACTION = "another action"
# The joint memory begins with the teacher's view of the step. The teacher's own memory follows, and then the entry's.
_ACTION, _LAST_STATE, _STATE, _TEACHERS_MEMORY = range(4)
_SENSED_END, _ANSWERS = -len(TOLD), len(ANSWERS)


class Side(NamedTuple):
    """The teacher's or the entry's part in the joint task."""

    parts: Parts
    labels: Labels
    rule_labels: Labels


class Constants(NamedTuple):
    teacher: Labels
    entry: Labels
    entrys_rule: Labels
    counterparts: Ints  # by the entry's action: the teacher's
    entrys_memory: int  # where that is in the joint one


class JointRules(NamedTuple):
    state: Callable[[Any], int]
    reward: Callable[[Any], float]
    ended: Callable[[Any], bool]
    cut_off: Callable[[Any], bool]
    score: Callable[[Any, Floats], None]
    recover: Callable[[Any], int]
    policy: Callable[[Any], int]


class JudgedEngine(Engine):
    """Has the teacher's settings, and learns nothing. It drives by the entry's rule, or else by a table."""

    def __init__(self, teacher: Engine, entry: Engine, counterparts: list[int], compiled: bool = False) -> None:
        """If `compiled`, the rules are for numba alone. That may raise `NotCompilable`."""
        self._teacher, self._entry, self._counterparts = teacher, entry, counterparts
        if compiled:
            if NO_COUNTERPART in counterparts:
                raise NotCompilable("the contest's compiled rules have no name for one of its actions")
            judge, player = _compilable(teacher, teacher.task), _compilable(entry, _without_judging(entry.task))
            rules, entrys_memory = _compilable_rules(judge.parts, player.parts), len(teacher.task.memory)
        else:
            judge, player = _interpreted(teacher), _interpreted(entry)
            judge = judge._replace(labels=judge.labels._replace(actions=[*judge.labels.actions, _ANOTHER_ACTION]))
            rules, entrys_memory = _joint_rules(judge.parts, player.parts, _at_place), 1
        self.inner_rules = tuple(part for part in (*judge.parts, *player.parts) if callable(part))
        self._policy = rules.policy if entry.rule else None
        labels = judge.labels, player.labels, player.rule_labels
        constants = Constants(*labels, counterparts, _TEACHERS_MEMORY + entrys_memory)
        task = _joint_task(teacher.task, entry.task, rules, constants)
        super().__init__(teacher.settings | {"frozen": True}, task, FROZEN)
        self.params = self.params._replace(rule_labels=self.params.labels)

    def afresh(self, **changes: Any) -> JudgedEngine:
        return JudgedEngine(self._teacher.afresh(**changes), self._entry.afresh(**changes), self._counterparts)

    def for_numba(self) -> JudgedEngine:
        return JudgedEngine(self._teacher, self._entry, self._counterparts, compiled=True)

    def parts_with(self, task: Task, learner: Learner, rule: Callable[[Any], int] | None) -> Parts:
        return super().parts_with(task, learner, self._policy)

    def first_memory(self) -> Any:
        return [0, NO_STATE, NO_STATE, self._teacher.first_memory(), self._entry.first_memory()]


def _joint_task(teacher: Task, entry: Task, rules: JointRules, constants: Constants) -> Task:
    body = copy.copy(teacher.body)
    body.fields = tuple(sorted({*teacher.body.fields, *entry.body.fields}))
    flat_memory = [0, NO_STATE, NO_STATE, *teacher.memory.values(), *entry.memory.values()]
    teachers_moves = [*zip(teacher.actions, teacher.motor_values), *teacher.recovery_moves]
    return Task(
        title=teacher.title,
        body=body,
        states=entry.states,
        actions=entry.actions,
        motor_values=entry.motor_values,
        advice=entry.advice,
        state=rules.state,
        reward=rules.reward,
        ended=rules.ended if teacher.ended else None,
        cut_off=rules.cut_off if teacher.cut_off else None,
        score=rules.score if teacher.score else None,
        recover=rules.recover if teacher.recover else None,
        recovery_moves=teachers_moves if teacher.recover else (),
        scores=teacher.scores,
        tallied=teacher.tallied,
        constants=constants,
        memory={str(place): value for place, value in enumerate(flat_memory)},  # as compiled runs lay it out
    )


def _interpreted(engine: Engine) -> Side:
    return Side(engine.parts, engine.params.labels, engine.params.rule_labels)


def _compilable(engine: Engine, task: Task) -> Side:
    labels, policy = engine.params.labels, None
    compilable, rule_labels = task, None
    if task.file:
        compilable, labels = compilable_task(engine.programs.of(task.file), task)
    if engine.rule:
        policy, rule_labels = compilable_rule(engine.programs.of(engine.rule.file), task)
    parts = engine.parts_with(compilable, FROZEN, policy)._replace(step_type=CompiledStep)
    return Side(parts, labels, rule_labels or labels)


def _without_judging(task: Task) -> Task:
    """Entries that differ only in what is left out here share their machine code."""
    task = task._replace(scores=BY_POINTS, score=None, recover=None)
    return task if task.memory else task._replace(reward=None, ended=None)


@functools.cache
def _compilable_rules(teacher: Parts, entry: Parts) -> JointRules:
    return _joint_rules(teacher, entry, _from_place, rule)


def _at_place(memory: list[Any], place: int) -> tuple[Any]:
    return (memory[place],)


@rule
def _from_place(memory: Floats, place: int) -> tuple[Floats]:
    """In a tuple, since a compiled rule cannot return a bare slice."""
    return (memory[place:],)


def _joint_rules(
    teacher: Parts, entry: Parts, memory_at: Callable[[Any, int], Any], marked: Callable[[Any], Any] = lambda each: each
) -> JointRules:
    # numba takes functions from a closure, but not from a tuple.
    teachers_step, teachers_state, teachers_reward = teacher.step_type, teacher.state, teacher.reward
    teachers_ended, teachers_cut_off = teacher.ended, teacher.cut_off
    entrys_step, entrys_state, entrys_reward, entrys_ended = entry.step_type, entry.state, entry.reward, entry.ended
    optional: Any = teacher.score, teacher.recover, entry.rule
    teachers_score, teachers_recover, entrys_policy = optional

    @marked
    def for_teacher(step: Any) -> Any:
        seen, memory = step.memory, memory_at(step.memory, _TEACHERS_MEMORY)[0]
        told = int(seen[_ACTION]), int(seen[_LAST_STATE]), int(seen[_STATE])
        return _retold(teachers_step, step, step.constants.teacher, told, memory)

    @marked
    def for_entry(step: Any, labels: Labels) -> Any:
        memory = memory_at(step.memory, step.constants.entrys_memory)[0]
        return _retold(entrys_step, step, labels, (step.action, step.last_state, step.state), memory)

    def state(step: Any) -> int:
        seen = step.memory
        if step.number == 0:
            seen[_ACTION], seen[_STATE] = 0, NO_STATE
        else:
            seen[_ACTION] = step.constants.counterparts[step.action]
        seen[_LAST_STATE] = seen[_STATE]
        seen[_STATE] = teachers_state(for_teacher(step))
        return entrys_state(for_entry(step, step.constants.entry))

    def reward(step: Any) -> float:
        # The entry's own answers count for nothing, but its states may go by what these two note in its memory.
        own = for_entry(step, step.constants.entry)
        entrys_reward(own)
        entrys_ended(own)
        return teachers_reward(for_teacher(step))

    def ended(step: Any) -> bool:
        return teachers_ended(for_teacher(step))

    def cut_off(step: Any) -> bool:
        return teachers_cut_off(for_teacher(step))

    def score(step: Any, values: Floats) -> None:
        teachers_score(for_teacher(step), values)

    def recover(step: Any) -> int:
        answer = teachers_recover(for_teacher(step))
        return answer if answer < _ANSWERS else answer + len(step.constants.counterparts)

    def policy(step: Any) -> int:
        return entrys_policy(for_entry(step, step.constants.entrys_rule))

    return JointRules(*map(marked, (state, reward, ended, cut_off, score, recover, policy)))


@rule
def _retold(step_type: Any, step: Any, labels: Labels, told: tuple[int, int, int], memory: Any) -> Any:
    action, last_state, state = told
    names = labels.actions[action], labels.states[last_state], labels.states[state]
    return as_named(step_type, step[:_SENSED_END] + names + (step.number, memory, labels.constants))
