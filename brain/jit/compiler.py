"""Compiles rules (see `sim.rules`) with numba, and caches the machine code in the user's cache folder."""

from __future__ import annotations

import dis
import functools
import hashlib
import inspect
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from brain.jit.cache import cache_in, holds_code
from brain.jit.inlined import InlinedCompiler
from brain.jit.status import show_when_compiling
from hw.support.files import cache_folder
from sim.rules import RULES, Variables, as_named, rule

# Reference counting of array arguments would cost more than most rules do.
_OURS = {"_nrt": False, "error_model": "numpy"}
# A mistake in a user's rule must raise, as it does when interpreted, and not write over other memory.
_USERS = {"_nrt": False, "error_model": "python", "boundscheck": True}
_INLINED = {"pipeline_class": InlinedCompiler, "forceinline": True, "no_cfunc_wrapper": True}
_OWN_PACKAGES = ("brain", "hw", "sim")
_registered: set[Callable[..., Any]] = set()
_one_at_a_time = threading.Lock()


def compile_rule(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as machine code that releases the GIL. It may call any rule, also one held in its closure."""
    with _one_at_a_time:
        return _compile(function)


def is_ready(compiled: Any) -> bool:
    """Whether what `compile_rule` made has its machine code already, in this process or in the cache."""
    return bool(compiled.signatures) or holds_code(compiled._cache)


def is_ours(function: Callable[..., Any]) -> bool:
    return str(getattr(function, "__module__", "")).partition(".")[0] in _OWN_PACKAGES


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    for each in list(RULES):
        if each not in _registered:
            register_jitable(**_INLINED, **(_OURS if is_ours(each) else _USERS))(each)
            _registered.add(each)
    reached = _reached_by(function)
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OURS)(function)
    show_when_compiling(compiled)
    # The cache can only find again what can be imported.
    if all(each.__module__ in sys.modules and each.__module__ != "__main__" for each in reached):
        # numba notices changes in the function's own file only, so the folder's name covers all that it reaches.
        compiled._cache = cache_in(os.path.join(cache_folder(), "compiled", _fingerprint(reached)), function)
    return compiled


@overload(as_named, strict=False, jit_options=_OURS | _INLINED)
def _as_named(kind: Any, values: Any) -> Callable[..., Any]:
    return lambda kind, values: kind(*values)


@rule
def write_row(table: Any, row: int, values: Any) -> None:
    for column in range(len(values)):
        table[row, column] = values[column]


def as_arrays(value: Any) -> Any:
    """A copy of a (nested) named tuple as compiled rules need it: arrays for lists, and records for `Variables`."""
    if isinstance(value, list):
        return np.array(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return as_named(type(value), [part if type(part) is float else as_arrays(part) for part in value])
    if isinstance(value, Variables):
        return np.array([tuple(value.named().values())], _record_type(value.__class__))[0]  # type: ignore[arg-type]
    return value


def copier(template: Any) -> Callable[[], Any]:
    """Makes copies of what `as_arrays` made, each for another run to change."""
    if isinstance(template, np.ndarray):
        return template.copy
    if isinstance(template, np.record):
        one_record = np.array([template.item()], template.dtype)
        return lambda: one_record.copy()[0]
    if not hasattr(template, "_make"):
        return lambda: template
    kind, values = type(template), list(template)
    changing = [(index, copier(part)) for index, part in enumerate(template) if not isinstance(part, (int, float))]

    def copy() -> Any:
        parts = values.copy()
        for index, copy_part in changing:
            parts[index] = copy_part()
        return as_named(kind, parts)

    return copy


class _Record(np.record):  # type: ignore[misc]
    """A numpy record looks up every attribute in Python, which took a tenth of a sweep's time."""

    __getattribute__ = np.void.__getattribute__

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(name)
        return np.void.__getitem__(self, name)


@functools.cache
def _record_type(variables: type) -> np.dtype[Any]:
    fields = [(name, type(default)) for name, default in variables().named().items()]
    return np.dtype((_Record, np.dtype(fields, align=True)))


def _reached_by(function: Any) -> list[FunctionType]:
    reached = [function]
    for caller in reached:
        for _, value in _read_by(caller):
            value = getattr(value, "py_func", value)
            if isinstance(value, FunctionType) and value not in reached and _is_compiled_in(value):
                reached.append(value)
    return reached


def _is_compiled_in(function: FunctionType) -> bool:
    """Whether its code can become part of ours. A library's function is covered by numba's own version."""
    return function in _registered or is_ours(function) or "site-packages" not in function.__code__.co_filename


def _fingerprint(functions: list[FunctionType]) -> str:
    """A hash of the functions' code, and of every value that numba would freeze into it."""
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(_own_files(functions)):
        digest.update(Path(path).read_bytes())
    for function in functions:
        described = [function.__module__, function.__qualname__, _described(function.__defaults__)]
        for code in _nested(function.__code__):
            constants = [_described(each) for each in code.co_consts if not isinstance(each, CodeType)]
            described += [code.co_code.hex(), *code.co_names, *constants]
        described += [f"{name}={_described(value)}" for name, value in _read_by(function)]
        digest.update("\n".join(described).encode())
    return digest.hexdigest()[:16]


def _own_files(functions: list[FunctionType]) -> set[str]:
    """Tandem's files that define the functions, or their arguments' classes, which the cache knows by name alone."""
    modules = {function.__module__ for function in functions}
    for function in functions:
        annotated = re.findall(r"\w+", str(function.__annotations__))
        modules |= {value.__module__ for value in map(function.__globals__.get, annotated) if inspect.isclass(value)}
    return {str(sys.modules[name].__file__) for name in modules if name.partition(".")[0] in _OWN_PACKAGES}


def _read_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The globals that a function names, the members of modules among them, and its closure."""
    names = sorted({name for code in _nested(function.__code__) for name in code.co_names})
    instructions = [each for code in _nested(function.__code__) for each in dis.get_instructions(code)]
    loaded = sorted({each.argval for each in instructions if each.opname == "LOAD_GLOBAL"})
    found = {name: function.__globals__[name] for name in loaded if name in function.__globals__}
    found.update(zip(function.__code__.co_freevars, [cell.cell_contents for cell in function.__closure__ or ()]))
    waiting, modules = list(found.items()), set()
    for name, value in waiting:
        if not isinstance(value, ModuleType):
            yield name, value
        elif value not in modules and not value.__name__.startswith(("numpy", "numba")):
            modules.add(value)
            waiting += [(f"{name}.{member}", vars(value)[member]) for member in names if member in vars(value)]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _described(value: Any) -> str:
    """The same text in every process, and another for another value."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, (tuple, frozenset)):
        items = list(map(_described, value))
        return f"({', '.join(items if isinstance(value, tuple) else sorted(items))})"
    if inspect.isclass(value) or callable(value):
        members = getattr(value, "_fields", None) or [(each.name, each.value) for each in _enum_members(value)]
        return (
            f"{getattr(value, '__qualname__', type(value).__name__)} {members} {getattr(value, '_field_defaults', '')}"
        )
    return repr(value)


def _enum_members(value: Any) -> list[Any]:
    return list(getattr(value, "__members__", {}).values())
