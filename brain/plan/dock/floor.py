"""The arena's floor as the planner sees it: square cells, a few headings, and the dock."""

from __future__ import annotations

import math

import numpy as np
from scipy.ndimage import distance_transform_edt

from brain.jit.compiler import as_arrays
from brain.plan.dock import DockConfig
from brain.plan.model import compiled
from hw.support.errors import UserError
from sim.arena import layout_of
from sim.geometry import nearest_wall, on_free_floor
from sim.rover_world import WorldConfig, new_world
from sim.rules import Floats, Ints, rule

HEADINGS = 24
HEADING_RAD = 2 * math.pi / HEADINGS
MAX_CELLS = 2500
SAMPLES = 48
# Points that fill a cube evenly, the same in every cell: x, y, heading, and the two wheels' errors.
SPREAD = (np.arange(1, SAMPLES + 1)[:, None] * np.sqrt([2, 3, 5, 7, 11])) % 1


class Floor:
    """A place is a cell with room for the robot's middle. A pose is numbered place × HEADINGS + heading."""

    def __init__(self, world: WorldConfig, config: DockConfig) -> None:
        layout = layout_of(world.arena)
        # Only the shapes of the world are used: of the arena, the robot and the sensors' beams. Never its noise.
        self.world = as_arrays(new_world(world, 0))
        self.dock_radius_mm = 10 * config.dock_radius_cm
        self.cell_mm = self.dock_radius_mm / 2
        self.size_mm = 10 * np.array([layout["width_cm"], layout["height_cm"]])
        self.shape = tuple(np.ceil(self.size_mm / self.cell_mm).astype(int))
        if math.prod(self.shape) > MAX_CELLS:
            raise UserError(
                f"The arena is too large for so small a dock: more than {MAX_CELLS} cells of half its radius. "
                "Raise dock_radius_cm, or use a smaller arena."
            )
        cells = np.indices(self.shape).reshape(2, -1).T
        points = (cells[:, None] + SPREAD[:, :2]) * self.cell_mm
        room = self._has_room(points)
        free = room.any(axis=1)
        self.cells, self.points, self.room = cells[free], points[free], room[free]  # [place], [place, sample]
        nearest = distance_transform_edt(~free.reshape(self.shape), return_distances=False, return_indices=True)
        self._place_near = (np.cumsum(free) - 1).reshape(self.shape)[tuple(nearest)]
        self._place_dock(config.dock_cm)

    def pose_at(self, x: Floats, y: Floats, heading: Floats) -> Ints:
        place = self._place_near[(x / self.cell_mm).astype(int), (y / self.cell_mm).astype(int)]
        return place * HEADINGS + np.rint(heading / HEADING_RAD).astype(int) % HEADINGS

    def in_dock(self, points: Floats) -> Floats:
        return np.linalg.norm(points - self.dock_mm, axis=-1) <= self.dock_radius_mm

    def clearance_mm(self, points: Floats) -> Floats:
        """How far each point is from the nearest wall; 0 where there is no floor."""
        flat = np.ascontiguousarray(points).reshape(-1, 2)
        found = np.zeros(len(flat))
        compiled(_measure_clearance)(self.world.walls, flat, found)
        return found.reshape(points.shape[:-1])

    def _has_room(self, points: Floats) -> Floats:
        return self.clearance_mm(points) >= self.world.radius_mm

    def _place_dock(self, dock_cm: list[float]) -> None:
        symmetric = self._has_room(self.size_mm - self.points[self.room]).mean() > 0.98
        if dock_cm:
            self.dock_mm = 10 * np.array(dock_cm)
            if not self._has_room(self.dock_mm):
                raise UserError("dock_cm is outside the arena, or too near a wall or obstacle for the robot. Move it.")
        else:
            self.dock_mm = self.size_mm / 2 if symmetric else self._corner_spot()
        if symmetric and not (self._has_room(self.dock_mm) and self.in_dock(self.size_mm - self.dock_mm)):
            raise UserError(
                "This arena looks (almost) the same when turned half round, so the robot can find no spot but its "
                "middle. Put a box in one corner, or the dock in the middle."
            )

    def _corner_spot(self) -> Floats:
        """As near the top right corner as it can be with room for the robot all over it."""
        corners = self.cells * self.cell_mm
        roominess = np.minimum(self.clearance_mm(corners), self.world.radius_mm + self.dock_radius_mm)
        roomy = corners[roominess == roominess.max()]
        return roomy[np.linalg.norm(roomy - self.size_mm, axis=1).argmin()]


@rule
def _measure_clearance(walls: Floats, points: Floats, found: Floats) -> None:
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        found[i] = nearest_wall(walls, x, y)[0] if on_free_floor(walls, x, y) else 0.0
