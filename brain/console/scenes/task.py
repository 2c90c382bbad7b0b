"""The console's scene of any `Task`."""

from __future__ import annotations

from brain.console.arena import ArenaPanel
from brain.console.crawler import MotorsPanel
from brain.console.curve import Curve
from brain.console.scene import Scene
from brain.console.scoreboard import Scoreboard
from brain.console.table import TablePanel
from brain.core.bodies import MotorsBody
from brain.core.step import RECENT_STEPS
from brain.engine.trial import TaskTrial
from robot.client import Step

_MAX_TITLE_LENGTH = 80
_CONFINED = "It is circling or shuffling in one place. Try the default learner, more steps, or other rewards."


class TaskScene(Scene):
    def __init__(self, trial: TaskTrial) -> None:
        curve = Curve("Points for each step", trial.unit, trial.total, RECENT_STEPS, trial.done)
        panel = MotorsPanel if isinstance(trial.engine.task.body, MotorsBody) else ArenaPanel
        super().__init__(trial.engine.task.title[:_MAX_TITLE_LENGTH], panel(trial.settings), curve)
        self._trial, self._steps_noted = trial, trial.done
        self.table: TablePanel = TablePanel(trial.table(), trial.run.now.state)
        self._take_scores()

    def note(self, step: Step, show_s: float) -> None:
        super().note(step, show_s)
        now = self._trial.run.now
        if self._trial.done == self._steps_noted:  # the robot was put back, or is recovering
            self.table = self.table._replace(state=now.state)
            return
        self._steps_noted = self._trial.done
        self.curve.add(now.reward)
        self.table = self.table.updated(
            self._trial.table(), now.last_state, now.action, now.reward, now.state, now.explored
        )
        self._take_scores()

    def seconds_of(self, step: Step) -> float:
        return step.command[-1] if len(step.command) > 1 else super().seconds_of(step)

    def _take_scores(self) -> None:
        run, scores = self._trial.run, self._trial.scores()
        by_endings = "endings" in scores and "bumper" not in self._trial.settings["senses"]
        self.scoreboard = Scoreboard(
            scores["total_reward"],
            scores["endings" if by_endings else "collisions"],
            scores["made_good_m"],
            run.agent.rates.epsilon,
            run.now.explored,
            "restarts" if by_endings else "bumps",
        )
        if scores["confined"] and not self.warning:
            self.warning = _CONFINED
