"""Names and lines that have no effect."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from brain.files.lint.syntax import Finding, Function, names_among, remark, step_functions
from brain.files.program import Program, hint

_READ_BY_TANDEM = ("SCORES", "EPISODE_STEPS")


def names(program: Program, settings: set[str]) -> Iterator[Finding]:
    """Constants and functions that nothing uses. `settings` are Tandem's, in upper case."""
    script = program.script
    read = {node.id for node in names_among(ast.walk(script.tree), ast.Load)}
    constants, functions = sorted({*settings, *_READ_BY_TANDEM}), [*step_functions(program), "learn"]
    for name in {*script.lines, *script.functions} - read:
        line, plain = script.line_of(name) or 0, name.rstrip("_")
        known = functions if name in script.functions else constants
        if name in script.functions or name in script.literals:
            if plain not in known:
                yield Finding(line, f"Nothing uses {name}.{hint(name, known)}", False)
        elif not name.isupper() and plain.upper() in constants:
            yield Finding(line, f"Nothing uses {name}. A setting is written in capitals: {plain.upper()}.", False)
    for node in script.tree.body:
        if isinstance(node, ast.FunctionDef) and script.functions[node.name] is not node and node.name not in read:
            yield remark(node, f"The {node.name} in line {script.line_of(node.name)} replaces this one. Keep one.")


def lines(function: Function) -> Iterator[Finding]:
    for block in function.blocks():
        for statement, following in zip(block, block[1:]):
            if isinstance(statement, ast.Return):
                yield remark(following, "This is never reached, because of the return above. Check the indentation.")
    for statement in function.statements():
        match statement:
            case ast.Expr(ast.Compare(ops=[ast.Eq()])):
                yield remark(statement, "== only asks whether two things are equal. To change one, use a single =.")
            case ast.Expr(ast.BinOp(ast.Name() | ast.Subscript() as left) as sum_):
                whole = f"{ast.unparse(left)} = {ast.unparse(sum_)}"
                yield remark(statement, f"This is worked out, and then forgotten. Did you mean {whole}?")
    yield from _forgotten_answer(function)


def _forgotten_answer(function: Function) -> Iterator[Finding]:
    """As in `reward = -5`, inside `reward`."""
    read = {node.id for node in names_among(function.nodes, ast.Load)}
    for node in names_among(function.nodes, ast.Store):
        if function.gets_step and node.id == function.name and node.id not in read:
            yield remark(node, f"Nothing uses this {node.id}. To give it as the answer, write return before the value.")
