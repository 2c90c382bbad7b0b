"""Compiles rules (see `sim.rules`) with numba, and caches the machine code in the user's cache folder."""

from __future__ import annotations

import hashlib
import inspect
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from hw.support.files import cache_folder
from sim.rules import RULES, rule

# Reference counting of array arguments would cost more than most rules do.
_NO_ALLOCATION = {"_nrt": False, "error_model": "numpy"}
_registered: set[Callable[..., Any]] = set()
_one_at_a_time = threading.Lock()


def compile_rule(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as machine code that releases the GIL. It may call any rule, also one held in its closure."""
    with _one_at_a_time:
        return _compile(function)


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    for each in list(RULES):
        if each not in _registered:
            register_jitable(forceinline=True, **_NO_ALLOCATION)(each)
            _registered.add(each)
    # numba notices changes in the function's own file only, so the folder's name covers the rules it calls.
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = os.path.join(cache_folder(), "compiled", _fingerprint(function))
    try:
        return numba.njit(cache=True, nogil=True, **_NO_ALLOCATION)(function)
    finally:
        numba.config.CACHE_DIR = usual_folder


@rule
def write_row(table: Any, row: int, values: tuple[float, ...]) -> None:
    for column in range(len(values)):
        table[row, column] = values[column]


def as_arrays(value: Any) -> Any:
    """A copy of a (nested) named tuple with arrays in place of its lists, as compiled rules need it."""
    if isinstance(value, list):
        return np.array(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*map(as_arrays, value))
    return value


def _fingerprint(function: Callable[..., Any]) -> str:
    """A hash of the source files of `function` and of every rule that it can reach."""
    reached, waiting = set(), [function]
    while waiting:
        caller = waiting.pop()
        reached.add(caller)
        names = inspect.getclosurevars(caller)
        for value in [*names.globals.values(), *names.nonlocals.values()]:
            members = (
                [getattr(value, name, None) for name in caller.__code__.co_names] if inspect.ismodule(value) else []
            )
            waiting += [f for f in [value, *members] if inspect.isfunction(f) and f in _registered and f not in reached]
    sources = sorted({Path(inspect.getfile(each)).read_bytes() for each in reached})
    names_reached = sorted(f"{each.__module__}.{each.__qualname__}" for each in reached)
    return hashlib.sha256(b"".join(sources) + " ".join(names_reached).encode()).hexdigest()[:16]
