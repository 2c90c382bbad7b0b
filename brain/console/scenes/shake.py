"""The scene of the task `shake`."""

from __future__ import annotations

from brain.console.bag import BagPanel
from brain.console.curve import Curve
from brain.console.scene import Scene
from brain.console.table import TablePanel
from brain.shake.moves import CENTRE
from brain.shake.trial import ShakeTrial
from brain.store.q_table import QTable
from robot.client import Step

_MEAN_OF_EPISODES = 15


class ShakeScene(Scene):
    def __init__(self, trial: ShakeTrial) -> None:
        curve = Curve("Points for each bag", trial.unit, trial.total, _MEAN_OF_EPISODES, trial.done)
        super().__init__("learning to empty a bag", BagPanel(trial.settings), curve)
        self._trial, self._episodes = trial, trial.done
        self._states = ["centre", *dict.fromkeys(action.point for action in trial.moves.actions)]
        self._actions = [f"{action.point} {action.speed}" for action in trial.moves.actions]
        self.table: TablePanel = TablePanel(self._short_named_table(), CENTRE)

    def seconds_of(self, step: Step) -> float:
        return len(step.reading.falls) * self._trial.moves.config.arm.dt_seconds or super().seconds_of(step)

    def note(self, step: Step, show_s: float) -> None:
        super().note(step, show_s)
        trial, reading = self._trial, step.reading
        episode = trial.episode
        if reading.trouble or not (reading.falls and trial.last_move):
            self.table = self.table._replace(state=CENTRE)
            return
        self.table = self.table.updated(self._short_named_table(), *trial.last_move, episode.now.state)
        if trial.done > self._episodes:
            self._episodes = trial.done
            self.curve.add(episode.now.reward)

    def _short_named_table(self) -> QTable:
        return QTable(self._states, self._actions, self._trial.table().rows)
