"""Mistakes in a learner file's `learn`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from brain.files.learner import LEARN_PARAMETERS, full_learner
from brain.files.lint.syntax import Finding, Function, mistake, names_among, remark


def check(function: Function) -> Iterator[Finding]:
    usual = LEARN_PARAMETERS.split(", ")
    if full_learner(function.program) or len(function.parameters) < len(usual):
        return  # a full learner's `learn` takes other things, and a short one is refused when it is loaded
    if sorted(function.parameters) == sorted(usual) and function.parameters != usual:
        yield mistake(function.node, f"The order matters. Write it as def learn({LEARN_PARAMETERS}):")
        return
    q, state, action, _, next_state = function.parameters[: len(usual)]
    reassigned = {node.id for node in names_among(function.nodes, ast.Store)}
    if reassigned.intersection([q, state, action, next_state]):
        return
    for node in function.nodes:
        match node:
            case ast.Subscript(ast.Subscript(ast.Name(table), ast.Name(row)), ast.Name(column)):
                if (table, row) == (q, action) and column in (state, next_state):
                    yield mistake(node, f"The state comes first. Write {q}[{column}][{action}].")
            case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq()], [ast.Constant(str(word))]):
                if name in (state, action, next_state):
                    yield mistake(node, f"In learn, {name} is a number that counts from 0, never {word!r:.40}.")
    if not any(map(_may_change_a_list, function.nodes)):
        yield remark(function.node, f"learn never changes the table. End it with {q}[{state}][{action}] = a new value.")


def _may_change_a_list(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", "") not in ("max", "min", "sum", "len", "abs", "print")
    return isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
