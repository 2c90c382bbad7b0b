"""Turns a user's task or learner into rules that numba can compile, or says what keeps it from being compiled.

The rules here call the file's rewritten functions, and raise wherever the interpreter's checks would.
"""

from __future__ import annotations

import ast
import hashlib
import pickle
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from brain.core.recovery import ANSWERS
from brain.core.step import Labels
from brain.core.task import Task
from brain.files.learner import full_learner, takes_by_teacher
from brain.files.program import Program
from brain.files.rewrite.constants import Constants
from brain.files.rewrite.kinds import AGENT, FLOATS, NAME, NUMBER, NUMBERS, ROWS, STEP, WHOLE, Kind, Value
from brain.files.rewrite.library import MODULES
from brain.files.rewrite.module import Module, NotCompilable
from brain.files.task import MAX_REWARD
from brain.jit.compiler import is_ours
from brain.learners import Learner
from sim.rules import rule

__all__ = ["CompilableLearner", "NotCompilable", "compilable_learner", "compilable_rule", "compilable_task"]


class CompilableLearner(NamedTuple):
    learner: Learner
    constants: tuple[Any, ...] | None = None  # if given, the agent's memory must be (its table by rows, these)


class _Entry(NamedTuple):
    """A rule that the engine calls. In its source, `{call}` stands for the call of the file's function."""

    source: str
    arguments: Sequence[Value]
    gives: Sequence[Kind] = ()  # the kinds of answer that it takes; none if only the answer's truth could matter


_STEP, _AGENT = Value("step", STEP), Value("learning", AGENT)
# A float holds any 32-bit int, so LLVM can drop the way there and back where one of these is used as an index.
_STATE, _ACTION, _NEXT_STATE = (Value(f"1.0 * np.int32({name})", WHOLE) for name in ("state", "action", "next_state"))
_TRANSITION = _STATE, _ACTION, Value("1.0 * reward", NUMBER), _NEXT_STATE
_BY_TEACHER = Value("1.0 * learning.choice.by_teacher", WHOLE)

# A task's first constant is the number of its states. If it recovers, the second lists what `recover` may answer.
_STATE_RULE = """
def state(step):
    constants = step.constants
    index = {call}
    if not 0 <= index < constants[0] or index != int(index):
        raise IndexError("not a state")
    return int(index)
"""
_NUMBER_RULE = f"""
def NAME(step):
    constants = step.constants
    points = {{call}}
    if not -{MAX_REWARD} <= points <= {MAX_REWARD}:
        raise ValueError("too large")
    return points + 0.0  # never -0.0, which an int cannot be
"""
_ENDED_RULE = """
def ended(step):
    constants = step.constants
    return {call}
"""
_RECOVER_RULE = """
def recover(step):
    constants = step.constants
    return int(exact.index_of(constants[1], {call}))
"""
_POLICY_RULE = """
def policy(step):
    constants = step.constants
    return int(exact.index_of(constants[0], {call}))
"""
_LEARN_ON_ROWS_RULE = """
def learn(learning, state, action, reward, next_state):
    rows, constants = learning.memory
    {call}
"""
_TASK = {
    "state": _Entry(_STATE_RULE, [_STEP], FLOATS),
    "reward": _Entry(_NUMBER_RULE.replace("NAME", "reward"), [_STEP], NUMBERS),
    "ended": _Entry(_ENDED_RULE, [_STEP]),
    "recover": _Entry(_RECOVER_RULE, [_STEP], [NAME]),
}
# A full learner's memory is its own, so its `constants` are a global, which is frozen into the machine code.
_FULL_LEARNER = {
    "learn": _Entry("def learn(learning, state, action, reward, next_state): {call}", [_AGENT, *_TRANSITION]),
    "choose": _Entry("def choose(learning, state): return int({call})", [_AGENT, _STATE], [WHOLE]),
    "begin_episode": _Entry("def begin_episode(learning): {call}", [_AGENT]),
}


def compilable_task(program: Program, task: Task) -> tuple[Task, Labels]:
    """The task with rules in place of the file's functions."""
    constants = Constants(task.states)
    module = Module(program, constants, task.memory, task.body.fields)
    if list(program.names["STATES"]) != list(task.states):
        raise module.refusal_at("STATES", "its states come in another order each time")
    constants.hand("the number of states", len(task.states))
    if task.recover:
        names = [*ANSWERS, *task.actions, *[name for name, _ in task.recovery_moves]]
        refused = ["retrace"] if "MOTORS" in program.script.lines else []
        constants.hand("the answers", [-1 if name in refused else constants.code_of(name) for name in names])
    functions = {name: program.names[name] for name in _TASK if getattr(task, name)}
    scored = {f"score_{index}": program.names[name] for index, name in enumerate(task.own_scores)}
    entries = {**_TASK, **{name: _Entry(_NUMBER_RULE.replace("NAME", name), [_STEP], NUMBERS) for name in scored}}
    scoring = "".join(f"\n    values[{index}] = {name}(step)" for index, name in enumerate(scored))
    rules = _rules(module, entries, functions | scored, more=scoring and "def score(step, values):" + scoring)
    own = {name: rules[name] for name in (*_TASK, "score") if getattr(task, name)}
    return task._replace(**own), _labels(constants, task)


def compilable_rule(program: Program, task: Task) -> tuple[Callable[..., int], Labels]:
    """A file's `policy`, whose first constant lists the actions."""
    constants = Constants(task.states)
    module = Module(program, constants, task.memory, task.body.fields)
    constants.hand("the actions", list(map(constants.code_of, task.actions)))
    rules = _rules(module, {"policy": _Entry(_POLICY_RULE, [_STEP], [NAME])}, {"policy": program.names["policy"]})
    return rules["policy"], _labels(constants, task)


def _labels(constants: Constants, task: Task) -> Labels:
    states, actions = (list(map(constants.code_of, names)) for names in (task.states, task.actions))
    return Labels(states, actions, constants.values())


def compilable_learner(program: Program, learner: Learner) -> CompilableLearner:
    module, full = Module(program, Constants(()), {}, ()), full_learner(program)
    if full:
        functions = {name: getattr(full, name) for name in _FULL_LEARNER if not is_ours(getattr(full, name))}
        return CompilableLearner(full._replace(**_rules(module, _FULL_LEARNER, functions, frozen=True)))
    learn = program.names["learn"]
    told = [Value("rows", ROWS), *_TRANSITION, *[_BY_TEACHER] * takes_by_teacher(learn)]
    rules = _rules(module, {"learn": _Entry(_LEARN_ON_ROWS_RULE, told)}, {"learn": learn})
    for node in ast.walk(program.script.functions[learn.__name__]):
        if isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
            raise module.refusal(node, "learn returns something")
    return CompilableLearner(learner._replace(**rules), module.constants.values())


def _rules(
    module: Module, entries: Mapping[str, _Entry], functions: Mapping[str, Any], frozen: bool = False, more: str = ""
) -> dict[str, Any]:
    wanted = {name: (each, entries[name].arguments, not entries[name].gives) for name, each in functions.items()}
    try:
        source, calls = module.rewrite(wanted)
        for name, call in calls.items():
            if entries[name].gives and call.kind not in entries[name].gives:
                raise module.refusal_at(name, f"{name} may give the wrong kind of answer")
            source += "\n" + entries[name].source.format(call=call.source)
        loaded = _load(f"{source}\n{more}", module.constants.values() if frozen else ())
    except (RecursionError, SyntaxError):  # the new source is nested more deeply than the file's
        raise module.refusal_at("", "its code or its lists are nested too deeply") from None
    return {name: getattr(loaded, name) for name in [*functions, *["score"] * bool(more)]}


def _load(source: str, constants: tuple[Any, ...]) -> types.ModuleType:
    """A module that is named by its content, and importable by that name, so that numba's cache finds it again."""
    name = "tandem_rules_" + hashlib.sha256(source.encode() + pickle.dumps(constants)).hexdigest()[:16]
    if name not in sys.modules:
        module = types.ModuleType(name)
        vars(module).update(MODULES, np=np, constants=constants)
        exec(compile(source, f"<{name}>", "exec", dont_inherit=True), vars(module))
        for value in vars(module).values():
            if isinstance(value, types.FunctionType):
                rule(value)
        sys.modules[name] = module
    return sys.modules[name]
