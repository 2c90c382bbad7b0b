"""A person teaches by driving, by correcting, or by pressing good and bad. All three say which action is wanted."""

from __future__ import annotations

from typing import NamedTuple

from hw.support.config import config, setting, shared
from hw.support.settings import Setting

# Who made a step. The person's step is an answer if the robot stood and waited for it. PERSON is also a teacher's name.
LEARNER, PERSON, ANSWER, SCRIPTED = "learner", "person", "answer", "teacher"
ANY_WAY, LESSON, CORRECTIONS, BUTTONS, WORDS, NO_WAY = "any", "lesson", "corrections", "buttons", "words", "none"

# What can pass between a teacher and the robot. In the first three, the teacher makes the move.
SIGNALS = ("", "driven", "corrected", "answered", "good", "bad", "asked", "forgot")
NO_SIGNAL, DRIVEN, CORRECTED, ANSWERED, GOOD, BAD, ASKED, FORGOT = range(len(SIGNALS))
PRESSED = (CORRECTED, ANSWERED, GOOD, BAD)  # each of these takes the teacher one press
SIGNALS_LOG = "teaching.csv"

TEACHER = Setting(
    "teacher",
    "",
    "Whom the robot asks: person; or, scripted, a file with a policy, or rule for the task's own.",
)


@config
class TeachingConfig(NamedTuple):
    teacher: str = shared(TEACHER)
    teaching: str = setting(
        ANY_WAY,
        "The teacher's one way. To a scripted teacher, any means corrections. Words are for cq-lambda.",
        choices=(ANY_WAY, LESSON, CORRECTIONS, BUTTONS, WORDS, NO_WAY),
    )
    teaching_steps: int = setting(0, "Above 0, the teacher leaves after this many steps.", 0, 10**8)
    patience_s: float = setting(5.0, "How long the robot waits for an answer. At 0 it never asks.", 0, 25)
    fair: bool = setting(False, "One press makes the robot forget all that it has learned, for the next visitor.")

    @property
    def is_scripted(self) -> bool:
        return self.teacher not in ("", PERSON)

    @property
    def needs_a_person(self) -> bool:
        has_a_way = self.teaching in (LESSON, CORRECTIONS, BUTTONS) or self.teaching_steps > 0
        return self.teacher == PERSON or self.fair or (has_a_way and not self.teacher)

    def steps_at_work(self, first_signal: int, last_signal: int, steps: int) -> range:
        """Of a run's `steps`: the `teaching_steps`, or else those from the first signal to the last. 0 is no signal."""
        if first_signal and self.teaching_steps:
            return range(1, min(self.teaching_steps, steps) + 1)
        return range(first_signal, last_signal + 1 if first_signal else 0)


class Signal(NamedTuple):
    """One that is no move."""

    kind: int
    standing: bool = False  # the robot had stood for a while, so this cannot be late
    seconds: float = 0.0  # for which a question waited
