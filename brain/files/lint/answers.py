"""What a task's functions return, or print where they should return."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from brain.files.lint.syntax import (
    Finding,
    Function,
    declared_global,
    is_never_listed,
    mistake,
    names_among,
    names_in,
    not_listed,
    remark,
)
from brain.files.script import Script
from brain.files.task import not_a_state
from hw.support.settings import fold


def check(function: Function) -> Iterator[Finding]:
    if not function.gets_step or function.node.decorator_list:
        return
    returned = [each.value for each in function.statements() if isinstance(each, ast.Return) and each.value]
    yield from _not_returned(function, bool(returned))
    for answer in [answer for value in returned for answer in _branches(value)]:
        if text := _why_no_answer(function, answer):
            yield mistake(answer, text)
    if function.name == "state" and returned:
        yield from _states_never_given(function, returned)


def _not_returned(function: Function, ever_returns: bool) -> list[Finding]:
    """An `ended` that gives nothing is legal: its episodes never end."""
    finding = remark if ever_returns or function.name == "ended" else mistake
    found = []
    for last in [block[-1] for block in function.blocks()]:
        match last:
            case ast.Expr(ast.Call(ast.Name("print"), [shown])) if not ever_returns or _is_answer(function, shown):
                found.append(finding(last, f"print only shows it on the screen. Write: return {ast.unparse(shown)}"))
            case ast.Expr(value) if _is_answer(function, value):
                found.append(finding(last, f"This needs return before it. Write: return {ast.unparse(value)}"))
    if not found and not ever_returns:
        found.append(finding(function.node, f"{function.name} gives no answer. End it with return and its answer."))
    return found


def _is_answer(function: Function, node: ast.expr) -> bool:
    value = function.value_of(node)
    if function.name == "state":
        return value in names_in(function.task, "STATES")
    if function.name in ("policy", "recover"):
        return value in names_in(function.task, "ACTIONS")
    return isinstance(value, int | float)


def _why_no_answer(function: Function, answer: ast.expr) -> str:
    program, name = function.task, function.name
    match name, answer:
        case _, ast.Call(ast.Name("print"), [shown]):
            return f"print only shows it on the screen. Write: return {ast.unparse(shown)}"
        case _, ast.Name(other) if function.is_own_function(answer):
            fix = "Give it a value first." if other == name else f"Write {other}({function.step})."
            return f"{other} is a function, and not an answer. {fix}"
        case "state", ast.Constant(str(word)) if is_never_listed(program, "STATES", word):
            return _missing_comma(program.script, word) or not_a_state(word, names_in(program, "STATES"))
        case "policy", ast.Constant(str(word)) if is_never_listed(program, "ACTIONS", word):
            return not_listed(word, names_in(program, "ACTIONS"), "ACTIONS")
        case "ended", ast.Constant(str(word)) if fold(word) in ("false", "no"):
            return f"Any text counts as yes, even {word!r}. Write: return False"
        case "state" | "policy" | "recover" | "ended", _:
            return ""
        case _, ast.Constant(str(word)):
            return f"{name} gave the text {word!r:.40}. It must be a number, without quotes."
        case _, ast.Tuple([whole, ast.Constant(int(decimals))]) if type(function.value_of(whole)) is int:
            return f"A number has a point, not a comma. Write: return {ast.unparse(whole)}.{decimals}"
    return ""


def _missing_comma(script: Script, state: str) -> str:
    """Python joins two texts that stand side by side."""
    for node in ast.walk(script.tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and state in node.value:
            parts = re.findall(r"""(["'])(.*?)\1""", ast.get_source_segment(script.text, node) or "")
            if len(parts) > 1 and state in [text for _, text in parts]:
                return f"{state!r} is not in STATES, since a comma is missing beside it in line {node.lineno}."
    return ""


def _states_never_given(function: Function, returned: list[ast.expr]) -> Iterator[Finding]:
    """Says nothing unless every answer is written out, as a name or as its place in STATES."""
    given = [function.value_of(each) for value in returned for each in _written_out(function, value)]
    states = names_in(function.task, "STATES")
    never = [state for place, state in enumerate(states) if state not in given and place not in given]
    if never and None not in given:
        listed = ", ".join(map(repr, never[:5])) + (" and more" if never[5:] else "")
        yield remark(function.node, f"state never returns {listed}. Add a return for that, or take it out of STATES.")


def _written_out(function: Function, value: ast.expr) -> Iterator[ast.expr]:
    """The branches of `value`. A variable that only plain assignments set is replaced by what they assign."""
    shared = declared_global(function.program.script)
    assignments = {each.targets[0]: each.value for each in function.nodes if isinstance(each, ast.Assign)}
    for answer in _branches(value):
        name = getattr(answer, "id", None)
        targets = [each for each in names_among(function.nodes, ast.Store) if each.id == name]
        if targets and name not in (*shared, *function.parameters) and all(each in assignments for each in targets):
            yield from (branch for target in targets for branch in _branches(assignments[target]))
        else:
            yield answer


def _branches(node: ast.expr) -> list[ast.expr]:
    return _branches(node.body) + _branches(node.orelse) if isinstance(node, ast.IfExp) else [node]
