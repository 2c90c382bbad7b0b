"""A user's file, read but not run: which functions it has, and which of its constants are settings."""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

from hw.support.errors import UserError
from hw.support.settings import Setting, check, fold

# Upper-case names that describe the task, whatever their values.
RESERVED = ("BODY", "STATES", "ACTIONS", "MEMORY", "EXPERT", "RECOVERY_MOVES", "SCORES")
_CONSTANT_NODES = ("Constant", "Num", "Str", "NameConstant")  # all but the first are Python 3.5's


class Script:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        try:
            self.tree = ast.parse(text, name)
            self._code = compile(self.tree, name, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise self.mistake(error.lineno, f"Python cannot read this: {error.msg}.") from None
        except (ValueError, RecursionError, MemoryError):
            raise UserError(f"{name} is not a Python program. Start again from tandem new.") from None
        self.functions = {node.name: node for node in self.tree.body if isinstance(node, ast.FunctionDef)}
        self.lines = {target: value.lineno for target, value in _assignments(self.tree)}
        self.literals: dict[str, Any] = {}
        for target, value in _assignments(self.tree):
            self.literals.pop(target, None)
            literal = _literal(value) if target.isupper() and target not in RESERVED else None
            if is_plain(literal):
                self.literals[target] = literal

    @property
    def title(self) -> str:
        return (ast.get_docstring(self.tree) or self.name).splitlines()[0].rstrip(".")

    @property
    def body(self) -> str:
        usual = "motors" if "MOTORS" in self.lines else "rover"
        named = [fold(_literal(value)) for target, value in _assignments(self.tree) if target == "BODY"] or [usual]
        if named[-1] not in ([usual] if "MOTORS" in self.lines else [usual, "arm"]):
            raise self.mistake(self.line_of("BODY"), 'Write BODY = "arm" for the arm, which has no MOTORS, or no BODY.')
        return named[-1]

    @property
    def holds_learner(self) -> bool:
        return "learn" in self.functions or ("LEARNER" in self.lines and "LEARNER" not in self.literals)

    @property
    def holds_rule(self) -> bool:
        return "policy" in self.functions

    def keys_of(self, name: str) -> list[Any]:
        """Those of a dictionary that is written out, in their order."""
        values = [value for target, value in _assignments(self.tree) if target == name]
        return [key and _literal(key) for key in values[-1].keys] if values and isinstance(values[-1], ast.Dict) else []

    def mistake(self, line: int | None, text: str) -> UserError:
        return UserError(f"{self.name}, line {line}: {text}" if line else f"{self.name}: {text}")

    def line_of(self, name: str) -> int | None:
        return self.functions[name].lineno if name in self.functions else self.lines.get(name)

    def names_used(self) -> set[str]:
        """Every attribute, global and text that its code mentions."""
        return set(_mentions(self._code))

    def code(self, changes: Mapping[str, Any]) -> CodeType:
        """The program, with these values for its constants, so that what is computed from them follows."""
        if not changes:
            return self._code
        tree = ast.parse(self.text, self.name)
        body = []
        for statement in tree.body:
            body.append(statement)
            for name in [name for name, _ in _assigned_by(statement) if name in changes]:
                body += ast.parse(f"{name} = {changes[name]!r}").body
        tree.body = body
        return compile(tree, self.name, "exec", dont_inherit=True)


@functools.lru_cache(64)
def script_of(name: str, text: str) -> Script:
    return Script(name, text)


def is_plain(value: object) -> bool:
    return isinstance(value, (str, int)) or (isinstance(value, float) and math.isfinite(value))


def own_setting(script: Script, constant: str) -> Setting:
    """The setting of a constant that Tandem has none for. A whole number may be changed to a fraction."""
    default, name = script.literals[constant], constant.lower()
    setting = Setting(name, default, f"{constant} in {script.name}.")
    if type(default) is not int:
        return setting

    def parse(value: Any) -> float:
        number = check(setting._replace(default=0.0), value)
        return number if number % 1 else int(number)

    return setting._replace(parse=parse)


def _assignments(tree: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    for statement in tree.body:
        yield from _assigned_by(statement)


def _assigned_by(statement: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    value: Any = getattr(statement, "value", None)
    targets = [statement.target] if hasattr(statement, "annotation") else getattr(statement, "targets", ())  # type: ignore[attr-defined]
    for target in targets if value else ():
        if isinstance(target, ast.Name):
            yield target.id, value
        elif isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            yield from ((each.id, part) for each, part in zip(target.elts, value.elts) if isinstance(each, ast.Name))


def _literal(node: ast.expr) -> object:
    """The value of an expression like "oval", -1 or 1 / 10. None for any other."""
    if type(node).__name__ not in _CONSTANT_NODES and not _is_arithmetic(node):
        return None
    try:
        return eval(compile(ast.Expression(node), "", "eval"), {})
    except (ArithmeticError, TypeError):
        return None  # running the file will name the line


def _is_arithmetic(node: ast.expr) -> bool:
    """Of numbers alone, and with no result much larger than its text: a report reads files that it must not trust."""
    if isinstance(node, ast.UnaryOp):
        return _is_arithmetic(node.operand)
    if isinstance(node, ast.BinOp):
        grows = isinstance(node.op, (ast.Pow, ast.LShift))
        return not grows and _is_arithmetic(node.left) and _is_arithmetic(node.right)
    return type(node).__name__ in _CONSTANT_NODES and isinstance(ast.literal_eval(node), (int, float))


def _mentions(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _mentions(constant)
        elif isinstance(constant, str):
            yield constant
