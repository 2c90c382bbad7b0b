"""The console's scene of any `Task`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from brain.analysis.task_scores import CONFINED, FINAL_POINTS, POINTS, add_episode_points, scores_listed
from brain.console import remarks
from brain.console.bench import BenchPanel
from brain.console.curve import Curve
from brain.console.environment import EnvironmentPanel
from brain.console.motors import MotorsPanel
from brain.console.place_map import MapPanel
from brain.console.scene import Scene
from brain.console.scoreboard import MAX_SCORES, Scoreboard
from brain.console.table import Remark, RulePanel, TablePanel
from brain.console.world import WorldPanel
from brain.core.step import RECENT_STEPS, is_over
from brain.engine.taught import verdict_on_lessons
from brain.engine.trial import TaskTrial
from brain.teaching import FORGOT, Signal
from hw.support.settings import Settings
from robot.backends import is_real
from robot.client import Step

_MAX_TITLE_LENGTH = 80
_RECENT_EPISODES = 10
_REMARK_STEPS = 4  # for which the answer to a press stays up
_CONFINED = "It is circling or shuffling in one place."
_WORLDS: dict[str, Callable[[Settings], WorldPanel]] = {
    "rover": MapPanel,
    "motors": MotorsPanel,
    "arm": BenchPanel,
    "none": EnvironmentPanel,
}


class TaskScene(Scene):
    def __init__(self, trial: TaskTrial) -> None:
        task, totals = trial.engine.task, trial.scores()
        self._trial, self._steps_noted, self._scores = (
            trial,
            trial.done,
            scores_listed(task.scores, trial.settings.run.body, bool(task.reward), is_real(trial.settings)),
        )
        headline = self._scores.asked[0]
        # A share or a rate is no sum of the steps' values, so it has no running mean.
        self._curved = headline if headline.is_a_sum and totals[headline.name] is not None else POINTS
        self._curved_total = totals[self._curved.name]
        title = f"{self._curved.title} per {RECENT_STEPS} steps" if self._scale > 1 else "Points for each step"
        curve = Curve(title, trial.unit, trial.total, RECENT_STEPS, trial.done)
        super().__init__(task.title[:_MAX_TITLE_LENGTH], _WORLDS[trial.settings.run.body](trial.settings), curve)
        if task.ended or trial.engine.times_out:
            episodes = totals.get("endings", 0) + totals.get("time_outs", 0)
            self.episode_curve = Curve("Steps an episode", "episode", trial.total, _RECENT_EPISODES, episodes)
        self.table: TablePanel = TablePanel(trial.table(), trial.run.now.state, numbered=trial.teachable)
        self._remark_until = 0
        self._take_scores(totals)
        if trial.engine.rule:
            self.show_rule()

    @property
    def _scale(self) -> int:
        return 1 if self._curved.name == POINTS.name else RECENT_STEPS

    def show_rule(self) -> None:
        """In the table's place."""
        task = self._trial.engine.task
        self.rule = RulePanel(task.states, task.actions, {}, self._trial.run.now.state)
        self._take_scores(self._trial.scores())

    def note(self, step: Step, show_s: float) -> None:
        now = self._trial.run.now
        if isinstance(self.world, BenchPanel) and now.number == 1 and not self._trial.engine.task.recover:
            self.world.begin_episode()  # a replay has no step for that
        super().note(step, show_s)
        if self._trial.done == self._steps_noted:  # the robot was put back, or is recovering
            self.table = self.table._replace(state=now.state)
            return
        self._steps_noted, totals = self._trial.done, self._trial.scores()
        if isinstance(self.world, MapPanel) and not self.rule:
            self.world.note(self._trial, step)
        total = totals[self._curved.name] or 0.0
        self.curve.add(self._scale * (total - self._curved_total))
        self._curved_total = total
        if self.episode_curve and is_over(now):
            self.episode_curve.add(now.number)
        if self.rule:
            self.rule = self.rule.updated(now.last_state, now.action)
        else:
            table = self._trial.table()
            self.table = self.table.updated(table, now.last_state, now.action, now.reward, now.state, now.explored)
            self._note_teaching()
        self._take_scores(totals)

    def look(self, step: Step) -> None:
        self.world.see(step)
        self.table = self.table._replace(state=self._trial.run.now.state)

    def note_signal(self, signal: Signal) -> None:
        self._remark(remarks.on_press(self._trial, signal, self.table.table), _REMARK_STEPS)
        self.table = self.table._replace(table=self._trial.table())
        if signal.kind == FORGOT:
            self.warning, self.table = "", self.table._replace(update=None)
        self._take_scores(self._trial.scores())

    def _note_teaching(self) -> None:
        run = self._trial.run
        if run.now.signal or self._trial.done > self._remark_until:
            self._remark(remarks.on_step(self._trial), 0)
        self.control = remarks.control(self._trial)
        self.warning = self.warning or verdict_on_lessons(run, self.table.table.lessons)

    def _remark(self, remark: Remark | None, steps: int) -> None:
        self.table, self._remark_until = self.table._replace(remark=remark), self._trial.done + steps

    def seconds_of(self, step: Step) -> float:
        moves = len(step.command) > 1 and self._trial.settings.run.body != "none"
        body = self._trial.engine.task.body
        return body.seconds_of(step.command, self._trial.settings) if moves else super().seconds_of(step)

    def _take_scores(self, totals: dict[str, Any]) -> None:
        run = self._trial.run
        add_episode_points(totals)
        known = [score for score in self._scores.shown if totals.get(score.name) is not None]
        shown = [score for score in known if score.name not in (FINAL_POINTS.name, CONFINED.name)]  # of a run's end
        tiles = [(score.title, score.text(totals[score.name])) for score in shown[:MAX_SCORES]]
        epsilon = 0.0 if self.rule or self._trial.engine.imitates else run.agent.rates.epsilon
        self.scoreboard = Scoreboard(tiles, epsilon, run.now.explored)
        if self._scores.asks_for(CONFINED.name) and totals[CONFINED.name] and not self.warning:
            self.warning = _CONFINED
