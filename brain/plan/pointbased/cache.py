"""Keeps solutions in the user's cache folder, under a hash of the model, the budget and the solver's own source."""

from __future__ import annotations

import functools
import hashlib
import io
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from brain.plan.model import Model
from brain.plan.pointbased.solver import Solution, solve
from brain.plan.pointbased.vectors import Vectors
from hw.support.files import cache_folder, write_atomically
from sim.rules import Ints

_one_at_a_time = threading.Lock()
_latest: dict[Path, Solution] = {}  # one entry, so that the planners of a run share a copy


def solution_for(model: Model, seconds: float) -> Solution:
    path = Path(cache_folder(), "vectors", _fingerprint(model, seconds) + ".npz")
    with _one_at_a_time:
        if path not in _latest:
            _latest.clear()
            _latest[path] = _load_or_solve(path, model, seconds)
        return _latest[path]


def _load_or_solve(path: Path, model: Model, seconds: float) -> Solution:
    """A cache that is damaged or cannot be written costs only time."""
    with suppress(Exception):  # zipfile and numpy have a dozen errors for a damaged file
        return _load(path)
    solution = solve(model, seconds)
    with suppress(OSError):
        _save(path, solution)
    return solution


def _fingerprint(model: Model, seconds: float) -> str:
    digest = hashlib.sha256(_source())
    digest.update(repr((seconds, model.discount, model.horizon, model.emissions.shape)).encode())
    for table in (model.first, model.outcomes, model.signals, model.emissions, model.start):
        digest.update(table.tobytes())
    return digest.hexdigest()[:24]


@functools.cache
def _source() -> bytes:
    package = Path(__file__).parent
    paths = [*sorted(package.glob("*.py")), package.parent / "belief.py", package.parent / "model.py"]
    return b"".join(path.read_bytes() for path in paths)


def _save(path: Path, solution: Solution) -> None:
    vectors, content = solution.vectors, io.BytesIO()
    in_use = _in_use(vectors.counts, vectors.block_of, vectors.values.shape[2])
    np.savez(
        content,
        values=vectors.values[in_use],
        actions=vectors.actions,
        counts=vectors.counts,
        block_of=vectors.block_of,
        emissions=solution.emissions,
        is_stationary=solution.is_stationary,
        progress=solution.progress,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content.getvalue())


def _load(path: Path) -> Solution:
    with open(path, "rb") as file, np.load(file) as saved:
        actions, counts, block_of = saved["actions"], saved["counts"], saved["block_of"]
        in_use = _in_use(counts, block_of, actions.shape[2])
        values = np.zeros(in_use.shape, np.float32)
        values[in_use] = saved["values"]
        vectors = Vectors(values, actions, counts, block_of)
        return Solution(saved["emissions"], vectors, bool(saved["is_stationary"]), saved["progress"])


def _in_use(counts: Ints, block_of: Ints, slots: int) -> np.ndarray:
    return np.arange(slots) < counts[:, block_of, None]
