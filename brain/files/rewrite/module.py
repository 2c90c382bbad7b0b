"""Rewrites a function of a user's file together with all that it calls."""

from __future__ import annotations

import ast
from collections.abc import Collection, Hashable, Mapping, Sequence
from types import FunctionType
from typing import Any

from brain.files.program import Program
from brain.files.rewrite.constants import Constants, kind_of
from brain.files.rewrite.kinds import MEMORY, WHOLE, Kind, Value, common_kind, described
from brain.files.rewrite.statements import RESULT, Statements


class NotCompilable(Exception):
    """The message says where and why."""


class Module:
    def __init__(
        self, program: Program, constants: Constants, memory: Mapping[str, Any], senses: Collection[str]
    ) -> None:
        self._program, self._script = program, program.script
        self.constants, self.memory, self.senses = constants, list(memory), senses
        # By (function, variable) or (MEMORY, key): a kind that covers all that is ever assigned to it.
        self.kinds: dict[Hashable, Kind] = {}
        for key, value in memory.items():
            if type(value) not in (int, float, bool) or not (kind := kind_of(value)):
                raise self.refusal_at("MEMORY", "MEMORY holds more than plain numbers")
            self.kinds[MEMORY, key] = kind
        declarations = [node for node in ast.walk(self._script.tree) if isinstance(node, ast.Global)]
        self.changing_globals = {name for node in declarations for name in node.names}
        self._definitions: dict[str, str] = {}  # empty while one is being written

    def rewrite(self, calls: Mapping[str, tuple[Any, Sequence[Value], bool]]) -> tuple[str, dict[str, Value]]:
        """The source of all that these calls need, and of each call. Each is (function, arguments, for_truth)."""
        nodes = {}
        for name, (function, _, _) in calls.items():
            if not self.defines(function):
                raise self.refusal_at(name, f"{name} is not a plain def of this file")
            nodes[name] = self._script.functions[function.__name__]
        while True:  # a later line may show that a variable which looked whole is not
            kinds, self._definitions = dict(self.kinds), {}
            results = {name: self.call(nodes[name], *call) for name, call in calls.items()}
            if kinds == self.kinds:
                return "\n".join(self._definitions.values()), results

    def defines(self, function: Any) -> bool:
        """Whether `function` was made by the file's top-level `def` of its name, and not by a later assignment."""
        if not isinstance(function, FunctionType) or function.__globals__ is not self._program.names:
            return False
        node = self._script.functions.get(function.__name__)
        if node is None:
            return False
        first_line = min([node.lineno, *[decorator.lineno for decorator in node.decorator_list]])
        return function.__code__.co_firstlineno == first_line

    def call(self, node: ast.AST, function: FunctionType, arguments: Sequence[Value], for_truth: bool) -> Value:
        definition = self._script.functions[function.__name__]
        parameters = [each.arg for each in ast.walk(definition.args) if isinstance(each, ast.arg)]
        if not len(arguments) == len(parameters) == len(definition.args.args):
            raise self.refusal(node, f"{function.__name__} is not given one value for each parameter")
        for parameter, argument in zip(parameters, arguments):
            self.widen(node, (function, parameter), argument.kind)
        name = f"{'truth' if for_truth else 'value'}_of_{function.__name__}"
        if self._definitions.get(name) == "":
            raise self.refusal(node, f"{function.__name__} calls itself")
        if name not in self._definitions:
            self._definitions[name] = ""
            self._definitions[name] = Statements(self, function, for_truth).definition(name, definition)
        kind = WHOLE if for_truth else self.kinds.get((function, RESULT))
        if kind is None:
            raise self.refusal(node, f"{function.__name__} gives no answer")
        return Value(f"{name}({', '.join(['constants', *[each.source for each in arguments]])})", kind)

    def widen(self, node: ast.AST, key: Hashable, kind: Kind) -> None:
        self.kinds[key] = self.common(node, self.kinds.get(key, kind), kind)

    def common(self, node: ast.AST, *kinds: Kind) -> Kind:
        kind = common_kind(*kinds)
        if kind is None:
            different = sorted(set(map(described, kinds)))
            raise self.refusal(node, f"it mixes {' and '.join(different) if different[1:] else 'unlike lists'}")
        return kind

    def refusal(self, node: Any, why: str = "") -> NotCompilable:
        why = why or f"it uses {ast.unparse(node).splitlines()[0].rstrip(':'):.60}"
        return NotCompilable(self._script.mistake(node.lineno, why))

    def refusal_at(self, name: str, why: str) -> NotCompilable:
        return NotCompilable(self._script.mistake(self._script.line_of(name), why))
