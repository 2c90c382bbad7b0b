"""Rewrites the statements of one function. Whatever has no case here is refused."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import TYPE_CHECKING, NamedTuple

from brain.files.rewrite.expressions import Expressions, as_float, variable
from brain.files.rewrite.kinds import CELLS, FLOATS, KEPT, MEMORY, NUMBER, RATES, WHOLE, Kind, Value

if TYPE_CHECKING:
    from brain.files.rewrite.module import Module

RESULT = "return"  # stands for a function's result among its variables


class _Place(NamedTuple):
    """An item or a field that is assigned to."""

    finding: list[str]  # lines that work out where it is, once
    content: Value
    owner: Kind


class Statements:
    """A function that is called `for_truth` returns a bool. Any other raises where Python would give None."""

    def __init__(self, module: Module, function: FunctionType, for_truth: bool) -> None:
        self._module, self._function, self._for_truth = module, function, for_truth
        self._expressions = Expressions(module, function)
        self._temporaries = 0

    def definition(self, name: str, node: ast.FunctionDef) -> str:
        parameters = [each.arg for each in node.args.args]
        self._expressions.assigned = set(parameters)
        body = self._block([*node.body, ast.Return(None)])
        return "\n".join([f"def {name}({', '.join(['constants', *map(variable, parameters)])}):", *body])

    def _block(self, nodes: list[ast.stmt]) -> list[str]:
        return _indented([line for node in nodes for line in self._statement(node)] or ["pass"])

    def _statement(self, node: ast.stmt) -> Iterator[str]:
        expressions = self._expressions
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                yield expressions.truth(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                yield from self._assignment(targets, values)
            case ast.Assign(targets, value):
                yield from self._assignment(targets, [value])
            case ast.AnnAssign(target, _, ast.expr() as value):
                yield from self._assignment([target], [value])
            case ast.AugAssign():
                yield from self._update(node)
            case ast.If():
                yield from self._if(node)
            case ast.While(test, body, []):
                yield f"while {expressions.truth(test)}:"
                yield from self._loop_body([], body)
            case ast.For(target, iterable, body, []):
                yield from self._for(target, iterable, body)
            case ast.Break() | ast.Continue():
                yield ast.unparse(node)
            case ast.Return(value):
                yield self._return(value)
            case ast.Raise():
                yield "raise ValueError('the file raises an error')"
            case ast.Assert(test):
                yield f"if not {expressions.truth(test)}: raise ValueError('an assertion fails')"
            case ast.Global():
                raise self._module.refusal(node, "it changes a global variable; step.memory would be fast")
            case _:
                raise self._module.refusal(node)

    def _return(self, node: ast.expr | None) -> str:
        if self._for_truth:
            return f"return {self._expressions.truth(node) if node else False}"
        if node is None or ast.unparse(node) == "None":
            return "raise ValueError('a function gives no answer')"
        source, kind = self._expressions.value(node)
        if kind not in FLOATS:
            raise self._module.refusal(node)
        self._module.widen(node, (self._function, RESULT), kind)
        return f"return {source}"

    def _if(self, node: ast.If) -> Iterator[str]:
        expressions, before = self._expressions, self._expressions.assigned
        yield f"if {expressions.truth(node.test)}:"
        after = []
        for heading, branch in (([], node.body), (["else:"], node.orelse)):
            expressions.assigned = set(before)
            yield from heading + self._block(branch)
            if not (branch and isinstance(branch[-1], ast.Return | ast.Raise | ast.Break | ast.Continue)):
                after.append(expressions.assigned)
        expressions.assigned = set.intersection(*after) if after else before

    def _for(self, target: ast.expr, iterable: ast.expr, body: list[ast.stmt]) -> Iterator[str]:
        expressions, first, second = self._expressions, self._temporary(), self._temporary()
        callee = expressions.known(iterable.func) if isinstance(iterable, ast.Call) and not iterable.keywords else None
        match target, iterable:
            case _, ast.Call(_, ends) if callee is range and 1 <= len(ends) <= 3:
                yield f"for {first} in range({', '.join(map(expressions.index, ends))}):"
                targets, values = [target], [as_float(first, WHOLE)]
            case ast.Tuple([_, _] as targets), ast.Call(_, [listed]) if callee is enumerate:
                items, kind = expressions.items(listed)
                yield f"for {first}, {second} in enumerate({items}):"
                values = [as_float(first, WHOLE), as_float(second, kind)]
            case _:
                items, kind = expressions.items(iterable)
                yield f"for {first} in {items}:"
                targets, values = [target], [as_float(first, kind)]
        yield from self._loop_body(zip(targets, values), body)

    def _loop_body(self, bindings: Iterable[tuple[ast.expr, Value]], body: list[ast.stmt]) -> list[str]:
        before = set(self._expressions.assigned)
        lines = _indented(line for target, value in bindings for line in self._store(target, value))
        lines += self._block(body)
        self._expressions.assigned = before  # it may not go round at all
        return lines

    def _assignment(self, targets: list[ast.expr], nodes: list[ast.expr]) -> Iterator[str]:
        """All on the right is worked out before anything on the left changes."""
        values = []
        for node in nodes:
            (source, kind), name = self._expressions.value(node), self._temporary()
            yield f"{name} = {source}"
            values.append(Value(name, kind))
        for target, value in zip(targets, itertools.cycle(values)):  # `a = b = 0` has one value for both
            yield from self._store(target, value)

    def _update(self, node: ast.AugAssign) -> Iterator[str]:
        expressions, name = self._expressions, self._temporary()
        if isinstance(node.target, ast.Name):
            result = expressions.operation(node, node.op, expressions.value(node.target), expressions.value(node.value))
            yield from self._store(node.target, result)
            return
        place = self._place(node.target)
        result = expressions.operation(node, node.op, as_float(*place.content), expressions.value(node.value))
        yield from place.finding
        yield f"{name} = {result.source}"
        yield from self._write(node.target, place, Value(name, result.kind))

    def _store(self, target: ast.expr, value: Value) -> Iterator[str]:
        if isinstance(target, ast.Name):
            self._module.widen(target, (self._function, target.id), value.kind)
            self._expressions.assigned.add(target.id)
            yield f"{variable(target.id)} = {value.source}"
        else:
            place = self._place(target)
            yield from place.finding
            yield from self._write(target, place, value)

    def _place(self, target: ast.expr) -> _Place:
        if isinstance(target, ast.Subscript | ast.Attribute):
            owner, name = self._expressions.value(target.value), self._temporary()
            finding = [f"{name} = {owner.source}"]
            if isinstance(target, ast.Attribute) and owner.kind in (KEPT, RATES):
                return _Place(finding, Value(f"{name}.{target.attr}", NUMBER), owner.kind)
            if isinstance(target, ast.Subscript) and owner.kind in (MEMORY, CELLS, KEPT):
                index, kind = self._expressions.item(target, owner, target.slice)
                finding.append(f"{name}_index = {index}")
                return _Place(finding, Value(f"{name}[{name}_index]", kind), owner.kind)
        raise self._module.refusal(target, f"it changes {ast.unparse(target)}")

    def _write(self, target: ast.expr, place: _Place, value: Value) -> Iterator[str]:
        source, kind = self._expressions.converted(target, value, NUMBER)
        match target:
            case ast.Subscript(_, ast.Constant(key)) if place.owner is MEMORY:
                self._module.widen(target, (MEMORY, key), kind)
        yield f"{place.content.source} = {f'exact.cell({source})' if place.owner == CELLS else source}"
        if place.owner is KEPT:
            yield f"exact.check_stored({place.content.source}, {source})"

    def _temporary(self) -> str:
        self._temporaries += 1
        return f"temporary{self._temporaries}"


def _indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]
