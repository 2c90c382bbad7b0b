"""The person beside a run. This one sits at the terminal; the console's window offers more."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

from brain.advice import Answer, Question
from brain.core.trial import Trial
from hw.support.cli import Progress, say
from hw.support.errors import Stopped
from robot.client import Command, Robot, Step

RETRY_S = 0.1
_LOOK_UP_S = 0.5  # how often a run that waits at a prompt asks whether it was stopped


class Operator:
    paces_the_run = False  # `before_step` may wait or overrule, so each step is taken in before the next is planned

    robot: Robot | None = None
    go_word = ""  # must be typed to confirm, where someone else may press Enter

    def begin(self, trial: Trial, robot: Robot) -> None:
        self.trial, self.robot = trial, robot
        self._progress = Progress(trial.unit, trial.total, trial.done)
        self._has_episodes = trial.unit == "episode"

    def attend(self, run: Callable[[], None]) -> None:
        """Calls the run loop. A window keeps the main thread for itself, and runs the loop in another."""
        run()

    def before_step(self, command: Command) -> tuple[Command, str]:
        """The command to carry out, and whose it is: the "learner"'s or a "person"'s. May wait."""
        return command, "learner"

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

    def confirm(self, chore: str) -> None:
        """Returns once the person has done the chore."""
        _discard_typing()
        request = f"type {self.go_word} and press Enter" if self.go_word else "press Enter"
        say(f"{chore} Then {request}.")
        while self._typed_line().strip().lower() != self.go_word and self.go_word:
            say(f"To go on, {request}.")

    def _typed_line(self) -> str:
        while self.robot and sys.stdin.isatty() and not _is_typed_within(_LOOK_UP_S):
            self.robot.require_place()
        try:
            return input()
        except EOFError:
            raise Stopped("Nobody is at the terminal to confirm that the robot may move.") from None

    def answer(self, question: Question) -> Answer:
        from brain.advice.terminal import ask

        return ask(question)

    def end(self) -> None:
        self._progress.__exit__()


def discounting(step: Step) -> str:
    """Says why the episode that ends with this step is left out, if it is."""
    trouble = getattr(step.reading, "trouble", "")
    return trouble and f"This episode does not count: {trouble}"


def _is_typed_within(seconds: float) -> bool:
    if sys.platform == "win32":
        import msvcrt

        time.sleep(seconds)
        return bool(msvcrt.kbhit())
    import select

    return bool(select.select([sys.stdin], [], [], seconds)[0])


def _discard_typing() -> None:
    """An Enter pressed earlier must not pass for a confirmation while hands are still near the robot."""
    if not sys.stdin.isatty():
        return
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
