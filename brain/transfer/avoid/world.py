"""The EV3, as the pipeline sees it. A policy is a Q table."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from brain.analysis.stats import mean_interval
from brain.neural.network import Array
from brain.store import q_table
from brain.store.q_table import QTable
from brain.transfer.avoid.driving import FlawedRover, action_chances
from brain.transfer.avoid.logs import range_sensor, read_ranges
from brain.transfer.avoid.model import Departures, count_misreadings
from brain.transfer.avoid.realities import ANY_SLANT, IDEAL_SENSOR, RANDOMISED, REALITIES
from brain.transfer.logs import Logs
from brain.transfer.settings import ROVER_SETTINGS, LoggedTaskConfig, TransferConfig
from brain.transfer.signals import Domains, Traces, windows
from brain.transfer.world import Comparison, Demonstrations, Retrained, TransferWorld, new_seed
from hw.support.config import fill
from hw.support.settings import Settings, pick
from sim.arena import parse_arena

_EXPLORING, _ERRATIC = 0.1, 0.7
_DOMAIN_EPISODES = 40
_COMPARED_EPISODES = 200
_MODEL_ERROR = 0.05  # of the return: a sensor fitted to a few minutes of logs predicts it no better
_HALL = {"width_cm": 300, "height_cm": 300}
_MATCHED_WINDOWS, _CANDIDATES = 600, 8


class AvoidWorld(TransferWorld[QTable]):
    """The flat `settings` are for the simulator. They are the new table's, which tells a lost echo from a clear way."""

    def __init__(self, settings: Settings, slant_deg: float | None = None) -> None:
        """`slant_deg` is the robot's own, where the settings are those of an ideal sensor."""
        self._slant_deg = slant_deg or settings["ultrasonic_slant_deg"]
        self.config, self._task = fill(TransferConfig, settings), fill(LoggedTaskConfig, settings)
        self._old_settings, self.sensors = settings, range_sensor(self._task)
        self._is_ultrasonic = self._task.step.sensor == "ultrasonic"
        gains_memory = self._is_ultrasonic and self._task.avoid.memory == "none"
        self._settings = {**settings, "memory": "echo"} if gains_memory else settings
        self._reality = REALITIES[self.config.reality]
        self._simulator = FlawedRover(self._settings)

    @cached_property
    def expert(self) -> QTable:  # type: ignore[override]  # mypy takes it for read-only
        old, path = FlawedRover(self._old_settings), self.config.policy
        if path:
            table = q_table.arranged(q_table.read_table(path), old.task.states, old.task.actions, path)
        else:
            table = old.best_table(np.random.default_rng(self.config.seed))
        if self._settings is self._old_settings:
            return table
        # The old table took a lost echo for the farthest bin, with the bumper free or pressed.
        bins = len(table.rows) // 2
        sources = [*range(2 * bins), *[bins - 1] * bins, *[2 * bins - 1] * bins]
        crashing = {
            (state, action) for state, source in enumerate(sources) for old, action in table.crashing if old == source
        }
        return QTable(self._simulator.task.states, table.actions, [table.rows[source] for source in sources], crashing)

    def idealised(self) -> AvoidWorld:
        ideal = self._old_settings | IDEAL_SENSOR
        return AvoidWorld(ideal, self._slant_deg) if self._is_ultrasonic and ideal != self._old_settings else self

    def read(self, paths: Sequence[str], columns: Sequence[str]) -> Logs:
        return read_ranges(paths, columns, self._task, self.config.logs)

    def domains(self, logs: Logs, rng: Generator) -> Domains:
        """Stretches of simulated driving that were as far from things as the logged robot, whose room is unknown."""
        rovers = self._simulator, FlawedRover(self._settings | {"arena": parse_arena(_HALL)})
        ways = product(rovers, self._policies_like(logs))
        drives = [trace for rover, chances in ways for trace in _ranges(rover, chances, _DOMAIN_EPISODES, rng)]
        domains = Domains(self.sensors, drives, logs.traces).slowed_to(logs.rate_hz)
        pool = windows(domains.simulated)
        wanted = rng.choice(windows(logs.traces), _MATCHED_WINDOWS)
        pool_sizes, sizes = (self._quartiles(cuts) for cuts in (pool, wanted))
        nearest = KDTree(pool_sizes).query(sizes, k=_CANDIDATES)[1]
        return domains._replace(simulated=list(pool[rng.permuted(nearest, axis=1)[:, 0]]))

    def demonstrations(self, rng: Generator) -> Demonstrations:
        chances = action_chances(self.expert, _EXPLORING)
        return Demonstrations(_ranges(self._simulator, chances, self.config.lesson_episodes, rng))

    def retrain(self, demonstrations: Demonstrations, restyled: Traces, rng: Generator) -> Retrained[QTable]:
        """Searches again in a simulator whose sensor misreads as the restyled traces do.

        Cloning the expert's actions fails here: the expert saw through the lost echoes, so it never had to be careful.
        """
        levels_cm = np.unique([0.0, *self._task.avoid.distance_bins_cm, self.sensors.readable(np.array(np.inf))])
        departures = Departures(misreading=count_misreadings(levels_cm, demonstrations.traces, restyled))
        table = FlawedRover(self._settings, departures, ANY_SLANT).best_table(rng, self.expert)
        as_logged = FlawedRover(self._settings, departures)
        comparisons = {"sensor as logged": _compare(as_logged, self.expert, table, rng, _MODEL_ERROR)}
        if self._is_ultrasonic:
            slant_blind = FlawedRover(self._settings | {"ultrasonic_slant_deg": self._slant_deg}, departures)
            comparisons["also deaf at a slant"] = _compare(slant_blind, self.expert, table, rng)
        return Retrained(table, comparisons)

    def save(self, policy: QTable, folder: Path) -> None:
        q_table.write_table(folder, policy)

    def run_settings(self) -> Settings:
        return {**pick(self._settings, ROVER_SETTINGS), "task": "avoid", "seed": self.config.seed}

    def record(self, rng: Generator) -> Logs:
        steps = round(60 * self.config.minutes * self.sensors.rate_hz)
        log = self._stand_in().drive(action_chances(self.expert, _EXPLORING), new_seed(rng), steps + 1)
        controls = np.column_stack([log["touching"][:-1], log["action"][1:]])
        return Logs([log["range_cm"][:-1, None]], [0], self.sensors.rate_hz, [controls]).usable()

    def score(self, policy: QTable, seed: int, median: bool = False) -> dict[str, float]:
        return _means(self._stand_in(median).scores(policy, seed, self.config.episodes))

    def oracle(self, rng: Generator) -> QTable:
        return self._stand_in().best_table(rng, self.expert)

    def randomised(self, rng: Generator) -> QTable:
        return FlawedRover(self._settings, randomised=RANDOMISED).best_table(rng, self.expert)

    def _stand_in(self, median: bool = False) -> FlawedRover:
        return FlawedRover(self._settings | self._reality.settings, Departures(self._reality.flaws, median=median))

    def _quartiles(self, cuts: Array) -> Array:
        """The quartiles of each window's distances. Full scale is a lost echo if ultrasonic, and far away if IR."""
        distances = np.array([self.sensors.bridged(cut) for cut in cuts]) if self._is_ultrasonic else cuts
        return np.quantile(distances[:, :, 0], (0.25, 0.5, 0.75), axis=1).T

    def _policies_like(self, logs: Logs) -> list[Array]:
        """The logged robot's policy, random in states it never met. Without actions, a steady and an erratic expert."""
        if not logs.controls:
            return [action_chances(self.expert, epsilon) for epsilon in (_EXPLORING, _ERRATIC)]
        task = self._simulator.task
        counts = np.full((len(task.states), len(task.actions)), 1 / len(task.actions))
        for trace, (touch, actions) in zip(logs.traces, map(np.transpose, logs.controls)):
            np.add.at(counts, (self._simulator.states_of(touch, trace[:, 0], actions), actions.astype(int)), 1)
        return [counts / counts.sum(axis=1, keepdims=True)]


def _compare(rover: FlawedRover, old: QTable, new: QTable, rng: Generator, model_error: float = 0.0) -> Comparison:
    seed = new_seed(rng)
    before, after = (rover.scores(table, seed, _COMPARED_EPISODES) for table in (old, new))
    half_width = mean_interval(after["return"] - before["return"])[1]
    return Comparison(_means(before), _means(after), float(half_width + model_error * abs(before["return"].mean())))


def _means(scores: dict[str, Array]) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in scores.items()}


def _ranges(rover: FlawedRover, chances: Array, episodes: int, rng: Generator) -> list[Array]:
    return [rover.drive(chances, new_seed(rng))["range_cm"][:, None] for _ in range(episodes)]
