"""After an ending, a task may get the robot back to a good place by itself. Those moves are no steps of the run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sim.rules import Ints, Variables, rule

# What a task's `recover` may answer, besides the names of its actions and of its RECOVERY_MOVES.
ANSWERS = ("done", "help", "retrace")
DONE, HELP, RETRACE = range(3)
MOST_S = 30.0  # after this a person is asked, whatever the task says
TRAIL_STEPS = 50
PUT_BACK = -1  # the move in which a person, or the simulator, takes the robot to its start
_MOVES_PER_STEP = 2  # a step is retraced at half its speed


class Progress(Variables):
    next_move = PUT_BACK  # an index into `Task.moves`
    moves = 0  # since the ending
    retraced = 0
    calls_for_help = 0


class Recovery(NamedTuple):
    progress: Progress
    trail: Ints  # the episode's last actions, in a ring
    named_moves: int  # the actions among them
    most_moves: int


def make_recovery(moves: int, actions: int, step_s: float) -> Recovery:
    return Recovery(Progress(), [0] * TRAIL_STEPS, moves - actions - 1, round(MOST_S / step_s))


def retracing(motor_values: Sequence[Sequence[float]]) -> list[tuple[float, ...]]:
    """The moves that follow those with names: one that undoes a part of each action, and one that stands."""
    undoing = [tuple(-value / _MOVES_PER_STEP for value in values) for values in motor_values]
    return [*undoing, (0.0,) * len(motor_values[0])]


@rule
def note_step(recovery: Recovery, number: int, action: int) -> None:
    recovery.trail[number % TRAIL_STEPS] = action
    recovery.progress.moves = recovery.progress.retraced = 0


@rule
def follow_answer(recovery: Recovery, answer: int, episode_steps: int, actions: int) -> bool:
    """Sets the next move, which is PUT_BACK if a person must help. Says whether the robot has recovered."""
    progress = recovery.progress
    standing = recovery.named_moves + actions
    recovered = answer == DONE and progress.moves > 0  # it stands for a moment first, so the ending is seen
    if recovered:
        progress.next_move = PUT_BACK
    elif answer == HELP or progress.moves >= recovery.most_moves:
        progress.next_move = PUT_BACK
        progress.calls_for_help += 1
    elif answer == RETRACE and progress.retraced < _MOVES_PER_STEP * min(episode_steps, TRAIL_STEPS):
        number = episode_steps - progress.retraced // _MOVES_PER_STEP
        progress.next_move = recovery.named_moves + recovery.trail[number % TRAIL_STEPS]
        progress.retraced += 1
    else:
        progress.next_move = standing if answer < len(ANSWERS) else answer - len(ANSWERS)
    progress.moves += 1
    return recovered
