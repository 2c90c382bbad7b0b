"""Reads pickled lists of `imitation` trajectories without running anything in them.

Python's unpickler is never called. The file's instructions are followed here, for plain data only. Where one would
call a function, a `Call` is noted instead, and arrays are then built from those notes. Nothing recurses, and only
text is hashed, so time and memory stay in step with the file's size. Any other class is refused.
"""

from __future__ import annotations

import math
import pickletools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from brain.neural.network import Array
from brain.transfer.logs import require_few_enough
from hw.support.errors import UserError

MAX_PICKLE_BYTES = 200_000_000
MAX_INSTRUCTIONS = 5_000_000

_TRAJECTORIES = {f"imitation.data.types {name}" for name in ("Trajectory", "TrajectoryWithRew", "TrajWithRew")}
_ALLOWED = _TRAJECTORIES | {
    *("numpy ndarray", "numpy dtype", "_codecs encode", "numpy.core.numeric _frombuffer"),
    *("numpy.core.multiarray _reconstruct", "numpy.core.multiarray scalar"),
}
_NUMBER_CODES = ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1")
_LITERALS = {
    *("BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "NONE", "SHORT_BINUNICODE", "BINUNICODE"),
    *("SHORT_BINBYTES", "BINBYTES", "BYTEARRAY8"),
}
_FRESH: dict[str, Any] = {
    "EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_TUPLE": tuple, "NEWFALSE": bool, "NEWTRUE": lambda: True
}  # fmt: skip
# How many items each takes from the stack; None is all since the last mark.
_TAKES = {"TUPLE": None, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "APPENDS": None, "SETITEM": 2,
          "SETITEMS": None, "STACK_GLOBAL": 2, "REDUCE": 2, "NEWOBJ": 2, "BUILD": 1}  # fmt: skip


@dataclass(eq=False, repr=False, slots=True)
class Call:
    """A call that the pickle asks for. It is recorded, and never made."""

    name: str
    arguments: Any = ()
    state: Any = None


def read_trajectories(path: Path) -> list[tuple[Array, Array]]:
    """Each trajectory's observations and actions. There is one action fewer."""
    if path.stat().st_size > MAX_PICKLE_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_PICKLE_BYTES / 1e6:g} MB.")
    trajectories, steps = [], 0
    try:
        for item in _follow(path.read_bytes()):
            if item.name not in _TRAJECTORIES:
                raise ValueError
            observations, actions = _array(item.state["obs"]), _array(item.state["acts"])
            if len(observations) != len(actions) + 1:
                raise ValueError
            trajectories.append((observations, actions))
            steps += len(observations)
            require_few_enough(steps)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise UserError(f"{path} is not a pickled list of trajectories of finite numbers, or it is damaged.") from None
    return trajectories


def _follow(data: bytes) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}
    for count, (opcode, argument, _) in enumerate(pickletools.genops(data)):
        name = opcode.name
        value: Any = argument
        if count > MAX_INSTRUCTIONS:
            raise UserError(f"It has more than the limit of {MAX_INSTRUCTIONS:,} items.")
        if name in _LITERALS:
            stack.append(value)
        elif name in _FRESH:
            stack.append(_FRESH[name]())
        elif name in ("MEMOIZE", "BINPUT", "LONG_BINPUT"):
            memo[len(memo) if value is None else value] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[value])
        elif name == "MARK":
            marks.append(len(stack))
        elif name == "GLOBAL":
            stack.append(_named(value))
        elif name in _TAKES:
            first = len(stack) - (_TAKES[name] or 0) if _TAKES[name] else marks.pop()
            items, stack[first:] = stack[first:], []
            _combine(name, items, stack)
        elif name not in ("PROTO", "FRAME", "READONLY_BUFFER", "STOP"):
            raise UserError(f"It uses the pickle instruction {name}, which a list of trajectories does not need.")
    return stack.pop()


def _combine(instruction: str, items: list[Any], stack: list[Any]) -> None:
    if instruction.startswith("TUPLE"):
        stack.append(tuple(items))
    elif instruction.startswith("APPEND"):
        stack[-1].extend(items)
    elif instruction.startswith("SETITEM"):
        stack[-1].update((key, value) for key, value in zip(items[::2], items[1::2]) if isinstance(key, str))
    elif instruction == "STACK_GLOBAL":
        stack.append(_named(" ".join(items)))
    elif instruction == "BUILD":
        stack[-1].state = items[0]
    else:
        stack.append(Call(items[0].name, items[1]))


def _named(name: str) -> Call:
    name = name.replace("numpy._core.", "numpy.core.")
    if name not in _ALLOWED:
        raise UserError(f"It asks for {name!r:.80}, which is no part of a trajectory. Nothing in it was run.")
    return Call(name)


def _array(call: Call) -> Array:
    if call.name.endswith("_frombuffer"):
        data, dtype, shape, order = call.arguments[:4]
    else:
        _, shape, dtype, fortran, data = call.state
        order = "F" if fortran is True else "C"
    if isinstance(data, Call):  # protocol 2 keeps bytes as text
        data = str.encode(data.arguments[0], "latin-1")
    code, byte_order = dtype.arguments[0], dtype.state[1]
    if code not in _NUMBER_CODES or byte_order not in ("<", ">", "|", "=") or order not in ("C", "F"):
        raise ValueError
    numbers = np.frombuffer(data, byte_order + code)
    if [type(size) for size in shape] != [int, int] or math.prod(shape) != len(numbers) or not 0 < shape[1] <= 100:
        raise ValueError
    if not np.isfinite(numbers).all():
        raise ValueError
    return numbers.reshape(shape, order=order).astype(float)
