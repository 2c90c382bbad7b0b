"""What the window shows of a task: its world, its learning curve and, if it has one, its Q table."""

from __future__ import annotations

from pygame import Rect

from brain.console import gauges
from brain.console.curve import Curve
from brain.console.scoreboard import Scoreboard
from brain.console.steering import is_drive
from brain.console.table import RulePanel, TablePanel
from brain.console.window import BODY, Panel
from brain.console.world import WorldPanel
from brain.runs.operator import discounting
from brain.teaching import Signal
from robot.client import Step

_MOMENT_S = 0.5

WORLD, CURVE = Rect(BODY.left, BODY.top, 560, 420), Rect(BODY.left, BODY.top + 428, 560, 132)
TABLE = Rect(WORLD.right + 8, BODY.top, BODY.right - WORLD.right - 8, BODY.height)
_LEFT_CURVE = Rect(CURVE.topleft, (CURVE.width // 2 - 4, CURVE.height))
_RIGHT_CURVE = _LEFT_CURVE.move(_LEFT_CURVE.width + 8, 0)
_SCOREBOARD = Rect(TABLE.topleft, (TABLE.width, 58))
_SHORT_TABLE = Rect(TABLE.left, _SCOREBOARD.bottom + 8, TABLE.width, TABLE.bottom - _SCOREBOARD.bottom - 8)
_WIDE_WORLD = Rect(BODY.left, BODY.top, 780, BODY.height)
_TALL_CURVE = Rect(_WIDE_WORLD.right + 8, BODY.top, BODY.right - _WIDE_WORLD.right - 8, BODY.height)


class Scene:
    """`note` runs on the run's thread and copies what it needs; drawing, on the main thread, never reads the trial."""

    def __init__(self, title: str, world: WorldPanel, curve: Curve) -> None:
        self.title, self.world, self.curve = title, world, curve
        self.table: TablePanel | None = None
        self.rule: RulePanel | None = None  # shown in the table's place
        self.episode_curve: Curve | None = None
        self.scoreboard: Scoreboard | None = None
        self.warning, self.control = "", gauges.LEARNER

    def note(self, step: Step, show_s: float) -> None:
        """Called once the trial has learned from `step`, which is to be acted out in `show_s`."""
        self.world.see(step, show_s)
        self.warning = getattr(step.reading, "warning", "") or discounting(step)

    def look(self, step: Step) -> None:
        """Shows a robot that has not moved yet."""

    def note_signal(self, signal: Signal) -> None:
        """Called once the trial has taken in a press."""

    def seconds_of(self, step: Step) -> float:
        """How long the step takes on a real robot."""
        return step.command[3] if is_drive(step.command) else _MOMENT_S

    def panels(self) -> list[Panel]:
        """The curve comes last."""
        if self.table is None:
            return [*gauges.with_warning((_WIDE_WORLD, self.world.draw), self.warning), (_TALL_CURVE, self.curve.draw)]
        learned: list[Panel] = [(TABLE, self.table.draw)]
        if self.scoreboard:
            learned = [(_SCOREBOARD, self.scoreboard.draw), (_SHORT_TABLE, (self.rule or self.table).draw)]
        curves: list[Panel] = [(CURVE, self.curve.draw)]
        if self.episode_curve and self.episode_curve.has_values:
            curves = [(_RIGHT_CURVE, self.episode_curve.draw), (_LEFT_CURVE, self.curve.draw)]
        return [*gauges.with_warning((WORLD, self.world.draw), self.warning), *learned, *curves]
