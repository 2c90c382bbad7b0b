"""A study of advice or of teaching: each round is an ordinary run, on any backend, which the participant helps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from brain.advice import KEEP, Answer, Question
from brain.advice import WORDS as ADVICE_WORDS
from brain.advice.coach import CoachConfig
from brain.analysis.curves import REWARD, column_of
from brain.core.settings import EPISODES, STEPS, TASK, RunSettings
from brain.core.step import StretchConfig
from brain.core.trial import Trial
from brain.engine.setup import Engine
from brain.engine.trial import open_trial
from brain.runs.operator import Operator
from brain.study.activity import PUT_AT_START, WINDOW_TITLE, Activity, Results, RoundLog, require_short
from brain.study.design import Round, require_comparable
from brain.study.tables import EPISODE_COLUMNS, FIRST_COLUMNS
from brain.sweep import on_robot
from brain.sweep.experiment import Experiment
from brain.tasks.catalogue import task_of
from brain.teaching import ANSWERED, ASKED, FORGOT, PERSON, PRESSED, SIGNALS, SIGNALS_LOG, TeachingConfig
from hw.support.config import config, fill, shared
from hw.support.errors import Stopped, UserError
from hw.support.settings import Settings
from hw.support.tables import Table
from robot.backends import is_real
from robot.client import Robot, Step

_OF_SHAKE = {"seconds": "time_seconds", "reward": "total_reward", "success": "success_flag"}  # and their columns
_OF_ADVICE, _OF_TEACHING = ("asked", "advised", "answering_s"), ("presses", "teaching_s", "as_taught")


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
        own = {} if self._is_shake else _summed_scores(self.conditions)
        if taken := set(own).intersection([*FIRST_COLUMNS, *EPISODE_COLUMNS, *_OF_ADVICE, *self.labels[0]]):
            raise UserError(f"A study has a column {min(taken)} already. Give the score and its function another name.")
        self._sums = dict(_OF_SHAKE) if self._is_shake else {REWARD: REWARD}
        self.columns = [*self._sums, *_OF_ADVICE, *_OF_TEACHING * self._is_taught]
        self.columns += [name for name in own if name not in self.columns]
        self._sums.update(own, as_taught="as_taught")
        listed = () if self._is_shake else task_of(self.conditions[0]).scores
        self.task_scores = [score for score in listed if score.name in self.columns]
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
        on_robot.finish_run(settings, out, self._host, self._key, self._operator(log))

    def results(self, round_: Round, log: RoundLog) -> Results:
        """From the run's own logs, which a crash cannot put out of step with the run."""
        run, length = log.folder / "run", self._rounds[round_.condition].episode_length
        log_name, numbered_by = ("episodes.csv", "episode_id") if self._is_shake else ("steps.csv", "step")
        rows = list(_rows(run / log_name))
        nothing = {name: 0.0 if name.endswith("_s") else 0 for name in self.columns}
        results = {number: {**nothing, **log.episodes.get(number, {})} for number in range(1, len(rows) // length + 1)}

        def count(place: int | str, **amounts: float) -> None:
            """Adds to the episode of that step, if it was finished."""
            cells = results.get(max(0, int(place) - 1) // length + 1, {})
            cells.update({name: cells[name] + amount for name, amount in amounts.items() if name in cells})

        for place, row in enumerate(rows, 1):
            count(place, **{name: _number(row.get(column, "0")) for name, column in self._sums.items()})
        for row in _rows(run / "advice.csv"):
            words = sum(word in ADVICE_WORDS and word != ADVICE_WORDS[KEEP] for word in row.values())
            advised, seconds = row["outcome"] == "advised", float(row["seconds"])
            count(row[numbered_by], asked=1, advised=advised, presses=words, answering_s=seconds, teaching_s=seconds)
        if self._is_taught:
            self._count_teaching(round_, run, len(rows), count)
        return results

    def _count_teaching(self, round_: Round, run: Path, steps: int, count: Callable[..., None]) -> None:
        signalled = []
        for row in _rows(run / SIGNALS_LOG):
            signal, seconds = SIGNALS.index(row["signal"]), float(row["seconds"])
            count(row["step"], presses=signal in PRESSED, asked=signal == ASKED, advised=signal == ANSWERED)
            count(row["step"], answering_s=seconds, teaching_s=seconds)
            if signal not in (ASKED, FORGOT):
                signalled.append(int(row["step"]))
        teaching, step_s = self._rounds[round_.condition].teaching, Engine(self.conditions[round_.condition]).step_s
        for step in teaching.steps_at_work(min(signalled, default=0), max(signalled, default=0), steps):
            count(step, teaching_s=step_s)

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


def _summed_scores(conditions: Sequence[RunSettings]) -> dict[str, str]:
    """Those of the task's SCORES that add up a column of steps.csv in every condition, each with its column."""
    engines = list(map(Engine, conditions))
    columns = {name: column_of(name) for name, _ in engines[0].task.scores}
    logged = set.intersection(*[set(engine.step_columns) for engine in engines]) - {REWARD}
    return {name: column for name, column in columns.items() if column and column in logged}


def _number(cell: str) -> float:
    """A count stays whole."""
    return int(cell) if cell.isdigit() else float(cell)


def _rows(path: Path) -> Iterator[dict[str, str]]:
    return (row for _, row in Table(path, []).rows()) if path.exists() else iter(())
