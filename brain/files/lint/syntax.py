"""What the checks share: a finding, and a function of the user's with what can be known about its expressions."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from brain.files.program import Program, hint
from brain.files.script import Script

_STEP_FUNCTIONS = ("state", "reward", "ended", "recover", "policy")


class Finding(NamedTuple):
    line: int
    text: str
    certain: bool


def mistake(node: ast.stmt | ast.expr, text: str) -> Finding:
    return Finding(node.lineno, text, True)


def remark(node: ast.stmt | ast.expr, text: str) -> Finding:
    return Finding(node.lineno, text, False)


def step_functions(program: Program) -> list[str]:
    """The names of the functions that Tandem calls with a step, if a file has them."""
    scores = program.names.get("SCORES")
    listed = scores if isinstance(scores, list | tuple | dict) else [scores]
    names = [getattr(each, "__name__", each) for each in listed]
    return [*_STEP_FUNCTIONS, *[name for name in names if isinstance(name, str)]]


def names_in(program: Program, constant: str) -> list[str]:
    """The names in STATES or ACTIONS."""
    return [item if isinstance(item, str) else item[0] for item in program.names.get(constant, ())]


def is_never_listed(program: Program, constant: str, word: object) -> bool:
    """Whether `word` is not in STATES or ACTIONS, and no other value of a setting would put it there."""
    if constant not in program.names or word in names_in(program, constant):
        return False
    for statement in program.script.tree.body:
        nodes = [] if isinstance(statement, ast.FunctionDef) else list(ast.walk(statement))
        is_about_it = any(isinstance(node, ast.Name) and node.id == constant for node in nodes)
        if is_about_it and isinstance(word, str) and word in [getattr(node, "value", None) for node in nodes]:
            return False
    return True


def names_among(nodes: Iterable[ast.AST], use: type[ast.Load | ast.Store]) -> list[ast.Name]:
    return [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)]


@functools.lru_cache(1)
def declared_global(script: Script) -> set[str]:
    return {name for node in ast.walk(script.tree) if isinstance(node, ast.Global) for name in node.names}


def not_listed(value: object, names: list[str], what: str) -> str:
    fix = hint(value, names, " Did you mean {!r}?") or f" Use one of its names, like {names[0]!r}."
    return f"{value!r:.60} is not in {what}.{fix}"


class Function:
    def __init__(self, program: Program, task: Program, node: ast.FunctionDef, gets_step: bool) -> None:
        self.task = task  # the file that lists the states, actions and motors
        self.program, self.node, self.name, self.gets_step = program, node, node.name, gets_step
        self.parameters = [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]
        self.step = self.parameters[0] if gets_step and self.parameters else "step"
        self.nodes = list(ast.walk(node))
        self.variables = {each.arg for each in self.nodes if isinstance(each, ast.arg)}
        self.variables.update(each.id for each in names_among(self.nodes, ast.Store))

    def statements(self) -> list[ast.stmt]:
        return [statement for block in self.blocks() for statement in block]

    def blocks(self) -> Iterator[list[ast.stmt]]:
        """Each run of statements with one indentation, but for those of functions inside this one."""
        return _blocks(self.node)

    def field_of(self, node: ast.AST) -> str:
        """The name in `step.name`, and otherwise empty."""
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == self.step:
            return node.attr
        return ""

    def value_of(self, node: ast.expr) -> Any:
        """The value of a number, a text, or a constant in capitals that no function changes. Otherwise None."""
        match node:
            case ast.Constant(value):
                return value
            case ast.UnaryOp(ast.USub(), operand) if isinstance(self.value_of(operand), int | float):
                return -self.value_of(operand)
            case ast.Name(name) if name in self.program.script.literals and name not in self.variables:
                return None if name in declared_global(self.program.script) else self.program.names.get(name)
        return None

    def is_own_function(self, node: ast.expr) -> bool:
        """Whether this is the bare name of one of the file's functions."""
        if not isinstance(node, ast.Name) or node.id in self.variables:
            return False
        return node.id in self.program.script.functions and callable(self.program.names.get(node.id))


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for part in ("body", "orelse", "finalbody"):
        if getattr(node, part, None):
            yield getattr(node, part)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.ClassDef | ast.expr):
            yield from _blocks(child)
