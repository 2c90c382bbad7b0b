"""Where the robot believes it is."""

from __future__ import annotations

import functools
import json

import numpy as np

from brain.plan.belief import chances_of, new_belief, set_chances, update
from brain.plan.dock import DockConfig
from brain.plan.dock.floor import HEADING_RAD, HEADINGS, Floor
from brain.plan.dock.model import DECLARE, FEARED_REWARD, RIGHT_REWARD, docking_model, observation_of
from brain.plan.model import Model
from hw.support.config import fill, settings_in
from hw.support.settings import Settings, pick
from sim.rover_world import WorldConfig
from sim.rules import Floats, Ints

# Added to the belief at each step, so that a robot that was pushed or picked up finds itself again.
_CHANCE_OF_BEING_MOVED = 1e-4


@functools.lru_cache(4)  # for a run's report, and the runs of a sweep
def _floor_and_model(settings_json: str) -> tuple[Floor, Model, Ints]:
    settings = json.loads(settings_json)
    config = fill(DockConfig, settings)
    floor = Floor(fill(WorldConfig, settings), config)
    return floor, *docking_model(floor, config)


class Locator:
    def __init__(self, settings: Settings) -> None:
        of_the_model = pick(settings, settings_in(WorldConfig, DockConfig))
        self.floor, self.model, self._pose_of = _floor_and_model(json.dumps(of_the_model, sort_keys=True))
        self.belief = new_belief(self.model.start)
        self._sensor = fill(DockConfig, settings).sensor

    def forget(self) -> None:
        set_chances(self.belief, self.model.start)

    def moved(self, action: int, range_cm: float, bumped: bool) -> None:
        set_chances(self.belief, chances_of(self.belief) + _CHANCE_OF_BEING_MOVED * self.model.start)
        update(self.model, self.belief, action, observation_of(self._sensor, range_cm, bumped))

    def chance_docked(self) -> float:
        reward = self.model.rewards[DECLARE] @ chances_of(self.belief)
        return max(0.0, float(reward - FEARED_REWARD) / (RIGHT_REWARD - FEARED_REWARD))

    def by_cell(self) -> Floats:
        """[x, y]: the chance of being in each cell."""
        chances = np.zeros(self.floor.shape)
        chances[tuple(self.floor.cells.T)] = self._by_pose().reshape(-1, HEADINGS).sum(axis=1)
        return chances

    def likeliest_pose(self) -> tuple[float, float, float]:
        """x and y in millimetres, and the heading in radians."""
        place, heading = divmod(int(self._by_pose().argmax()), HEADINGS)
        x, y = (self.floor.cells[place] + 0.5) * self.floor.cell_mm
        return float(x), float(y), heading * HEADING_RAD

    def _by_pose(self) -> Floats:
        return np.bincount(self._pose_of, chances_of(self.belief))
