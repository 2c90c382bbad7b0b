"""What the window says of teaching: that a press was heard, what it changed, and by whose word the robot acts."""

from __future__ import annotations

from brain.analysis.words import spaced
from brain.console import gauges, paint
from brain.console.table import Remark
from brain.engine.trial import TaskTrial
from brain.store.q_table import QTable, state_in_words
from brain.teaching import FORGOT, GOOD, Signal


def on_press(trial: TaskTrial, signal: Signal, before: QTable) -> Remark:
    if signal.kind == FORGOT:
        return Remark("It has forgotten everything.", "Teach it something new!")
    word, colour = ("Good!", paint.MINT) if signal.kind == GOOD else ("Bad!", paint.CORAL)
    lessons = trial.run.lessons
    if not lessons.attention.length:
        return Remark("It has made no move yet.", word, colour)
    cell = lessons.attention.most_meant
    state, action = divmod(cell, lessons.actions)
    earlier = before.lessons[state].beliefs[action] if state in before.lessons else 1 / lessons.actions
    change = f"{word}  The chance that you want it:  {earlier:.0%} → {lessons.beliefs[cell]:.0%}"
    return Remark(f"You most likely meant {_move_at(trial, cell)}.", change, colour)


def on_step(trial: TaskTrial) -> Remark | None:
    """None where the change in the Q table says more."""
    now = trial.run.now
    cell = now.last_state * trial.run.agent.actions + now.action
    if now.signal and trial.teachable:
        return Remark(f"It was shown {_move_at(trial, cell)}.", _belief(trial, cell))
    if not trial.engine.imitates:
        return None
    if now.explored:
        return Remark(f"It guessed {_move_at(trial, cell)}.", "Nobody has taught it this yet", paint.LILAC)
    return Remark(f"It did {_move_at(trial, cell)}.", _belief(trial, cell))


def control(trial: TaskTrial) -> gauges.Caption:
    run = trial.run
    if run.now.signal and trial.engine.teacher:
        return "A scripted teacher is in control", paint.SUN
    if run.trust.stretch.is_own:
        return "The robot is going its own way", paint.MINT
    return ("The robot does as it was taught", paint.MINT) if run.now.as_taught else gauges.LEARNER


def _move_at(trial: TaskTrial, cell: int) -> str:
    task, (state, action) = trial.engine.task, divmod(cell, trial.run.agent.actions)
    return f"“{spaced(task.actions[action])}” at “{state_in_words(task.states[state])}”"


def _belief(trial: TaskTrial, cell: int) -> str:
    return f"It is {trial.run.lessons.beliefs[cell]:.0%} sure that this is wanted"
