"""What one would write instead: cloning by counting a teacher's moves, and tabular TAMER for good and bad."""

from __future__ import annotations

from typing import Any

from brain.engine.setup import Engine
from brain.engine.trial import TaskTrial
from brain.learners import Learner, q, register_learner
from brain.learners.agent import best_action
from brain.session import unattended
from brain.store.q_table import QTable
from brain.tasks import run_settings
from brain.teaching import SIGNALS_LOG
from robot.open import open_robot

_CREDIT = (0.25, 0.5, 0.25)  # by steps of lateness. TAMER is told just how late the scripted teacher is
_POINTS = {"good": 1.0, "bad": -1.0}


class _Untaught(list[int]):
    """In place of `Lessons.taught`, so that Tandem's own lessons are never followed."""

    def __setitem__(self, *change: Any) -> None:
        pass


def taught_plainly(given: dict[str, Any], rate: float) -> QTable:
    """The same scripted teacher teaches a robot that never asks, and always does what has the most votes or praise."""
    register_learner("greedy", Learner(q.learn_nothing, best_action, uses=()))
    settings = run_settings({**given, "learner": "greedy", "patience_s": 0})
    trial = TaskTrial(Engine(settings))
    run = trial.run = trial.run._replace(lessons=trial.run.lessons._replace(taught=_Untaught(trial.run.lessons.taught)))
    values, cells, task = run.agent.q, [], trial.engine.task
    with open_robot(settings) as robot:
        robot.reset(given["seed"])
        trial.observe(robot.read())
        for rows in filter(None, unattended(trial, robot)):
            cells.insert(0, run.now.last_state * run.agent.actions + run.now.action)
            values[cells[0]] += bool(run.now.signal)
            for points in [_POINTS[row[1]] for row in rows.get(SIGNALS_LOG, ()) if row[1] in _POINTS]:
                error = points - sum(credit * values[cell] for credit, cell in zip(_CREDIT, cells))
                for credit, cell in zip(_CREDIT, cells):
                    values[cell] += rate * credit * error
    width = run.agent.actions
    return QTable(task.states, task.actions, [values[row * width :][:width] for row in range(len(task.states))])
