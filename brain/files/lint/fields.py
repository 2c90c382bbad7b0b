"""Mistakes with `step`: a field that it lacks, and a comparison with what a field can never be."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from brain.files.lint.syntax import Finding, Function, is_never_listed, mistake, names_in, not_listed, remark
from brain.files.program import Program, hint, no_such_field, step_fields
from hw.motors import ANGLE_FIELDS
from hw.senses import COLOURS, TABLE
from hw.support.settings import fold, parse_value

_LISTS = {"state": "STATES", "last_state": "STATES", "action": "ACTIONS"}
_COLOUR_FIELDS = ("colour", "colour2")


def check(function: Function) -> Iterator[Finding]:
    for node in function.nodes:
        match node:
            case ast.Attribute(attr=field) if function.field_of(node):
                if text := _why_not_read(function.task, field):
                    yield mistake(node, text)
            case ast.Call(called) if function.field_of(called) in step_fields(function.task.script):
                yield mistake(node, f"{ast.unparse(called)} is not a function. Leave out the brackets after it.")
            case ast.Subscript(ast.Name(name), ast.Constant(str(key))) if name == function.step and function.gets_step:
                yield mistake(node, f"Write {name}.{key}, with a dot.")
            case ast.Subscript(owner, ast.Constant(str(key))) if function.field_of(owner) == "memory":
                yield from _misspelt_key(function, node, key)
            case ast.Attribute(owner, key) if function.field_of(owner) == "memory" and not hasattr(dict, key):
                yield mistake(node, f'Write {ast.unparse(owner)}["{key}"].')
            case ast.Compare():
                for field, other in _compared(function, node):
                    if text := _why_never_equal(function.task, field, other.value):
                        yield mistake(other, text)


def _why_not_read(program: Program, field: str) -> str:
    script, port = program.script, field[0].upper()
    if field not in step_fields(script):
        return no_such_field(field, script)
    if script.body == "arm" or field not in (*ANGLE_FIELDS, "blocked") or "STATES" not in program.names:
        return ""
    if "MOTORS" not in script.lines:
        return f"step.{field} is for a body with its own MOTORS. The rover has left_mm and right_mm."
    # A file that chooses its motors by a setting may mention one that it does not have now.
    words = [node.value for node in ast.walk(script.tree) if isinstance(node, ast.Constant)]
    if field != "blocked" and port not in words and port.lower() not in words:
        return f"MOTORS has no motor on port {port}. Add it, or read another angle."
    return ""


def _misspelt_key(function: Function, node: ast.expr, key: str) -> Iterator[Finding]:
    """A file that adds a key as it goes also reads it, and so mentions it twice. A rule may use the task's keys."""
    program = function.program
    listed = program.names.get("MEMORY", {})
    if (
        key not in listed
        and "STATES" in program.names
        and len(re.findall(f"[\"']{re.escape(key)}[\"']", program.script.text)) == 1
    ):
        yield remark(node, f"{key!r} is not in MEMORY.{hint(key, listed, ' Did you mean {!r}?') or ' Add it there.'}")


def _compared(function: Function, node: ast.Compare) -> Iterator[tuple[str, ast.Constant]]:
    """Each field of the step, with each constant that it is compared to."""
    for left, operator, right in zip([node.left, *node.comparators], node.ops, node.comparators):
        if isinstance(operator, ast.Is | ast.IsNot) and getattr(right, "value", "") is None:
            continue  # a needless test, but a harmless one
        if not isinstance(operator, ast.In | ast.NotIn):
            pairs = [(left, right), (right, left)]
        else:
            pairs = [(left, item) for item in getattr(right, "elts", ())]
        for side, other in pairs:
            field = function.field_of(side)
            by_order = isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            if field and isinstance(other, ast.Constant) and not (by_order and field in (*_LISTS, *_COLOUR_FIELDS)):
                yield field, other


def _why_never_equal(program: Program, field: str, value: object) -> str:
    if field in _LISTS:
        names = names_in(program, _LISTS[field])
        return not_listed(value, names, _LISTS[field]) if is_never_listed(program, _LISTS[field], value) else ""
    if field in _COLOUR_FIELDS:
        return "" if value in COLOURS else not_listed(value, list(COLOURS), "the colours")
    kind = int if field == "number" else TABLE[field].kind if field in TABLE else str
    if kind is str or not isinstance(value, str):
        return ""
    if kind is bool:
        negation = "not " if fold(value) in ("false", "no", "0") else ""
        return f"step.{field} is True or False, never the text {value!r:.40}. Write: if {negation}step.{field}:"
    if value in names_in(program, "STATES"):
        return f"step.{field} is a number, never {value!r}. Did you mean step.state?"
    fix = f"Write {value} without quotes." if isinstance(parse_value(value), int | float) else "Compare it to a number."
    return f"step.{field} is a number, never the text {value!r:.40}. {fix}"
