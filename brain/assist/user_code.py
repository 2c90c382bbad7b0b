"""A function from a user's Python file: a pilot, or a cost."""

from __future__ import annotations

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from brain.neural.network import Array
from hw.support.errors import UserError
from robot.backends.checked import UserCode


def function_in(path: str, signature: str, size: int) -> Callable[..., Array]:
    """The function, which must answer with `size` finite numbers. A mistake in it becomes one line."""
    if not Path(path).is_file():
        raise UserError(f"There is no file {path}. Check the path.")
    code, name = UserCode(path, path), signature.partition("(")[0]
    function = code.call(runpy.run_path, path).get(name)
    if not callable(function):
        raise code.mistake(f"It needs def {signature}:")

    def checked(*args: Any) -> Array:
        answer = code.call(function, *args)
        try:
            numbers = np.asarray(answer, float).ravel()
        except (TypeError, ValueError):
            numbers = np.empty(0)
        if len(numbers) != size or not np.isfinite(numbers).all():
            raise code.mistake(f"{name} gave {answer!r:.80}. It must give {size} finite number{'s' * (size > 1)}.")
        return numbers

    return checked
