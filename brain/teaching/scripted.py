"""A scripted teacher knows what it wants from a file's `policy`, and says so late, at times wrongly, and not always."""

from __future__ import annotations

import math
from typing import NamedTuple

from brain.learners.agent import Choice
from brain.teaching import (
    ANSWERED,
    ANY_WAY,
    BAD,
    BUTTONS,
    CORRECTED,
    CORRECTIONS,
    DRIVEN,
    GOOD,
    LESSON,
    NO_SIGNAL,
    WORDS,
    TeachingConfig,
)
from brain.teaching.lessons import Lessons, hear
from brain.teaching.trust import Trust, is_in_doubt
from hw.support.config import config, setting
from sim.rng import below, generator, uniform
from sim.rules import Ints, rule

ANSWER_S = 2.0  # what each of its answers is counted to take
_MOST_LATE = 10
_RING = 2 * _MOST_LATE + 1


@config
class ScriptedConfig(NamedTuple):
    teacher_errors: float = setting(
        0.1, "The share of a scripted teacher's moves that are random, or of its presses that are wrong.", 0, 1
    )
    teacher_late_steps: float = setting(0.0, "A scripted teacher's mean delay. Its answers have none.", 0, _MOST_LATE)
    teacher_share: float = setting(
        0.5, "The share of wrong moves that a scripted teacher corrects, or of steps that it judges.", 0, 1
    )


_HABITS = {
    LESSON: {"teacher_errors": 0.2, "teacher_late_steps": 0.3},
    BUTTONS: {"teacher_late_steps": 1.0, "teacher_share": 0.3},
}
_USUAL_STEPS = 240
_FAIR_STEPS = 100_000  # a day


def implied_by_teacher(teaching: TeachingConfig) -> dict[str, object]:
    """The defaults that follow from who teaches, and how."""
    implied: dict[str, object] = {"steps": _FAIR_STEPS} if teaching.fair else {}
    if teaching.teaching == WORDS:
        implied["advisor"] = "expert" if teaching.is_scripted else "console"
    elif teaching.teaching != ANY_WAY:
        implied["advisor"] = "none"
    if teaching.is_scripted:
        implied.update(_HABITS.get(teaching.teaching, {}), teaching_steps=_USUAL_STEPS)
    return implied


class Scripted(NamedTuple):
    wanted: Ints  # these two are rings by step
    was_wrong: Ints
    goods_due: Ints  # and these by the step after which they are pressed
    bads_due: Ints
    rng: Ints
    drives: bool
    corrects: bool
    presses: bool
    answers: bool
    last_step: int
    chances_to_be_late: int
    config: ScriptedConfig


def make_scripted(teaching: TeachingConfig, scripted: ScriptedConfig, seed: int) -> Scripted:
    way = CORRECTIONS if teaching.teaching == ANY_WAY else teaching.teaching
    return Scripted(
        wanted=[0] * _RING,
        was_wrong=[0] * _RING,
        goods_due=[0] * _RING,
        bads_due=[0] * _RING,
        rng=generator(seed, "teacher"),
        drives=way == LESSON,
        corrects=way == CORRECTIONS,
        presses=way == BUTTONS,
        answers=way == CORRECTIONS and teaching.patience_s > 0,
        last_step=teaching.teaching_steps or 1 << 62,
        chances_to_be_late=math.ceil(2 * scripted.teacher_late_steps),
        config=scripted,
    )


@rule
def consider_move(
    teacher: Scripted, lessons: Lessons, trust: Trust, choice: Choice, state: int, number: int, wanted: int
) -> None:
    """It may put a move of its own in place of the robot's choice. The episode has had `number` steps."""
    step, signal = lessons.attention.steps + 1, NO_SIGNAL
    teacher.wanted[step % _RING], teacher.was_wrong[step % _RING] = wanted, choice.action != wanted
    seen = (step - min(_lateness(teacher), number)) % _RING
    if step > teacher.last_step:
        signal = NO_SIGNAL
    elif teacher.answers and is_in_doubt(lessons, trust, state):
        signal, seen = ANSWERED, step % _RING
    elif teacher.drives:
        signal = DRIVEN
    elif teacher.corrects and teacher.was_wrong[seen] and uniform(teacher.rng) < teacher.config.teacher_share:
        signal = CORRECTED
    lessons.attention.next_move = signal
    if signal != NO_SIGNAL:
        errs = uniform(teacher.rng) < teacher.config.teacher_errors
        choice.action, choice.explored = below(teacher.rng, lessons.actions) if errs else teacher.wanted[seen], False
        teacher.was_wrong[step % _RING] = choice.action != wanted


@rule
def judge_step(teacher: Scripted, lessons: Lessons) -> None:
    """May decide on a press for the step just made, and presses those that are now due."""
    step = lessons.attention.steps
    if not teacher.presses or step > teacher.last_step:
        return
    now = step % _RING
    if uniform(teacher.rng) < teacher.config.teacher_share:
        errs = uniform(teacher.rng) < teacher.config.teacher_errors
        due = teacher.bads_due if teacher.was_wrong[now] != errs else teacher.goods_due
        due[(step + _lateness(teacher)) % _RING] += 1
    for press in range(teacher.goods_due[now] + teacher.bads_due[now]):
        hear(lessons, GOOD if press < teacher.goods_due[now] else BAD, False)
    teacher.goods_due[now] = teacher.bads_due[now] = 0


@rule
def _lateness(teacher: Scripted) -> int:
    late = 0
    for _ in range(teacher.chances_to_be_late):
        late += uniform(teacher.rng) * teacher.chances_to_be_late < teacher.config.teacher_late_steps
    return late
