"""Rewrites the expressions of one function. Whatever has no case here is refused."""

from __future__ import annotations

import ast
import builtins
import math
from collections.abc import Hashable, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from brain.files.rewrite import library
from brain.files.rewrite.constants import kind_of
from brain.files.rewrite.kinds import (
    FIELDS,
    FLOATS,
    KEPT,
    MEMORY,
    NAME,
    NUMBER,
    NUMBERS,
    SENSES,
    STEP,
    WHOLE,
    Items,
    Kind,
    Value,
    common_kind,
    described,
)
from hw.senses import TABLE

if TYPE_CHECKING:
    from brain.files.rewrite.module import Module

_UNKNOWN = object()


class Expressions:
    def __init__(self, module: Module, function: FunctionType) -> None:
        self._module, self._function = module, function
        self.assigned: set[str] = set()  # the variables that have a value on every way to the current line

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(int() | float() as number) if kind_of(number) and math.isfinite(number):
                return Value(repr(float(number)), NUMBER if isinstance(number, float) else WHOLE)
            case ast.Name(name) if self._is_local(name):
                if name not in self.assigned:
                    raise self._module.refusal(node, f"{name} may have no value here")
                return Value(variable(name), self._module.kinds[self._function, name])
            case ast.Name(name) if name in self._module.changing_globals:
                raise self._module.refusal(node, f"{name} is a global variable; step.memory would be fast")
            case ast.Constant(constant):
                return self._constant(node, repr(constant), constant)
            case ast.Name() | ast.Attribute() if self.known(node) is not _UNKNOWN:
                return self._constant(node, ast.unparse(node), self.known(node))
            case ast.Attribute(owner, field):
                return self._field(node, self.value(owner), field)
            case ast.Subscript(owner, key) if not isinstance(key, ast.Slice):
                items = self.value(owner)
                index, kind = self.item(node, items, key)
                return as_float(f"{items.source}[{index}]", kind)
            case ast.Tuple(parts) | ast.List(parts) if parts:
                return self._tuple(node, [self.value(part) for part in parts])
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return as_float(self.truth(node), WHOLE)
            case ast.UnaryOp(operator, operand):
                return self.operation(node, operator, self.value(operand))
            case ast.BinOp(left, operator, right):
                return self.operation(node, operator, self.value(left), self.value(right))
            case ast.BoolOp(operator, parts):
                numbers = [self.number(part) for part in parts]
                return Value(_joined(operator, [each.source for each in numbers]), self._common(node, numbers))
            case ast.IfExp(test, body, otherwise):
                yes, no = self.value(body), self.value(otherwise)
                return Value(f"({yes.source} if {self.truth(test)} else {no.source})", self._common(node, [yes, no]))
            case ast.Call(keywords=[]):
                return self._call(node)
        raise self._module.refusal(node)

    def truth(self, node: ast.expr) -> str:
        """Source for `bool(node)`."""
        match node:
            case ast.Constant(None):
                return "False"
            case ast.UnaryOp(ast.Not(), operand):
                return f"(not {self.truth(operand)})"
            case ast.BoolOp(operator, parts):
                return _joined(operator, [self.truth(part) for part in parts])
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [right]):
                listed = ast.copy_location(ast.Tuple(right.elts), right) if isinstance(right, ast.Set) else right
                sought, items = self._search(node, left, listed)
                return f"(exact.find({items}, {sought}) {'>=' if isinstance(operator, ast.In) else '<'} 0)"
            case ast.Compare():
                return self._comparison(node)
            case ast.Call(callee, arguments, []) if self._module.defines(self.known(callee)):
                return self._module.call(node, self.known(callee), list(map(self.value, arguments)), True).source
        return f"({self.number(node).source} != 0.0)"

    def number(self, node: ast.expr, wanted: Kind = NUMBER) -> Value:
        return self.converted(node, self.value(node), wanted)

    def index(self, node: ast.expr) -> str:
        return f"int({self.number(node, WHOLE).source})"

    def items(self, node: ast.expr) -> tuple[str, Kind]:
        """A list's source, and the kind of its items."""
        source, kind = self.value(node)
        if kind is KEPT:
            return source, NUMBER
        if not isinstance(kind, Items):
            raise self._module.refusal(node, f"it uses {described(kind)} as a list")
        return source, kind.item

    def item(self, node: ast.expr, owner: Value, key: ast.expr) -> tuple[str, Kind]:
        """The index for `owner[key]`, and the kind of what is there."""
        if isinstance(owner.kind, Items):
            return self.index(key), owner.kind.item
        if owner.kind is KEPT:
            return self.index(key), NUMBER
        if owner.kind is MEMORY and isinstance(key, ast.Constant) and key.value in self._module.memory:
            return str(self._module.memory.index(key.value)), self._module.kinds[MEMORY, key.value]
        raise self._module.refusal(node)

    def operation(self, node: ast.AST, operator: ast.AST, *operands: Value) -> Value:
        return self._apply(node, library.OPERATORS.get(type(operator)), operands)

    def _constant(self, node: ast.AST, key: Hashable, constant: Any) -> Value:
        value = self._module.constants.hand(key, constant)
        if value is None:
            raise self._module.refusal(node)
        return value

    def known(self, node: ast.expr) -> Any:
        """The object that a global's name, or that of a member of `math` or of a module of ours, stands for."""
        if isinstance(node, ast.Name) and not self._is_local(node.id):
            return self._function.__globals__.get(node.id, vars(builtins).get(node.id, _UNKNOWN))
        if isinstance(node, ast.Attribute):
            owner = self.known(node.value)
            if isinstance(owner, ModuleType) and owner in library.MODULES.values():
                return getattr(owner, node.attr, _UNKNOWN)
        return _UNKNOWN

    def _is_local(self, name: str) -> bool:
        code = self._function.__code__
        return name in code.co_varnames or name in code.co_cellvars

    def _field(self, node: ast.expr, owner: Value, field: str) -> Value:
        kind = KEPT if owner.kind is KEPT else FIELDS.get(owner.kind, {}).get(field)
        if kind is None:
            raise self._module.refusal(node)
        if owner.kind is STEP and field in SENSES and field not in self._module.senses:
            return Value("exact.finite(math.nan)", kind)  # which raises, if the line is ever reached
        if owner.kind is STEP and field in SENSES and kind is NAME:  # a reading has the number of the name
            labels: Any = self._module.constants.hand(("the labels of", field), TABLE[field].labels)
            return Value(f"{labels.source}[{owner.source}.{field}]", NAME)
        return as_float(f"{owner.source}.{field}", kind)

    def _tuple(self, node: ast.expr, parts: list[Value]) -> Value:
        return Value(f"({', '.join(part.source for part in parts)},)", Items(self._common(node, parts), len(parts)))

    def _comparison(self, node: ast.Compare) -> str:
        signs = [library.COMPARISONS.get(type(operator)) for operator in node.ops]
        if None in signs:
            raise self._module.refusal(node)
        operands = [self.value(each) for each in (node.left, *node.comparators)]
        wanted = NAME if operands[0].kind is NAME and {*signs} <= {"==", "!="} else NUMBER
        first, *others = [self.converted(node, operand, wanted).source for operand in operands]
        return f"({first} {' '.join(f'{sign} {other}' for sign, other in zip(signs, others))})"

    def _search(self, node: ast.expr, sought: ast.expr, among: ast.expr) -> tuple[str, str]:
        items, kind = self.items(among)
        if kind not in FLOATS:
            raise self._module.refusal(node)
        return self.number(sought, NAME if kind is NAME else NUMBER).source, items

    def _call(self, node: ast.Call) -> Value:
        callee = self.known(node.func)
        if self._module.defines(callee):
            return self._module.call(node, callee, list(map(self.value, node.args)), for_truth=False)
        match node.func, node.args:
            case ast.Attribute(owner, "index"), [sought]:
                value, items = self._search(node, sought, owner)
                return Value(f"exact.index_of({items}, {value})", WHOLE)
            case _, [ast.Constant("inf" | "-inf" as text)] if callee is float:
                return Value(f"({text.replace('inf', 'math.inf')})", NUMBER)
            case _, [argument] if callee is bool:
                return as_float(self.truth(argument), WHOLE)
            case _, [argument] if callee is len:
                return as_float(f"len({self.items(argument)[0]})", WHOLE)
        if not isinstance(callee, BuiltinFunctionType | FunctionType | type):
            raise self._module.refusal(node)
        if callee in library.OVER_ITEMS:
            return self._over_items(node, callee)
        if callee not in library.FUNCTIONS:
            raise self._module.refusal(node)
        return self._apply(node, library.FUNCTIONS[callee], list(map(self.value, node.args)))

    def _over_items(self, node: ast.Call, callee: Any) -> Value:
        if len(node.args) == 1:
            items, kind = self.items(node.args[0])
        elif node.args and callee is not sum:
            numbers = [self.number(argument) for argument in node.args]
            items, kind = self._tuple(node, numbers).source, self._common(node, numbers)
        else:
            raise self._module.refusal(node)
        if kind not in NUMBERS or (callee is sum and kind is NUMBER and not library.SUMS_PLAINLY):
            raise self._module.refusal(node)
        return Value(library.OVER_ITEMS[callee].format(items), kind)

    def _apply(self, node: ast.AST, form: library.Form | None, arguments: Sequence[Value]) -> Value:
        if form is None or len(arguments) != len(form.takes):
            raise self._module.refusal(node)
        arguments = [self.converted(node, argument, wanted) for argument, wanted in zip(arguments, form.takes)]
        source = form.source.format(*[argument.source for argument in arguments])
        return Value(source, form.gives or self._common(node, arguments))

    def converted(self, node: ast.AST, value: Value, wanted: Kind) -> Value:
        if value.kind is KEPT:
            value = Value(f"exact.unrounded(1.0 * {value.source})", NUMBER)
        if common_kind(value.kind, wanted) != wanted:
            found = "what may be a fraction" if (value.kind, wanted) == (NUMBER, WHOLE) else described(value.kind)
            raise self._module.refusal(node, f"it uses {found} as {described(wanted)}")
        return value

    def _common(self, node: ast.AST, values: Sequence[Value]) -> Kind:
        return self._module.common(node, *[value.kind for value in values])


def variable(name: str) -> str:
    """A user's variable gets a prefix, so that it cannot hide a name that the rewritten source needs."""
    return f"user_{name}"


def as_float(source: str, kind: Kind) -> Value:
    """For source that numba may take for an int or a bool."""
    return Value(f"(1.0 * {source})" if kind in FLOATS else source, kind)


def _joined(operator: ast.boolop, parts: list[str]) -> str:
    return f"({(' and ' if isinstance(operator, ast.And) else ' or ').join(parts)})"
