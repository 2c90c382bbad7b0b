"""An entry's simulated runs: its learning, and its tests. Long ones are compiled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from brain.engine import standard_drive
from brain.engine.setup import Engine
from brain.engine.simulator import LOGGED, Simulated, Simulator
from brain.rank.judged import JudgedEngine
from brain.store.q_table import QTable

COMPILE_STEPS = 200_000  # interpreting so many takes about as long as compiling
_SAMPLE_STEPS = 300
_FIRST_TEST_SEED = 7001  # above any that an entry learns with


class _StandardDriver(Simulator):
    def play(self, compiled: bool, seed: int, length: int, logging: bool) -> Simulated:
        """Always with a log, which tells the detours. The trial run then compiles the very loop that is used."""
        return super().play(compiled, seed, length, True)


class _ContestDriver(Simulator):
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
    driver = _ContestDriver(engine, compiling=False)
    _compile_if_worth_it([driver], len(tables) * engine.config.step.steps)
    return [engine.scores_of(_drive(driver, table, seed).run) for seed, table in enumerate(tables, _FIRST_TEST_SEED)]


def standard_scores(engine: Engine, tables: Sequence[QTable | None]) -> list[dict[str, Any]]:
    """What `standard_drive` gives for each table."""
    engines = standard_drive.engines_for(engine.settings, frozen=not engine.rule)
    drivers = [_StandardDriver(each, compiling=False) for each in engines]
    _compile_if_worth_it(drivers, len(tables) * sum(driver.engine.config.step.steps for driver in drivers))

    def scores(driver: Simulator, table: QTable | None) -> dict[str, Any]:
        drive = _drive(driver, table, driver.engine.seed)
        return {**driver.engine.scores_of(drive.run), "detours": drive.log[:, LOGGED.index("explored")].mean()}

    return [standard_drive.mean_scores([scores(driver, table) for driver in drivers]) for table in tables]


def _drive(simulator: Simulator, table: QTable | None, seed: int) -> Simulated:
    simulator.table = table
    return simulator.run(seed)


def _compile_if_worth_it(simulators: Sequence[Simulator], steps: int) -> None:
    """The simulators have the same code, and are about to make so many steps in all."""
    for simulator in simulators:
        if steps >= COMPILE_STEPS and not simulator.model.slow_because:
            simulator.accelerate(simulator.settings, _SAMPLE_STEPS)
