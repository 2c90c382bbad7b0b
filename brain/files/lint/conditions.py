"""Conditions that always come out the same way."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from brain.files.lint.syntax import Finding, Function, mistake, remark
from hw.senses import TABLE, Field

_MIRRORED: dict[Any, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Eq: ast.Eq}


class Span(NamedTuple):
    """The numbers from `low` to `high`, with both."""

    low: float = -math.inf
    high: float = math.inf

    def within(self, other: Span) -> Span:
        return Span(max(self.low, other.low), min(self.high, other.high))

    @property
    def is_empty(self) -> bool:
        return self.low > self.high


class Caught(NamedTuple):
    """The values of a field with which a step goes into a branch, and so never reaches the tests after it."""

    field: str
    span: Span
    line: int


def always_true(function: Function) -> Iterator[Finding]:
    """A text, a number or a function where a question belongs, as in `step.action == "forward" or "curve"`."""
    for node in function.nodes:
        match node:
            case ast.If(test) | ast.IfExp(test) | ast.While(test):
                yield from _no_questions(function, test)
            case ast.Return(ast.BoolOp() as test) if function.name == "ended":
                yield from _no_questions(function, test)
            case ast.Compare():
                yield from _odd_sides(function, node)


def _no_questions(function: Function, test: ast.expr, before: ast.expr | None = None) -> Iterator[Finding]:
    """`before` is the last comparison that `test` follows, joined by `and` or `or`."""
    match test, before:
        case ast.BoolOp(ast.And(), [*parts, ast.Constant(str())]), _ if function.name == "ended":
            yield from _no_questions(function, ast.BoolOp(ast.And(), parts))  # `step.bumped and "crashed"` works
        case ast.BoolOp(values=parts), _:
            for place, part in enumerate(parts):
                compared = [each for each in parts[:place] if isinstance(each, ast.Compare)]
                yield from _no_questions(function, part, compared[-1] if compared else None)
        case ast.UnaryOp(ast.Not(), operand), _:
            yield from _no_questions(function, operand)
        case ast.Constant(value), ast.Compare(left, [operator], _) if type(value) in (str, int, float):
            whole = ast.unparse(ast.Compare(left, [operator], [test]))
            yield mistake(test, f"{value!r:.40} alone asks nothing. Write the comparison in full again: {whole}")
        case ast.Constant(str(value)), _:
            yield mistake(test, f"{value!r:.40} alone asks nothing. Compare it, like step.action == {value!r:.40}.")
        case ast.Name(name), _ if function.is_own_function(test):
            yield mistake(test, f"{name} is a function, which has to be called. Write {name}({function.step}).")


def _odd_sides(function: Function, node: ast.Compare) -> Iterator[Finding]:
    sides = [node.left, *node.comparators]
    with_a_value = any(function.value_of(side) is not None or hasattr(side, "elts") for side in sides)
    for side in sides:
        match side:
            case ast.BoolOp(values=parts) if all(isinstance(part, ast.Constant) for part in parts):
                other, listed = sides[side is sides[0]], ast.unparse(ast.Tuple(parts))
                yield mistake(side, f"This compares with only one of them. Write: {ast.unparse(other)} in {listed}")
            case ast.Name(name) if with_a_value and function.is_own_function(side):
                is_told = name == "state" and function.name != "state"
                meant = f"{function.step}.state" if is_told else f"{name}({function.step})"
                yield mistake(side, f"{name} is the function, and not its answer. Did you mean {meant}?")


def never_true(function: Function) -> Iterator[Finding]:
    """A test of a sensor's number that is outside its range, or that the tests before it have left nothing for."""
    for block in function.blocks():
        returned: list[Caught] = []
        for statement in block:
            caught, branches = list(returned), list(_if_and_elifs(statement))
            for branch in branches:
                spans = _spans(function, branch.test)
                yield from _impossible(branch.test, spans, caught)
                is_whole_test = isinstance(branch.test, ast.Compare) and len(spans) == len(branch.test.ops)
                if is_whole_test and len({field for field, _ in spans}) == 1:
                    caught.append(Caught(spans[0][0], _common(spans, spans[0][0]), branch.lineno))
            if all(isinstance(branch.body[-1], ast.Return) for branch in branches):
                returned = caught


def _if_and_elifs(statement: ast.stmt) -> Iterator[ast.If]:
    if isinstance(statement, ast.If):
        yield statement
        if len(statement.orelse) == 1:
            yield from _if_and_elifs(statement.orelse[0])


def _impossible(test: ast.expr, spans: list[tuple[str, Span]], caught: list[Caught]) -> Iterator[Finding]:
    for field in {field for field, _ in spans}:
        wanted, row = _common(spans, field), TABLE[field]
        if wanted.is_empty:
            yield remark(test, f"This is never true: no {field} fits all of it. Check < and >, or use or.")
        elif row.high < Field("", float).high and wanted.within(Span(row.low, row.high)).is_empty:
            yield remark(test, f"This is never true: step.{field} goes from {row.low:g} to {row.high:g}.")
        else:
            lines = [line for other, span, line in caught if other == field and wanted.within(span) == wanted]
            if lines:
                yield remark(test, f"This is never true: line {lines[0]} catches all such steps. Put this test first.")


def _common(spans: list[tuple[str, Span]], field: str) -> Span:
    own = [span for name, span in spans if name == field]
    return Span(max(span.low for span in own), min(span.high for span in own))


def _spans(function: Function, test: ast.expr) -> list[tuple[str, Span]]:
    """Where sensors' numbers must lie for the test to hold."""
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return [span for part in test.values for span in _spans(function, part)]
    spans = []
    if isinstance(test, ast.Compare):
        for left, operator, right in zip([test.left, *test.comparators], map(type, test.ops), test.comparators):
            for side, sign, other in ((left, operator, right), (right, _MIRRORED.get(operator), left)):
                field, number = function.field_of(side), function.value_of(other)
                if field in TABLE and sign in _MIRRORED and type(number) in (int, float) and abs(number) < 1e300:
                    spans.append((field, _span(sign, number)))
    return spans


def _span(sign: type | None, number: float) -> Span:
    below, above = math.nextafter(number, -math.inf), math.nextafter(number, math.inf)
    low: dict[Any, float] = {ast.Gt: above, ast.GtE: number, ast.Eq: number}
    high: dict[Any, float] = {ast.Lt: below, ast.LtE: number, ast.Eq: number}
    return Span(low.get(sign, -math.inf), high.get(sign, math.inf))
