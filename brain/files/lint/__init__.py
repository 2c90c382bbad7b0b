"""Finds the mistakes that would otherwise show only in a rare step, or never: a misspelt name is simply not equal."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from brain.files.program import STEP_FIELDS, Program, hint, no_such_field
from brain.files.task import not_a_state
from hw.motors import ANGLE_FIELDS
from hw.senses import COLOURS

_CALLED_BY_TANDEM = ("state", "reward", "ended", "recover", "learn")
_COLOURS = "the colours"
_LISTS = {"state": "STATES", "last_state": "STATES", "action": "ACTIONS", "colour": _COLOURS, "colour2": _COLOURS}


def check_task(program: Program) -> None:
    script = program.script
    names = {"STATES": list(program.names["STATES"]), "ACTIONS": [item[0] for item in program.names["ACTIONS"]]}
    names[_COLOURS] = list(COLOURS)
    for function in script.functions.values():
        parameters = [parameter.arg for parameter in function.args.args]
        step = parameters[0] if function.name in _CALLED_BY_TANDEM[:-1] and parameters else "step"
        for node in ast.walk(function):
            if isinstance(node, ast.Attribute) and _field_of(node, step):
                _check_field(program, node.attr, node.lineno)
            if isinstance(node, ast.Compare):
                _check_comparison(program, node, step, names)
            if function.name == "state" and isinstance(node, ast.Return) and not _has_inner_function(function):
                for answer in _answers(node.value):
                    if isinstance(answer.value, str) and answer.value not in names["STATES"]:
                        raise script.mistake(answer.lineno, not_a_state(answer.value, names["STATES"]))


def unused_names(program: Program, tandems_own: set[str]) -> Iterator[str]:
    """A sentence for each constant and function that nothing uses. `tandems_own` are the settings, in upper case."""
    script = program.script
    read = {node.id for node in ast.walk(script.tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    for name in [*script.literals, *script.functions]:
        known = tandems_own if name in script.literals else _CALLED_BY_TANDEM
        if name not in read and name.rstrip("_") not in known:
            yield str(script.mistake(script.line_of(name), f"Nothing uses {name}.{hint(name, sorted(known))}"))


def _check_field(program: Program, field: str, line: int) -> None:
    script, port = program.script, field[0].upper()
    if field not in STEP_FIELDS:
        raise script.mistake(line, no_such_field(field))
    if field not in (*ANGLE_FIELDS, "blocked"):
        return
    if "MOTORS" not in script.lines:
        raise script.mistake(
            line, f"step.{field} is for a body with its own MOTORS. The rover has left_mm and right_mm."
        )
    # A file that chooses its motors by a setting may mention one that it does not have now.
    words = [node.value for node in ast.walk(script.tree) if isinstance(node, ast.Constant)]
    if field != "blocked" and port not in words and port.lower() not in words:
        raise script.mistake(line, f"MOTORS has no motor on port {port}. Add it, or read another angle.")


def _check_comparison(program: Program, node: ast.Compare, step: str, names: dict[str, list[str]]) -> None:
    left, operator, right = node.left, node.ops[0], node.comparators[0]
    if isinstance(operator, ast.Eq | ast.NotEq):
        sides = [(left, [right]), (right, [left])]
    elif isinstance(operator, ast.In | ast.NotIn) and isinstance(right, ast.Tuple | ast.List | ast.Set):
        sides = [(left, right.elts)]
    else:
        return
    for side, others in sides:
        listed = _LISTS.get(_field_of(side, step))
        for other in others:
            if listed and isinstance(other, ast.Constant) and other.value not in names[listed]:
                fix = (
                    hint(other.value, names[listed], " Did you mean {!r}?")
                    or f" Use one of its names, like {names[listed][0]!r}."
                )
                raise program.script.mistake(other.lineno, f"{other.value!r:.60} is not in {listed}.{fix}")


def _field_of(node: ast.AST, step: str) -> str:
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == step:
        return node.attr
    return ""


def _answers(node: ast.expr | None) -> list[ast.Constant]:
    if isinstance(node, ast.IfExp):
        return _answers(node.body) + _answers(node.orelse)
    return [node] if isinstance(node, ast.Constant) else []


def _has_inner_function(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.FunctionDef) and node is not function for node in ast.walk(function))
