"""An entry's simulated runs: its learning, and its tests. They are compiled once that has become worth the wait."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brain.core.step import Run
from brain.engine import standard_drive
from brain.engine.setup import Engine
from brain.engine.simulator import LOGGED, Simulated, Simulator
from brain.files.translate import NotCompilable
from brain.rank.judged import JudgedEngine
from brain.store.q_table import QTable
from hw.support.files import cache_folder

COMPILE_STEPS = 200_000  # interpreting so many takes about as long as compiling
_SAMPLE_STEPS = 300
_FIRST_TEST_SEED = 7001  # above any that an entry learns with


class _Driver(Simulator):
    """Drives by one frozen table after another, or by its engine's rule."""

    def __init__(self, engine: Engine) -> None:
        self._driving_by: QTable | None = None
        super().__init__(engine, compiling=False)

    def drive(self, table: QTable | None, seed: int) -> Simulated:
        self._driving_by = table
        return self.run(seed)

    def fresh_run(self, seed: int) -> Run:
        return self._with_table(super().fresh_run(seed))

    def _new_run(self, engine: Engine, seed: int) -> Run:
        return self._with_table(engine.new_run(seed))

    def _with_table(self, run: Run) -> Run:
        if self._driving_by:
            self.engine.start_from(run, self._driving_by)
        return run


class _StandardDriver(_Driver):
    def play(self, compiled: bool, seed: int, length: int, logging: bool) -> Simulated:
        """Always with a log, which tells the detours. The trial run then compiles the very loop that is used."""
        return super().play(compiled, seed, length, True)


class _ContestDriver(_Driver):
    engine: JudgedEngine

    def compile(self) -> tuple[Any, ...]:
        self.engine = self.engine.for_numba()  # an interpreted run takes it `afresh`, which undoes this
        return super().compile() + self.engine.inner_rules


def learned_tables(engine: Engine, runs: int) -> list[QTable]:
    simulator = Simulator(engine, compiling=False)
    _compile_if_worth_it([simulator], runs * engine.config.step.steps)
    return [engine.table_of(simulator.run(seed).run) for seed in range(1, runs + 1)]


def contest_scores(engine: JudgedEngine, tables: Sequence[QTable | None]) -> list[dict[str, Any]]:
    """The teacher's scores of one run by each table. The first always has the same seed, and so on."""
    driver = _ContestDriver(engine)
    _compile_if_worth_it([driver], len(tables) * engine.config.step.steps)
    return [engine.scores_of(driver.drive(table, seed).run) for seed, table in enumerate(tables, _FIRST_TEST_SEED)]


def standard_scores(engine: Engine, tables: Sequence[QTable | None]) -> list[dict[str, Any]]:
    """What `standard_drive` gives for each table."""
    drivers = list(map(_StandardDriver, standard_drive.engines_for(engine.settings, frozen=not engine.rule)))
    _compile_if_worth_it(drivers, len(tables) * sum(driver.engine.config.step.steps for driver in drivers))

    def scores(driver: _Driver, table: QTable | None) -> dict[str, Any]:
        drive = driver.drive(table, driver.engine.seed)
        return {**driver.engine.scores_of(drive.run), "detours": drive.log[:, LOGGED.index("explored")].mean()}

    return [standard_drive.mean_scores([scores(driver, table) for driver in drivers]) for table in tables]


def _compile_if_worth_it(simulators: Sequence[Simulator], steps: int) -> None:
    """The simulators have the same code, and are about to make so many steps in all.

    Machine code is cached, and serves all entries that differ only in their numbers, today and in the next contest.
    So the steps that this code has been interpreted for before count too.
    """
    if simulators[0].model.slow_because:
        return
    try:
        rules = (*simulators[0].compile(), *simulators[0].model.rules, type(simulators[0]))
    except NotCompilable:
        return
    names = " ".join(f"{each.__module__}.{getattr(each, '__qualname__', '')}" for each in rules)
    tally = Path(cache_folder(), "interpreted", hashlib.sha256(names.encode()).hexdigest()[:16])
    with contextlib.suppress(OSError, ValueError):
        steps += int(tally.read_bytes())
    with contextlib.suppress(OSError):
        tally.parent.mkdir(parents=True, exist_ok=True)
        tally.write_bytes(b"%d" % steps)
    if steps >= COMPILE_STEPS:
        for simulator in simulators:
            simulator.accelerate(simulator.settings, _SAMPLE_STEPS)
