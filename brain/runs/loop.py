"""The one run loop: plan, move, learn; and when the robot cannot go on, wait until it can."""

from __future__ import annotations

import time

from brain.advice import Answer, Question
from brain.advice.coach import CoachConfig
from brain.runs.logbook import Logbook
from brain.runs.monitor import RunMonitor
from brain.runs.operator import Operator
from brain.runs.slip import GOING_NOWHERE, SlipWatch
from brain.teaching import LEARNER
from hw.support.config import fill
from hw.support.errors import Fault, Stopped, Unattended
from robot.client import Command, Robot, Step

_LOOK_S = 0.3  # shorter steps are only sampled for slip, which takes many seconds to show


def run_to_end(logbook: Logbook, robot: Robot, operator: Operator) -> None:
    """Raises `Stopped` if someone stops the robot first, or takes it during a pause."""
    _Loop(logbook, robot, operator).run()


class _Loop:
    _last_step: Step

    def __init__(self, logbook: Logbook, robot: Robot, operator: Operator) -> None:
        self._logbook, self._trial, self._robot, self._operator = logbook, logbook.trial, robot, operator
        self._monitor, self._slip = RunMonitor(), SlipWatch()
        self._steps_a_look, self._unwatched = max(1, int(_LOOK_S / self._trial.step_s)), 0
        self._pause_cause, self._by = "", LEARNER

    def run(self) -> None:
        synchronised = False
        while self._trial.done < self._trial.total:
            try:
                if synchronised:
                    self._advance()
                else:
                    self._synchronise()
                    synchronised = True
            except Unattended as cause:
                synchronised = False  # by the time of a person's word, the command is out of date
                self._await_word(str(cause))
            except Stopped:
                raise
            except Fault as fault:
                synchronised = False
                self._pause(str(fault))

    def _advance(self) -> None:
        if self._slip.going_nowhere:
            self._slip.clear()
            if self._robot.real:
                self._robot.secure()
                raise Unattended(GOING_NOWHERE)
            self._warn(self._monitor.once(GOING_NOWHERE))  # nobody can put a simulated robot right
        question = self._trial.question()
        if question:
            self._logbook.advise(self._answer(question))
            return
        command, self._by = self._operator.before_step(self._trial.plan())
        instruction = self._trial.instruction(command)
        if instruction and self._robot.real:
            self._robot.secure()
            self._operator.confirm(instruction)
            self._robot.go_on()
        self._run_steps_from(command)

    def _run_steps_from(self, command: Command) -> None:
        """While the trial knows its next command at once, that goes out first, and the last step is learned after."""
        self._last_step = self._robot.execute(command)
        while self._by == LEARNER and not (self._operator.paces_the_run or self._slip.going_nowhere):
            following = self._trial.react(self._last_step)
            if following is None:
                break
            self._last_step = self._robot.execute(following, self._learn_last_step)
        self._learn_last_step()

    def _learn_last_step(self) -> None:
        step = self._last_step
        self._logbook.learn(step, self._by)
        self._unwatched += 1
        if self._unwatched == self._steps_a_look:
            self._slip.notice(step.reading, self._unwatched)
            self._unwatched = 0
        self._warn(self._monitor.new_warning(step.reading) or self._monitor.pace_warning(step))
        if self._pause_cause:
            self._operator.resumed()
            self._pause_cause = ""
        self._operator.after_step(step)

    def _synchronise(self) -> None:
        """Learns from the steps whose answers got lost, if any, and looks afresh: the robot may have been moved."""
        self._robot.claim(returning=True)
        for step in iter(self._robot.recover, None):
            self._trial.plan()
            self._logbook.learn(step, self._by)
        if self._trial.done < self._trial.total:
            reading = self._robot.read()
            self._warn(self._monitor.new_warning(reading))  # it may say why the reading is no use
            self._logbook.observe(reading)
            self._operator.looked(Step((), reading, self._robot.truth()))

    def _warn(self, warning: str) -> None:
        if warning:
            self._logbook.note_warning(warning)
            self._operator.warned(warning)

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
        if fill(CoachConfig, self._trial.settings).advisor == "expert":
            return Answer("expert")  # the trial draws the scripted words itself, so that a replay draws them again
        asked_at = time.monotonic()
        return self._operator.answer(question)._replace(seconds=time.monotonic() - asked_at)
