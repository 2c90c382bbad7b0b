"""The console's scene of `dock`: the belief on the arena's floor, and how sure the robot is."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from pygame import SRCALPHA, Rect, Surface, Vector2, draw, surfarray, transform

from brain.console import paint
from brain.console.arena import ArenaPanel
from brain.console.curve import Curve
from brain.console.scene import Scene
from brain.console.window import Panel
from brain.plan.dock.trial import DockTrial
from robot.client import Step
from sim.rules import Floats

_BELIEF, _DOCK = (108, 52, 214), (0, 150, 100)
_VERDICTS = {
    "right": ("Docked!", paint.MINT),
    "wrong": ("It declared in the wrong place", paint.CORAL),
    "gave_up": ("It gave up", paint.CORAL),
    "declared": ("It says it is docked. Is it?", paint.SUN),
}
_STATUS_HEIGHT = 330
_VERDICT_S = 1.5  # long enough to read


class BeliefSnapshot(NamedTuple):
    """A copy of what the robot thinks, which the drawing thread may keep."""

    by_cell: Floats
    pose: tuple[float, float, float] | None  # the likeliest; None before the first step
    chance_docked: float
    steps: int
    verdict: str
    tally: str


def snapshot_of(trial: DockTrial) -> BeliefSnapshot:
    locator, steps = trial.locator, trial.this_episode["steps"]
    tally = ", ".join(f"{trial.totals[name]} {name.replace('_', ' ')}" for name in _VERDICTS if trial.totals[name])
    pose = locator.likeliest_pose() if steps else None
    return BeliefSnapshot(locator.by_cell(), pose, locator.chance_docked(), steps, trial.verdict, tally)


class BeliefPanel(ArenaPanel):
    def __init__(self, trial: DockTrial) -> None:
        super().__init__(trial.settings)
        self.floor, self.belief = trial.locator.floor, snapshot_of(trial)

    def has_overlay(self) -> bool:
        return True

    def draw_overlay(self, surface: Surface) -> None:
        floor, belief = self.floor, self.belief
        cells = Surface(floor.shape, SRCALPHA)
        cells.fill(_BELIEF)
        surfarray.pixels_alpha(cells)[:] = 210 * np.sqrt(belief.by_cell / belief.by_cell.max())[:, ::-1]
        width_mm, height_mm = Vector2(floor.shape) * floor.cell_mm
        shade = transform.scale(cells, (width_mm * self.scale, height_mm * self.scale))
        surface.blit(shade, self.to_screen(0, height_mm))
        x, y = self.to_screen(*floor.dock_mm)
        draw.circle(surface, _DOCK, (x, y), floor.dock_radius_mm * self.scale, 5)
        paint.text(surface, "DOCK", 15, _DOCK, True, midbottom=(x, y - floor.dock_radius_mm * self.scale))
        if belief.pose:
            x, y, heading = belief.pose
            reach_mm = 1.4 * self.config.robot_radius_mm
            tip = self.to_screen(x + reach_mm * math.cos(heading), y + reach_mm * math.sin(heading))
            paint.arrow(surface, paint.NIGHT, self.to_screen(x, y), tip)

    def draw_status(self, surface: Surface) -> None:
        belief = self.belief
        area = paint.card(surface, "What the robot thinks", f"step {belief.steps}")
        paint.text(surface, f"{belief.chance_docked:.0%}", 56, bold=True, midtop=area.midtop)
        paint.text(surface, "sure that it is on the dock", 16, paint.GREY, midtop=(area.centerx, area.top + 66))
        words, colour = _VERDICTS.get(belief.verdict, ("On its way", paint.EDGE))
        paint.pill(surface, Rect(area.left, area.top + 104, area.width, 36), words, colour)
        paint.text(surface, belief.tally, 16, midtop=(area.centerx, area.top + 154))
        legend = "Purple marks where it thinks it may be: the darker, the likelier. The arrow is its best guess."
        paint.paragraph(surface, legend, Rect(area.left, area.top + 204, area.width, 70), 15, paint.GREY)


class DockScene(Scene):
    def __init__(self, trial: DockTrial) -> None:
        self._trial, self._panel = trial, BeliefPanel(trial)
        curve = Curve("Steps taken", trial.unit, trial.total, 5, trial.done)
        super().__init__("finding out where it is", self._panel, curve)

    def note(self, step: Step, show_s: float) -> None:
        super().note(step, show_s)
        belief = self._panel.belief = snapshot_of(self._trial)
        if belief.verdict:
            self.curve.add(belief.steps)

    def seconds_of(self, step: Step) -> float:
        return _VERDICT_S if self._trial.verdict else super().seconds_of(step)

    def panels(self) -> list[Panel]:
        *world, (side, _) = super().panels()
        upper = Rect(side.left, side.top, side.width, _STATUS_HEIGHT)
        lower = Rect(side.left, upper.bottom + 8, side.width, side.bottom - upper.bottom - 8)
        return [*world, (upper, self._panel.draw_status), (lower, self.curve.draw)]
