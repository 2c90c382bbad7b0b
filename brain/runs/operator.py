"""The person beside a run. This one sits at the terminal; the console's window offers more."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

from brain.advice import Answer, Question
from brain.core.trial import Trial
from brain.teaching import LEARNER, Signal
from hw.support.cli import Progress, say
from hw.support.errors import Stopped
from hw.support.terminal import NOBODY_THERE, discard_typing, is_typed_within
from robot.client import Command, Robot, Step

RETRY_S = 0.1
_STOP_POLL_S = 0.5  # how often a run that waits at a prompt asks whether it was stopped


class Operator:
    teaches = False  # the person has buttons to teach with
    tell: Callable[[Signal], None]  # the trial, through its logbook. It is set before `begin`
    robot: Robot | None = None
    go_word = ""  # must be typed to confirm, where someone else may press Enter

    @property
    def paces_the_run(self) -> bool:
        """Whether `before_step` may now wait or overrule, so that each step is taken in before the next is planned."""
        return False

    def begin(self, trial: Trial, robot: Robot) -> None:
        self.trial, self.robot = trial, robot
        self._progress = Progress(trial.unit, trial.total, trial.done)
        self._has_episodes = trial.unit == "episode"

    def attend(self, run: Callable[[], None]) -> None:
        """Calls the run loop. A window keeps the main thread for itself, and runs the loop in another."""
        run()

    def before_step(self, command: Command) -> tuple[Command, str]:
        """The command to carry out, and whose it is: see `Trial.learn`. May wait."""
        return command, LEARNER

    def looked(self, step: Step) -> None:
        """The robot was read without moving, so `step` has no command."""

    def after_step(self, step: Step) -> None:
        if self._has_episodes and discounting(step):
            say(discounting(step))
        self._progress.update(self.trial.done)

    def warned(self, warning: str) -> None:
        say(f"Warning: {warning}")

    def paused(self, cause: str) -> None:
        say(f"Paused: {cause}")

    def wait(self) -> None:
        """Lets a moment of a pause go by."""
        time.sleep(RETRY_S)

    def resumed(self) -> None:
        say("Going on.")

    def await_word(self, cause: str) -> None:
        """Returns once the person has said that the robot may move again."""
        self.confirm(f"{cause} See that nobody is in its way.")

    def confirm(self, instruction: str) -> None:
        """Returns once the person says, after being asked, that they have followed the instruction."""
        request = f"type {self.go_word} and press Enter" if self.go_word else "press Enter"
        question = f"{instruction} Then {request}."
        while True:
            discard_typing()
            say(question)
            if self._typed_line().strip().lower() == self.go_word or not self.go_word:
                return
            question = f"To go on, {request}."

    def _typed_line(self) -> str:
        while self.robot and sys.stdin.isatty() and not is_typed_within(_STOP_POLL_S):
            self.robot.require_place()
        try:
            return input()
        except EOFError:
            raise Stopped(NOBODY_THERE) from None

    def answer(self, question: Question) -> Answer:
        from brain.advice.terminal import ask

        return ask(question)

    def end(self) -> None:
        self._progress.__exit__()


def discounting(step: Step) -> str:
    """Says why the episode that ends with this step is left out, if it is."""
    trouble = getattr(step.reading, "trouble", "")
    return trouble and f"This episode does not count: {trouble}"
