"""Many copies of a rule's state as one value, from which compiled code takes any copy without allocating."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.core.types.containers import BaseNamedTuple
from numba.extending import overload

_LARGE = 100  # an array of more items that is alike in all copies, such as an arena's walls, is a constant


class Stack(NamedTuple):
    copies: Any


def stacked(copies: Sequence[Any], shared: Collection[str] = (), path: str = "") -> Any:
    """Each copy is what `as_arrays` made. Their plain numbers must agree. `shared` names arrays never changed."""
    first = copies[0]
    if hasattr(first, "_make"):
        parts = zip(first._fields, zip(*copies))
        return type(first)(*[stacked(part, shared, f"{path}{name}.") for name, part in parts])
    if isinstance(first, np.record):
        return Stack(np.array([each.item() for each in copies], first.dtype))
    if not isinstance(first, np.ndarray) or path[:-1] in shared:
        return first
    if first.size > _LARGE and all(np.array_equal(first, each) for each in copies):
        return first
    return Stack(np.array(copies))


def copy_number(copies: Any, number: int) -> Any:
    """For compiled code only. What a rule changes in it is changed in the stack."""
    raise NotImplementedError


# Inlined, since no compiled function can return a record.
@overload(copy_number, inline="always", jit_options={"_nrt": False, "no_cfunc_wrapper": True})
def _compile_copy_number(copies, number):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares them)
    classes = {}

    def taken(kind: Any, expression: str) -> str:
        if not isinstance(kind, BaseNamedTuple):
            return expression
        if kind.instance_class is Stack:
            return f"{expression}.copies[number]"
        name = f"Class{len(classes)}"
        classes[name] = kind.instance_class
        return f"{name}({', '.join(taken(part, f'{expression}.{field}') for field, part in zip(kind.fields, kind))})"

    return eval(f"lambda copies, number: {taken(copies, 'copies')}", classes)
