"""The brick's screen during a run. It is a text console, whose top two rows brick.sh fills with name and address."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

from brain.core.trial import Trial
from brain.runs.operator import Operator
from hw.support.terminal import discard_typing
from robot.client import Robot, Step

COLUMNS, ROWS = 21, 7
_BELOW_THE_ADDRESS = "\033[3;1H\033[J"
_REDRAW_S = 1.0  # drawing takes time from the next step
_WARNING_S = 8.0


class Screen(Operator):
    """`on_begin` is given the robot before it first moves."""

    def __init__(self, on_begin: Callable[[Robot], None]) -> None:
        self._title, self._drawn_at, self._on_begin = "", 0.0, on_begin

    def announce(self, folder: str) -> str:
        self._title = os.path.basename(folder)
        return folder

    def begin(self, trial: Trial, robot: Robot) -> None:
        self.trial, self._robot = trial, robot
        self._on_begin(robot)
        self.resumed()

    def after_step(self, step: Step) -> None:
        if time.monotonic() - self._drawn_at > _REDRAW_S:
            self.resumed()

    def warned(self, warning: str) -> None:
        self._draw(_wrapped(warning))
        self._drawn_at += _WARNING_S

    def confirm(self, instruction: str) -> None:
        self._robot.poll_button()  # an earlier press is no answer
        self._draw(_wrapped(f"{instruction} Press the centre button to go on."))
        while not self._robot.poll_button():
            self.wait()
        self.resumed()

    def paused(self, cause: str) -> None:
        self._draw(_wrapped("Paused. " + cause))

    def resumed(self) -> None:
        self._draw([*self._score(self.trial), "", "Centre pauses.", "Back stops."])

    def await_word(self, cause: str) -> None:
        self.confirm(cause)

    def end(self) -> None:
        pass

    def leave_up(self, text: str, trial: Trial | None = None) -> bool:
        """The menu comes back as soon as the program ends, so this waits for a button. True if one was pressed."""
        has_console = sys.stdin.isatty()
        if has_console:
            discard_typing()  # the centre button types Enter, also when it pauses
        self._draw([*(self._score(trial) if trial else []), *_wrapped(text)])
        return has_console and bool(sys.stdin.readline())

    def _score(self, trial: Trial) -> list[str]:
        scores = trial.scores()
        return [
            self._title,
            f"step  {trial.done}/{trial.total}",
            f"score {scores['total_reward']:.0f}",
            f"bumps {scores['collisions']}",
        ]

    def _draw(self, lines: list[str]) -> None:
        self._drawn_at = time.monotonic()
        text = "\n".join(line[:COLUMNS] for line in lines[:ROWS])
        print(_BELOW_THE_ADDRESS + text if sys.stdout.isatty() else text + "\n\n", end="", flush=True)


def _wrapped(text: str) -> list[str]:
    import textwrap

    return textwrap.wrap(text, COLUMNS)
