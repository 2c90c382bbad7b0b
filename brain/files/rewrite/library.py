"""The operators and functions that can be compiled, and the source that stands for each."""

from __future__ import annotations

import ast
import math
import sys
from typing import Any, NamedTuple

from brain.files.rewrite.kinds import AGENT, GENERATOR, NUMBER, WHOLE, Kind
from brain.jit import exact
from brain.learners import agent
from sim import rng

MODULES = {"math": math, "exact": exact, "agent": agent, "rng": rng}  # the source names these, and `np`
SUMS_PLAINLY = sys.version_info < (3, 12)  # later Pythons' `sum` makes up for rounding, each in its own way


class Form(NamedTuple):
    source: str
    takes: tuple[Kind, ...]
    gives: Kind | None = None  # if not given, it is whole when all that it takes is


_ONE, _TWO = (NUMBER,), (NUMBER, NUMBER)
_POWER = Form("exact.power({}, {})", _TWO, NUMBER)  # 2 ** -1 is not whole
_TRUNCATED = Form("exact.small(np.trunc({}))", _ONE, WHOLE)
_FROM_C = (math.sqrt, math.exp, math.log, math.log2, math.log10, math.tanh)
_TRIGONOMETRY = (math.sin, math.cos, math.tan, math.asin, math.acos, math.atan, math.radians, math.degrees)

OPERATORS: dict[type, Form] = {
    ast.Add: Form("exact.unrounded({} + {})", _TWO),
    ast.Sub: Form("exact.unrounded({} - {})", _TWO),
    ast.Mult: Form("exact.unrounded({} * {})", _TWO),
    ast.Div: Form("({} / {})", _TWO, NUMBER),
    ast.FloorDiv: Form("({} // {})", _TWO),
    ast.Mod: Form("({} % {})", _TWO),
    ast.Pow: _POWER,
    ast.BitAnd: Form("(1.0 * (int({}) & int({})))", (WHOLE, WHOLE)),
    ast.BitOr: Form("(1.0 * (int({}) | int({})))", (WHOLE, WHOLE)),
    ast.USub: Form("(-{})", _ONE),
    ast.UAdd: Form("{}", _ONE),
}
COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
FUNCTIONS: dict[Any, Form] = {
    abs: Form("abs({})", _ONE),
    float: Form("{}", _ONE, NUMBER),
    int: _TRUNCATED,
    round: Form("exact.small(np.rint({}))", _ONE, WHOLE),  # with digits, Python rounds the decimal text
    pow: _POWER,
    math.pow: _POWER,
    math.fabs: Form("abs({})", _ONE, NUMBER),
    math.trunc: _TRUNCATED,
    math.floor: Form("exact.small(np.floor({}))", _ONE, WHOLE),
    math.ceil: Form("exact.small(np.ceil({}))", _ONE, WHOLE),
    **{each: Form(f"exact.finite(math.{each.__name__}({{}}))", _ONE, NUMBER) for each in (*_FROM_C, *_TRIGONOMETRY)},
    **{each: Form(f"(1.0 * math.{each.__name__}({{}}))", _ONE, WHOLE) for each in (math.isnan, math.isinf)},
    # Of our own rules, only those that check their arguments.
    agent.best_value: Form("agent.best_value({}, int({}))", (AGENT, WHOLE), NUMBER),
    agent.best_action: Form("(1.0 * agent.best_action({}, int({})))", (AGENT, WHOLE), WHOLE),
    agent.any_action: Form("(1.0 * agent.any_action({}, int({})))", (AGENT, WHOLE), WHOLE),
    agent.explore_or_exploit: Form("(1.0 * agent.explore_or_exploit({}, int({})))", (AGENT, WHOLE), WHOLE),
    rng.uniform: Form("rng.uniform({})", (GENERATOR,), NUMBER),
    rng.below: Form("(1.0 * rng.below({}, int({})))", (GENERATOR, WHOLE), WHOLE),
}
OVER_ITEMS: dict[Any, str] = {max: "exact.largest({})", min: "exact.smallest({})", sum: "exact.total({})"}
