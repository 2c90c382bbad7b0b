"""An entry's simulated runs: its learning, and its tests. Long ones are compiled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from brain.engine import standard_drive
from brain.engine.setup import Engine
from brain.engine.simulator import LOGGED, Simulated, Simulator
from brain.rank.judged import JudgedEngine
from brain.store.q_table import QTable

_FIRST_TEST_SEED = 7001  # above any that an entry learns with


class _ContestDriver(Simulator):
    engine: JudgedEngine

    def compile(self) -> tuple[Any, ...]:
        self.engine = self.engine.for_numba()  # an interpreted run takes it `afresh`, which undoes this
        return super().compile() + self.engine.inner_rules


def learned_tables(engine: Engine, runs: int) -> list[QTable]:
    simulator = Simulator(engine, job_steps=runs * engine.config.step.steps)
    return [engine.table_of(simulator.run(seed).run) for seed in range(1, runs + 1)]


def contest_scores(engine: JudgedEngine, tables: Sequence[QTable | None]) -> list[dict[str, Any]]:
    """The teacher's scores of one run by each table. The first always has the same seed, and so on."""
    driver = _ContestDriver(engine, job_steps=len(tables) * engine.config.step.steps)
    return [engine.scores_of(_drive(driver, table, seed).run) for seed, table in enumerate(tables, _FIRST_TEST_SEED)]


def standard_scores(engine: Engine, tables: Sequence[QTable | None]) -> list[dict[str, Any]]:
    """What `standard_drive` gives for each table."""
    engines = standard_drive.engines_for(engine.settings, frozen=not engine.rule)
    steps = len(tables) * sum(each.config.step.steps for each in engines)
    drivers = [Simulator(each, job_steps=steps) for each in engines]

    def scores(driver: Simulator, table: QTable | None) -> dict[str, Any]:
        drive = _drive(driver, table, driver.engine.seed, log_steps=True)
        return {**driver.engine.scores_of(drive.run), "detours": drive.log[:, LOGGED.index("explored")].mean()}

    return [standard_drive.mean_scores([scores(driver, table) for driver in drivers]) for table in tables]


def _drive(simulator: Simulator, table: QTable | None, seed: int, log_steps: bool = False) -> Simulated:
    simulator.table = table
    return simulator.run(seed, log_steps)
