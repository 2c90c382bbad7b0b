"""Timing whole programs, on this Python or on a stand-in for the brick. Linux only."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from deploy.bundle import write_bundle
from tests.brick import PYTHON35


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost_of(*words: object, **options: Any) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options) as child:
        assert child.stderr
        said = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(said.decode())
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text(encoding="utf-8").split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_s(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text(encoding="utf-8").split()[0]) / 1e9


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """An empty working folder, with a configuration folder of its own."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["XDG_CONFIG_HOME"] = folder
        yield Path(folder)


def brick_environment(folder: Path) -> dict[str, str]:
    """For PYTHON35: the bundle, with its bytecode compiled as after a deployment."""
    if not PYTHON35:
        raise SystemExit("This needs Python 3.5; docs/development.md says how to get one.")
    write_bundle(folder / "brick")
    subprocess.run([PYTHON35, "-m", "compileall", "-q", folder / "brick"], check=True)
    return {**os.environ, "PYTHONPATH": str(folder / "brick")}
