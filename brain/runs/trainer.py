"""A person who teaches, whatever buttons they have. Any thread may press; the run's thread takes what they did."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable

from brain.core.trial import Trial
from brain.learners.agent import NO_ACTION
from brain.teaching import (
    ANSWER,
    ANY_WAY,
    ASKED,
    BAD,
    BUTTONS,
    CORRECTIONS,
    FORGOT,
    GOOD,
    LEARNER,
    LESSON,
    PERSON,
    Signal,
    TeachingConfig,
)
from brain.teaching.lessons import REACTION_S
from hw.support.config import fill
from robot.client import Command, LocalLine, Robot

_UNANSWERED = 2  # questions in a row, after which it takes it that nobody is there
_PICKING_S = 10.0  # for which it stands after the last press, while the person picks an action
_MOST_WAITING = 20  # presses


class Trainer:
    def __init__(
        self, trial: Trial, tell: Callable[[Signal], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._trial, self._tell, self._clock = trial, tell, clock
        self.config = config = fill(TeachingConfig, trial.settings)
        self.way = ANY_WAY if config.is_scripted else config.teaching
        self._questions = _UNANSWERED if trial.asks_a_person and config.patience_s else 0
        self._presses: deque[Signal] = deque(maxlen=_MOST_WAITING)
        self._chosen: deque[int] = deque(maxlen=1)
        self.picked = NO_ACTION  # the action that the person is looking at
        self.is_asking = False
        self._unanswered, self._was_asked = 0, False
        self._asked_at = self._waits_until = self._stands_since = clock()

    def listen_to(self, robot: Robot) -> None:
        """To the arrows of a brick that this program drives itself."""
        if isinstance(robot.line, LocalLine):
            robot.line.guard.device.on_arrow_button(self.press_arrow)

    def allows(self, *ways: str) -> bool:
        steps = 0 if self.config.is_scripted else self.config.teaching_steps
        return self.way in (ANY_WAY, *ways) and not 0 < steps <= self._trial.done

    @property
    def takes_moves(self) -> bool:
        return bool(self._trial.commands) and self.allows(LESSON, CORRECTIONS)

    @property
    def takes_presses(self) -> bool:
        return self._trial.teachable and self.allows(BUTTONS)

    @property
    def may_forget(self) -> bool:
        return self._trial.teachable and self.config.fair

    @property
    def awaits_lesson(self) -> bool:
        """In a lesson, the robot makes no move of its own."""
        return self.way == LESSON and self.takes_moves and self._trial.is_choosing

    @property
    def has_move(self) -> bool:
        return bool(self._chosen)

    @property
    def seconds_left(self) -> float:
        """Until it goes on alone."""
        return max(0.0, self._waits_until - self._clock())

    def needs_a_say(self) -> bool:
        """Whether the next step must wait for `next_step`."""
        is_busy = self._presses or self._chosen or self.picked != NO_ACTION
        return bool(is_busy) or self.awaits_lesson or self._may_ask()

    def press(self, kind: int) -> None:
        if self.may_forget if kind == FORGOT else self.takes_presses:
            self._presses.append(Signal(kind, self._is_standing()))

    def choose(self, action: int) -> None:
        if self.takes_moves and 0 <= action < len(self._trial.commands):
            self._chosen.append(action)

    def pick(self, onward: int, more: int = 0) -> None:
        """Goes through the actions, and through `more` choices of the caller's after them. The robot stands."""
        if self.takes_moves:
            first = self.picked == NO_ACTION and onward < 0
            self._waits_until = self._clock() + _PICKING_S
            self.picked = (self.picked + onward + first) % (len(self._trial.commands) + more)

    def press_arrow(self, arrow: str) -> None:
        """A brick's left and right pick an action. Up then does it, and down leaves it. Else they are good and bad."""
        if arrow in ("left", "right"):
            self.pick(1 if arrow == "right" else -1, more=self.may_forget)
        elif self.picked == NO_ACTION:
            self.press(GOOD if arrow == "up" else BAD)
        elif arrow == "down":
            self._waits_until = self._clock()
        elif self.picked < len(self._trial.commands):
            self.choose(self.picked)
        else:
            self.press(FORGOT)

    def drop_moves(self) -> None:
        """What was chosen before the robot was held up must not move it afterwards."""
        self._chosen.clear()
        self.picked, self.is_asking = NO_ACTION, False

    def note_step(self, shown_s: float = 0.0) -> None:
        """`shown_s` is for how long the step will still be seen."""
        self._stands_since, self._was_asked = self._clock() + shown_s, False

    def pass_on_presses(self) -> list[Signal]:
        passed = [self._presses.popleft() for _ in range(len(self._presses))]
        for signal in passed:
            self._tell(signal)
            if signal.kind == FORGOT:
                self.drop_moves()
                self._unanswered, self._was_asked = 0, False
        return passed

    def next_step(self, steered: Command | None = None) -> tuple[Command, str] | None:
        """The command and whose it is, or None while the robot is to stand."""
        trial = self._trial
        chosen = trial.commands[self._chosen.pop()] if self._chosen else steered
        if chosen and (trial.is_choosing or steered):
            by = ANSWER if self.is_asking or self.picked != NO_ACTION or self._is_standing() else PERSON
            self._close_question()
            self._unanswered = 0
            return chosen, by
        if trial.is_choosing and self._stands():
            return None
        self._unanswered += self.is_asking
        self._close_question()
        self.picked = NO_ACTION
        return trial.plan(), LEARNER

    def _stands(self) -> bool:
        if self._may_ask() and not self._was_asked and self.picked == NO_ACTION and self._trial.is_in_doubt():
            self.is_asking = self._was_asked = True
            self._asked_at = self._clock()
            self._waits_until = self._asked_at + self.config.patience_s
        return self.awaits_lesson or ((self.is_asking or self.picked != NO_ACTION) and self.seconds_left > 0)

    def _may_ask(self) -> bool:
        return self._unanswered < self._questions and self.allows(CORRECTIONS)

    def _close_question(self) -> None:
        """A person who picked without being asked is driving, so the robot waits for them again."""
        if self.is_asking:
            self._tell(Signal(ASKED, True, round(self._clock() - self._asked_at, 2)))
            self.is_asking, self.picked = False, NO_ACTION
        self._waits_until = self._clock() + _PICKING_S

    def _is_standing(self) -> bool:
        return self._clock() - self._stands_since > REACTION_S
