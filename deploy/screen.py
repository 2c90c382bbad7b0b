"""The brick's screen during a run. It is a text console, whose top two rows brick.sh fills with name and address."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable

from brain.core.scores import title_of
from brain.core.trial import Trial
from brain.engine.trial import TaskTrial
from brain.learners.agent import NO_ACTION
from brain.runs.operator import RETRY_S, Operator
from brain.runs.trainer import Trainer
from brain.teaching import BAD, FORGOT, GOOD
from hw.support.errors import Fault, UserError
from hw.support.terminal import discard_typing
from robot.client import Command, Robot, Step

COLUMNS, ROWS = 21, 7
_BELOW_THE_ADDRESS = "\033[3;1H\033[J"
_REDRAW_S = 1.0  # drawing takes time from the next step
_WARNING_S = 8.0
_REMARKS = {GOOD: "Good!", BAD: "Bad!", FORGOT: "I forgot all."}


class Screen(Operator):
    """`on_begin` is given the robot before it first moves. The arrows teach."""

    teaches = True

    def __init__(self, on_begin: Callable[[Robot], None]) -> None:
        self._title, self._drawn_at, self._on_begin = "", 0.0, on_begin

    def announce(self, folder: str) -> str:
        self._title = os.path.basename(folder)
        return folder

    def begin(self, trial: Trial, robot: Robot) -> None:
        self.trial, self._robot = trial, robot
        self._trainer, self._shown_choice = Trainer(trial, self.tell), ""
        self._remark = ""  # on the last press
        self._trainer.listen_to(robot)
        self._on_begin(robot)
        self.resumed()

    @property
    def paces_the_run(self) -> bool:
        return self._trainer.needs_a_say()

    def before_step(self, command: Command) -> tuple[Command, str]:
        beeped = False
        while True:
            for signal in self._trainer.pass_on_presses():
                self._remark, self._drawn_at = _REMARKS[signal.kind], 0.0
            step = self._trainer.next_step()
            if step:
                return step
            self._show_choice()
            if self._trainer.is_asking and not beeped:
                beeped = True
                with contextlib.suppress(Fault, UserError):  # the question is on the screen too
                    self._robot.line.inquire("beep")
            time.sleep(RETRY_S)
            self._robot.require_place()

    def after_step(self, step: Step) -> None:
        self._trainer.note_step()
        is_due = time.monotonic() - self._drawn_at > _REDRAW_S and (self._remark or not self.trial.is_quick)
        if is_due or self._shown_choice:
            self.resumed()

    def warned(self, warning: str) -> None:
        self._draw(_wrapped(warning))
        self._drawn_at += _WARNING_S

    def confirm(self, instruction: str) -> None:
        self._robot.poll_button()  # an earlier press is no answer
        self._draw(_wrapped(f"{instruction} Press the centre button to go on."))
        while not self._robot.poll_button():
            self.wait()
        self._trainer.drop_moves()
        self.resumed()

    def wait(self) -> None:
        super().wait()
        self._trainer.drop_moves()

    def paused(self, cause: str) -> None:
        self._draw(_wrapped("Paused. " + cause))

    def resumed(self) -> None:
        teaching = self._remark or "Up good, down bad." * self._trainer.takes_presses
        self._remark = self._shown_choice = ""
        self._draw([*self._score(self.trial), teaching, "Centre pauses.", "Back stops."])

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

    def _show_choice(self) -> None:
        (state, actions), picked = self.trial.situation(), self._trainer.picked
        choice = "< what now? >" if picked == NO_ACTION else f"< {[*actions, 'forget all'][picked]:.17} >"
        if state + choice != self._shown_choice:
            self._shown_choice = state + choice
            keys = ["Left, right: pick."] + ["Up: do it.", "Down: go on alone."] * (picked != NO_ACTION)
            self._draw([*_wrapped(state.replace("–", "-"))[:3], choice, *keys])

    def _score(self, trial: Trial) -> list[str]:
        assert isinstance(trial, TaskTrial)  # a brick runs no other kind by itself
        scores = trial.scores()
        known = [name for name in trial.engine.scores_shown() if scores[name] is not None and name != "collisions"]
        headline = "as_taught" if trial.asks_a_person else known[0]
        value = f" {round(scores[headline], 1):g}"
        title = title_of(headline, self._robot.real).lower()[: COLUMNS - len(value)]
        return [self._title, f"step  {trial.done}/{trial.total}", title + value, f"bumps {scores['collisions']}"]

    def _draw(self, lines: list[str]) -> None:
        self._drawn_at = time.monotonic()
        text = "\n".join(line[:COLUMNS] for line in lines[:ROWS])
        print(_BELOW_THE_ADDRESS + text if sys.stdout.isatty() else text + "\n\n", end="", flush=True)


def _wrapped(text: str) -> list[str]:
    import textwrap

    return textwrap.wrap(text, COLUMNS)
