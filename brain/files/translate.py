"""Rewrites the functions of a user's file as rules that numba can compile.

Names become `Word`s, and constants become items of a tuple that every function is handed, so that one compiled loop
serves all their values. Anything else that would mean something different when compiled is refused.
"""

from __future__ import annotations

import ast
import builtins
import copy
import hashlib
import math
import sys
import types
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.core import types as numba_types
from numba.extending import overload

from brain.core.recovery import ANSWERS
from brain.core.task import Task
from brain.files.learner import full_learner
from brain.files.program import Program
from brain.files.task import MAX_REWARD
from brain.learners import Learner
from hw.senses import COLOURS
from sim.rules import RULES, rule

_HANDED = "_constants"
_NAMED_FIELDS = ("state", "last_state", "action", "colour", "colour2")
_BUILTINS = ("abs", "bool", "divmod", "enumerate", "float", "int", "len", "max", "min", "range", "round", "sum", "zip")
_programs: dict[Any, Program] = {}
_WRAPPERS = {
    "state": """
def _state(step):
    index = _index_of(state(step.constants, step))
    if not 0 <= index < step.constants[0]:
        raise IndexError("not a state")
    return index
""",
    "reward": f"""
def _reward(step):
    points = 1.0 * reward(step.constants, step)
    if not -{MAX_REWARD} <= points <= {MAX_REWARD}:
        raise ValueError("not a reward")
    return points
""",
    "ended": """
def _ended(step):
    return bool(ended(step.constants, step))
""",
    "recover": """
def _recover(step):
    code, answers = recover(step.constants, step).code, step.constants[1]
    for index in range(len(answers)):
        if answers[index] == code:
            return index
    raise IndexError("not an answer")
""",
    "learn": """
def _learn(agent, state, action, reward, next_state):
    learn(agent.memory[1], agent.memory[0], state, action, reward, next_state)
""",
}


class NotCompilable(Exception):
    """The message says where and why."""


class Word(NamedTuple):
    """A type of its own, so that numba refuses to treat a name as a number. A state's code is its index."""

    code: int


class CompilableTask(NamedTuple):
    task: Task  # with rules in place of the file's functions
    action_codes: list[int]
    memory: Any


class CompilableLearner(NamedTuple):
    learner: Learner
    constants: tuple[Any, ...] | None = None  # if given, the agent's memory must be (its table by rows, these)


def compilable_task(program: Program, task: Task) -> CompilableTask:
    if not all(type(value) in (int, float, bool) for value in task.memory.values()):
        raise NotCompilable(program.script.mistake(program.script.line_of("MEMORY"), "MEMORY holds more than numbers"))
    if callable(program.names.get("MODEL")):
        raise NotCompilable(program.script.mistake(program.script.line_of("MODEL"), "it brings its own physics"))
    entries = [name for name in ("state", "reward", "ended", "recover") if getattr(task, name)]
    translator = _Translator(program, task.states, list(task.memory))
    if task.recover:
        answers = [*ANSWERS, *task.actions, *[name for name, _ in task.recovery_moves]]
        translator.values.append(np.array([translator.word(answer).code for answer in answers]))
    rules = translator.module(entries)
    task = task._replace(
        state=rules._state, reward=rules._reward, ended=task.ended and rules._ended, constants=tuple(translator.values)
    )
    colour_codes = [translator.word(colour).code for colour in COLOURS]
    task = task._replace(colour_labels=colour_codes, recover=task.recover and rules._recover)
    action_codes = [translator.word(action).code for action in task.actions]
    return CompilableTask(task, action_codes, np.array(list(task.memory.values()), float))


def compilable_learner(program: Program, learner: Learner) -> CompilableLearner:
    if full_learner(program):
        # Its constants are frozen into the machine code, so conditions that agree on them share one copy.
        program = _programs.setdefault((program.script, repr(program.changes)), program)
        for value in program.names.values():
            if isinstance(value, types.FunctionType) and value.__globals__ is program.names and value not in RULES:
                rule(value)
        return CompilableLearner(program.names["LEARNER"])
    translator = _Translator(program, (), [])
    rules = translator.module(["learn"])
    return CompilableLearner(learner._replace(learn=rules._learn), tuple(translator.values))


class _Translator(ast.NodeTransformer):
    def __init__(self, program: Program, states: Sequence[str], memory: list[str]) -> None:
        self._program, self._script, self._memory = program, program.script, memory
        self._codes = {name: index for index, name in enumerate(states)}
        self.values: list[Any] = [len(states)]
        self._wanted: list[str] = []
        self._locals: set[str] = set()

    def module(self, entries: Sequence[str]) -> Any:
        self._wanted = list(entries)
        functions = []
        for name in self._wanted:  # which grows, as calls are found
            if name not in self._script.functions:
                raise NotCompilable(self._script.mistake(self._script.line_of(name), f"{name} is not a plain def"))
            functions.append(self._function(copy.deepcopy(self._script.functions[name])))
        tree = ast.fix_missing_locations(ast.Module(functions, []))
        return _module_of(compile(tree, self._script.name, "exec", dont_inherit=True), ast.dump(tree), tuple(entries))

    def word(self, text: str) -> Word:
        return Word(self._codes.setdefault(text, len(self._codes)))

    def visit_Constant(self, node: ast.Constant) -> Any:
        return self._handed(self.word(node.value), node) if isinstance(node.value, str) else node

    def visit_Expr(self, node: ast.Expr) -> Any:
        return ast.copy_location(ast.Pass(), node) if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> Any:
        names = self._program.names
        if node.id in self._locals or (node.id in _BUILTINS and node.id not in names):
            return node
        value = names.get(node.id, builtins)
        if value is math and node.id == "math":
            return node
        if callable(value) and getattr(value, "__module__", "") == "math":
            return ast.copy_location(ast.Attribute(ast.Name("math", ast.Load()), value.__name__, ast.Load()), node)
        constant = self._as_constant(value) if node.id.isupper() or not isinstance(value, list) else None
        if constant is None:
            raise self._refusal(node, f"it uses {node.id}")
        return self._handed(constant, node)

    def visit_Call(self, node: ast.Call) -> Any:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if name not in self._script.functions or name in self._locals:
            return self.generic_visit(node)
        if name not in self._wanted:
            self._wanted.append(name)
        node.args = [ast.Name(_HANDED, ast.Load()), *map(self.visit, node.args)]
        node.keywords = list(map(self.visit, node.keywords))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if node.attr == "memory":
            raise self._refusal(node, "it looks into step.memory otherwise than by a name in quotes")
        self.generic_visit(node)
        if node.attr not in _NAMED_FIELDS:
            return node
        return ast.copy_location(ast.Call(ast.Name("_Word", ast.Load()), [node], []), node)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        if isinstance(node.value, ast.Attribute) and node.value.attr == "memory" and key in self._memory:
            node.slice = ast.Constant(self._memory.index(str(key)))
            return node
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        for place, (operator, right) in enumerate(zip(node.ops, node.comparators)):
            if isinstance(operator, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Set):
                node.comparators[place] = ast.copy_location(ast.Tuple(right.elts, ast.Load()), right)
        return self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Global | ast.Nonlocal):
            raise self._refusal(node, "it changes a global variable; step.memory would be fast")
        if isinstance(node, ast.JoinedStr | ast.Import | ast.ImportFrom | ast.FunctionDef | ast.Lambda | ast.Try):
            raise self._refusal(node, "numba cannot take this line")
        return super().generic_visit(node)

    def _function(self, node: ast.FunctionDef) -> ast.stmt:
        if node.decorator_list or not all(_is_number(each) for each in node.args.defaults):
            raise self._refusal(node, f"{node.name} has a decorator or a default that is no plain number")
        stored = [each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
        self._locals = {*stored, *[each.arg for each in node.args.args]}
        node.body = list(map(self.visit, node.body))
        node.args.args = [ast.arg(name) for name in [_HANDED, *[each.arg for each in node.args.args]]]
        node.returns = None
        return node

    def _as_constant(self, value: Any) -> Any:
        """None for a value that cannot be one."""
        if isinstance(value, str):
            return self.word(value)
        if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53):
            return value
        if not isinstance(value, list | tuple) or not value:
            return None
        if all(isinstance(item, str) for item in value):
            return tuple(map(self.word, value))
        try:
            numbers = np.array(value)
        except ValueError:
            return None
        numbers.flags.writeable = False  # a list that the file changes is no constant
        return numbers if numbers.dtype.kind in "bif" else None

    def _handed(self, value: Any, node: ast.AST) -> ast.expr:
        self.values.append(value)
        item = ast.Subscript(ast.Name(_HANDED, ast.Load()), ast.Constant(len(self.values) - 1), ast.Load())
        return ast.copy_location(item, node)

    def _refusal(self, node: Any, why: str) -> NotCompilable:
        return NotCompilable(self._script.mistake(node.lineno, why))


def _is_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and not isinstance(node.value, str)


def _module_of(code: types.CodeType, shape: str, entries: tuple[str, ...]) -> types.ModuleType:
    """Named by its content, and importable by that name, so that numba's cache finds it again."""
    name = "tandem_rules_" + hashlib.sha256((shape + str(entries)).encode()).hexdigest()[:16]
    if name not in sys.modules:
        module = types.ModuleType(name)
        vars(module).update(math=math, _Word=Word, _index_of=_index_of)
        exec(code, vars(module))
        exec("".join(_WRAPPERS[entry] for entry in entries), vars(module))
        for value in vars(module).values():
            if isinstance(value, types.FunctionType) and value.__module__ == name:
                rule(value)
        sys.modules[name] = module
    return sys.modules[name]


def _index_of(answer: Any) -> int:
    """The index of the state that a file's `state` gave. Only compiled code calls it."""
    raise NotImplementedError


@overload(_index_of, jit_options={"_nrt": False, "forceinline": True})
def _compile_index_of(answer):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares the signatures)
    if isinstance(answer, numba_types.BaseNamedTuple):
        return lambda answer: answer.code
    return lambda answer: int(answer) if int(answer) == answer else -1
