"""Python's arithmetic on floats alone, for users' compiled functions.

Each rule gives the value that Python would, whether its floats stand for ints or for floats, or else raises, so that
the run is interpreted instead. Only the sign of a zero may differ.
"""

from __future__ import annotations

import math
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import float64
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from sim.rules import Floats, rule

WHOLE_LIMIT = 2.0**53  # every int below this is a float too
_PRODUCT_LIMIT = WHOLE_LIMIT * WHOLE_LIMIT  # what is larger than this did not come from two ints
_CELL_LIMIT = 1e300  # a table of such values still has a finite sum


@rule
def unrounded(result: float) -> float:
    """A sum, difference or product, unless it may be an int that has lost digits."""
    if abs(result) >= WHOLE_LIMIT and abs(result) <= _PRODUCT_LIMIT:
        raise OverflowError("a number is too large to be exact")
    return result


@rule
def small(result: float) -> float:
    """A result that Python may give as an int, unless a float cannot hold all its digits."""
    if not abs(result) < WHOLE_LIMIT:
        raise OverflowError("a number is too large to be exact")
    return result


@rule
def finite(result: float) -> float:
    """Where C's mathematics gives infinity or NaN, Python's raises."""
    if not math.isfinite(result):
        raise ValueError("a result is not finite")
    return result


@rule
def cell(value: float) -> float:
    if not abs(value) < _CELL_LIMIT:
        raise OverflowError("a value is too large for the table")
    return value


@rule
def check_stored(stored: float, value: float) -> None:
    """A list of ints has become an array, which drops fractions."""
    if stored != value:
        raise ValueError("a fraction is kept among whole numbers")


@intrinsic
def _c_pow(typing_context: Any, base: Any, exponent: Any) -> Any:
    """The C library's, which Python calls too. LLVM would turn `x ** 2` into `x * x`, whose last digit can differ."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        function = get_or_insert_function(builder.module, ir.FunctionType(double, [double, double]), "pow")
        function.attributes.add("nobuiltin")
        return builder.call(function, arguments)

    return float64(float64, float64), generate


@rule
def power(base: float, exponent: float) -> float:
    return small(_c_pow(base, exponent))


@rule
def largest(items: Floats) -> float:
    """With a NaN among them the answer depends on their order, as in Python."""
    best = _first(items)
    for item in items:
        if item > best:
            best = item
    return 1.0 * best


@rule
def smallest(items: Floats) -> float:
    best = _first(items)
    for item in items:
        if item < best:
            best = item
    return 1.0 * best


@rule
def _first(items: Floats) -> float:
    if len(items) == 0:
        raise ValueError("there are no items")
    return items[0]


@rule
def total(items: Floats) -> float:
    result = 0.0
    for item in items:
        result = unrounded(result + item)
    return result


@rule
def index_of(items: Floats, value: float) -> float:
    index = find(items, value)
    if index < 0:
        raise ValueError("there is no such item")
    return 1.0 * index


@rule
def find(items: Floats, value: float) -> int:
    """The index of the first such item, or -1."""
    if math.isnan(value):
        raise ValueError("Python finds a NaN only if it is the same object")
    for index in range(len(items)):
        if items[index] == value:
            return index
    return -1
