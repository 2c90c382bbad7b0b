"""The scene of the task `avoid`."""

from __future__ import annotations

from brain.avoid.rules import RECENT_STEPS
from brain.avoid.trial import LAST_ACTION, LAST_STATE, STATE, AvoidTrial
from brain.console.arena import ArenaPanel
from brain.console.curve import Curve
from brain.console.scene import Scene
from brain.console.table import TablePanel
from robot.client import Step


class AvoidScene(Scene):
    def __init__(self, trial: AvoidTrial) -> None:
        curve = Curve("Points for each step", trial.unit, trial.total, RECENT_STEPS, trial.done)
        super().__init__("learning not to bump", ArenaPanel(trial.settings), curve)
        self._trial = trial
        self.table: TablePanel = TablePanel(trial.table(), trial.now[STATE])

    def note(self, step: Step, show_s: float) -> None:
        super().note(step, show_s)
        trial = self._trial
        reward = trial.score.recent_rewards[(trial.done - 1) % RECENT_STEPS]
        self.curve.add(reward)
        self.table = self.table.updated(
            trial.table(), trial.now[LAST_STATE], trial.now[LAST_ACTION], reward, trial.now[STATE]
        )


open_scene = AvoidScene
