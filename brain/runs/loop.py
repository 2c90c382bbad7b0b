"""The one run loop: plan, move, learn; and when the robot cannot go on, wait until it can."""

from __future__ import annotations

import time

from brain.advice import Answer, Question
from brain.runs.logbook import Logbook
from brain.runs.lookout import Lookout
from brain.runs.operator import Operator
from hw.support.errors import Fault, Stopped, Unattended
from robot.client import Command, Robot, Step


def run_to_end(logbook: Logbook, robot: Robot, operator: Operator) -> None:
    """Raises `Stopped` if someone stops the robot first, or takes it during a pause."""
    _Loop(logbook, robot, operator).run()


class _Loop:
    _last_step: Step

    def __init__(self, logbook: Logbook, robot: Robot, operator: Operator) -> None:
        self._logbook, self._trial, self._robot, self._operator = logbook, logbook.trial, robot, operator
        self._lookout = Lookout()
        self._pause_cause, self._by = "", "learner"

    def run(self) -> None:
        trial, in_step = self._trial, False
        while trial.done < trial.total:
            try:
                if in_step:
                    self._advance()
                else:
                    self._get_in_step()
                    in_step = True
            except Unattended as cause:
                in_step = False  # by the time of a person's word, the command is out of date
                self._await_word(str(cause))
            except Stopped:
                raise
            except Fault as fault:
                in_step = False
                self._pause(str(fault))

    def _advance(self) -> None:
        trial, robot, operator = self._trial, self._robot, self._operator
        question = trial.question()
        if question:
            self._logbook.advise(self._answer(question))
            return
        command, self._by = operator.before_step(trial.plan())
        if robot.real and trial.chore(command):
            robot.secure()
            operator.confirm(trial.chore(command))
            robot.go_on()
        self._flow_on_from(command)

    def _flow_on_from(self, command: Command) -> None:
        """While the trial knows its next command at once, that goes out first, and the last step is taken in after."""
        execute, react, take_in = self._robot.execute, self._trial.react, self._take_in_last_step
        self._last_step = execute(command)
        while not self._operator.paces_the_run:
            following = react(self._last_step)
            if following is None:
                break
            self._last_step = execute(following, take_in)
        take_in()

    def _take_in_last_step(self) -> None:
        step = self._last_step
        self._logbook.learn(step, self._by)
        warning = self._lookout.new_warning(step)
        if warning:
            self._logbook.note_warning(warning)
            self._operator.warned(warning)
        if self._pause_cause:
            self._operator.resumed()
            self._pause_cause = ""
        self._operator.after_step(step)

    def _get_in_step(self) -> None:
        """Learns from the steps whose answers got lost, if any, and looks afresh: the robot may have been moved."""
        trial, robot = self._trial, self._robot
        robot.claim(returning=True)
        for step in iter(robot.recover, None):
            trial.plan()
            self._logbook.learn(step, self._by)
        if trial.done < trial.total:
            self._logbook.observe(robot.read())

    def _pause(self, cause: str) -> None:
        if cause != self._pause_cause:
            self._pause_cause = cause
            self._operator.paused(cause)
            self._logbook.note_pause(cause)
        self._operator.wait()

    def _await_word(self, cause: str) -> None:
        self._logbook.note_pause(cause)
        try:
            self._operator.await_word(cause)
            self._robot.go_on()
        except Stopped:
            raise
        except Fault as fault:
            self._pause(str(fault))

    def _answer(self, question: Question) -> Answer:
        if self._trial.settings["advisor"] == "expert":
            return Answer("expert")  # the trial draws the scripted words itself, so that a replay draws them again
        asked_at = time.monotonic()
        return self._operator.answer(question)._replace(seconds=time.monotonic() - asked_at)
