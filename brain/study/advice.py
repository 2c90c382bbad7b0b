"""A study of advice or of teaching: each round is an ordinary run, on any backend, which the participant helps."""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from brain.advice import KEEP, Answer, Question
from brain.advice import WORDS as ADVICE_WORDS
from brain.advice.coach import CoachConfig
from brain.core.settings import EPISODES, STEPS, TASK, RunSettings
from brain.core.step import StretchConfig
from brain.core.trial import Trial
from brain.engine.setup import Engine
from brain.engine.trial import open_trial
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.study.activity import PUT_AT_START, WINDOW_TITLE, Activity, Results, RoundLog, require_short
from brain.study.design import Round, require_comparable
from brain.sweep import on_robot
from brain.sweep.experiment import Experiment
from brain.teaching import ANSWERED, ASKED, NO_WAY, PERSON, PRESSED, SIGNALS, SIGNALS_LOG, WORDS, TeachingConfig
from hw.support.config import config, fill, shared
from hw.support.errors import Stopped, UserError
from hw.support.settings import Settings
from hw.support.tables import Table
from robot.backends import is_real
from robot.client import Robot, Step

_OF_SHAKE = {"seconds": ("time_seconds", float), "reward": ("total_reward", float), "success": ("success_flag", int)}


@config
class RoundConfig(NamedTuple):
    task: str = shared(TASK)
    episodes: int = shared(EPISODES)
    steps: int = shared(STEPS)
    stretch: StretchConfig = StretchConfig()
    coach: CoachConfig = CoachConfig()
    teaching: TeachingConfig = TeachingConfig()

    @property
    def is_shake(self) -> bool:
        return self.task == "shake"

    @property
    def episode_length(self) -> int:
        """An episode's length in the trial's unit: episodes for shake, and else steps."""
        return 1 if self.is_shake else self.stretch.stretch_steps


class StudyOperator(Operator):
    """Notes when each episode ends, and lets nobody switch the questions off."""

    log: RoundLog

    def begin(self, trial: Trial, robot: Robot) -> None:
        super().begin(trial, robot)
        self._episode_length = fill(RoundConfig, trial.settings).episode_length
        self._episodes = trial.done // self._episode_length
        self.log.start_clock()

    def after_step(self, step: Step) -> None:
        super().after_step(step)
        if self.trial.done // self._episode_length > self._episodes:
            self._episodes += 1
            self.log.end_episode(self._episodes)

    def confirm(self, instruction: str) -> None:
        """Always at the terminal, and never in the participant's window."""
        Operator.confirm(self, f"Experimenter: {instruction}")

    def answer(self, question: Question) -> Answer:
        answer = super().answer(question)
        if answer.stop_asking:
            raise Stopped("The participant stopped the round.")
        return answer


class Advice(Activity):
    def __init__(self, given: Settings, host: str | None, key: str | None) -> None:
        self._host, self._key = host, key
        who = {} if "teacher" in given else {"advisor": "terminal"}
        self._experiment = experiment = Experiment({**who, **given}, "ev3" if host else "sim")
        self.conditions, self.seed = experiment.conditions, experiment.seed
        require_comparable(len(self.conditions))
        self.labels = [experiment.job(index).labels for index in range(len(self.conditions))]
        self.record = {name: value for name, value in experiment.record.items() if name not in ("runs", "log_steps")}
        self._rounds = [fill(RoundConfig, settings) for settings in self.conditions]
        advisors = {"console" if each.teaching.teacher == PERSON else each.coach.advisor for each in self._rounds}
        self._is_taught = any(each.teaching.teacher for each in self._rounds)
        self.scripted, self._in_window = not advisors & {"terminal", "console"}, "console" in advisors
        if self._in_window and "terminal" in advisors:
            raise UserError("A study asks either at the terminal or in the console. Keep one of the two advisors.")
        self._is_shake = self._rounds[0].is_shake
        self.columns = (*(_OF_SHAKE if self._is_shake else ["reward"]), "asked", "advised", "answering_s")
        self.columns += ("presses", "teaching_s", "as_taught") * self._is_taught
        for each in self._rounds:
            episodes, rest = divmod(each.episodes if each.is_shake else each.steps, each.episode_length)
            if rest:
                raise UserError("An episode of this study is a stretch. Make steps a multiple of stretch_steps.")
            require_short(episodes)

    def prepare(self) -> list[str]:
        robot = on_robot.meet_robot(self._experiment, self._host, self._key)
        self.real = is_real(robot)
        for settings in self.conditions:
            open_trial(settings).begin()
        return self._experiment.without_effect(robot)

    def play(self, round_: Round, log: RoundLog) -> None:
        settings, out = self._settings_of(round_), log.folder / "run"
        if self.real and not self._is_shake:  # an arm asks before each episode anyway
            on_robot.await_start(settings, self._host, self._key, PUT_AT_START, self.go_word)
        operator = self._operator(log)
        if (out / "settings.json").exists():
            outcome = resume_run(str(out), {}, self._host, self._key, operator)
        else:
            outcome = start_run(settings, str(out), self._host, self._key, operator, quiet=True)
        if outcome.cut_short_by:
            raise outcome.cut_short_by

    def results(self, round_: Round, log: RoundLog) -> Results:
        """From the run's own logs, which a crash cannot put out of step with the run."""
        run, length = log.folder / "run", self._rounds[round_.condition].episode_length
        if self._is_shake:
            rows = _rows(run / "episodes.csv")
            scores = [{name: kind(row[column]) for name, (column, kind) in _OF_SHAKE.items()} for row in rows]
        else:
            rewards = [float(row["reward"]) for row in _rows(run / "steps.csv")]
            scores = [{"reward": sum(rewards[end - length : end])} for end in range(length, len(rewards) + 1, length)]
        questions = collections.defaultdict(list)
        for row in _rows(run / "advice.csv"):
            questions[(int(row["episode_id" if self._is_shake else "step"]) - 1) // length + 1].append(row)
        results = {
            number: {
                **log.episodes.get(number, {}),
                **own,
                "asked": len(questions[number]),
                "advised": sum(row["outcome"] == "advised" for row in questions[number]),
                "answering_s": math.fsum(float(row["seconds"]) for row in questions[number]),
            }
            for number, own in enumerate(scores, 1)
        }
        if self._is_taught:
            _add_teaching(results, run, self.conditions[round_.condition], length)
        return results

    def _settings_of(self, round_: Round) -> RunSettings:
        settings = self.conditions[round_.condition] | {"seed": round_.seed}
        if not round_.practice:
            return settings
        changes = {
            "episodes" if self._is_shake else "steps": round_.practice * self._rounds[round_.condition].episode_length,
            "force_no_human_first_k_episodes": 1,  # it asks early, so that there is something to practise
            "performance_threshold_Lambda": 1.0,
        }
        return settings.with_values(changes, "study")

    def _operator(self, log: RoundLog) -> StudyOperator:
        if self._in_window:  # for every condition, so that all look alike
            from brain.console.window import Window
            from brain.study.advice_view import ParticipantView

            operator: StudyOperator = ParticipantView(Window(WINDOW_TITLE))
        else:
            operator = StudyOperator()
        operator.log, operator.go_word = log, self.go_word
        return operator


def _add_teaching(results: Results, run: Path, settings: RunSettings, length: int) -> None:
    """A person is at work in every step in which they may teach, and while the robot waits. A word is a press."""
    config, step_s = fill(TeachingConfig, settings), Engine(settings).step_s
    last_step = 0 if config.teaching in (WORDS, NO_WAY) else config.teaching_steps or length * len(results)
    for number, cells in results.items():
        steps = min(max(0, last_step - (number - 1) * length), length)
        cells.update(presses=0, teaching_s=cells["answering_s"] + steps * step_s, as_taught=0)

    def cells_of(row: dict[str, str]) -> dict[str, Any]:
        return results.get(max(0, int(row["step"]) - 1) // length + 1, collections.defaultdict(int))

    for row in _rows(run / "steps.csv"):
        cells_of(row)["as_taught"] += row.get("as_taught") == "1"
    for row in _rows(run / "advice.csv"):
        cells_of(row)["presses"] += sum(word in ADVICE_WORDS and word != ADVICE_WORDS[KEEP] for word in row.values())
    for row in _rows(run / SIGNALS_LOG):
        cells, signal = cells_of(row), SIGNALS.index(row["signal"])
        cells["presses"] += signal in PRESSED
        cells["asked"] += signal == ASKED
        cells["advised"] += signal == ANSWERED
        for name in ("answering_s", "teaching_s"):
            cells[name] += float(row["seconds"])


def _rows(path: Path) -> Iterator[dict[str, str]]:
    return (row for _, row in Table(path, []).rows()) if path.exists() else iter(())
