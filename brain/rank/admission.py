"""Whether an entry can be judged by a teacher's task, and what that task is to call the entry's actions."""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence

from brain.core.bodies import Body, RoverBody
from brain.engine.setup import Engine
from brain.rank.judged import NO_COUNTERPART
from brain.tasks.catalogue import script_named
from hw.support.errors import UserError
from robot.backends import known_settings

_OF_A_STEP = ("sensor", "step_s", "flow")
_OF_POINTS = ("total_reward", "mean_reward_last_100")
_STANDING, _SPINNING = "standing", "spinning"


def on_teachers_robot(entry: Engine, teacher: Engine) -> Engine:
    """The entry with the teacher's robot and arena in place of its own. Refuses one that cannot drive that robot."""
    own, theirs = entry.settings, teacher.settings
    if (own["body"], own.get("motors")) != (theirs["body"], theirs.get("motors")):
        raise UserError("It is for another robot than the contest's: its MOTORS differ.")
    missing = [sense for sense in entry.task.body.senses if sense not in theirs["senses"]]
    if missing:
        raise UserError(f"It reads the sense {' and '.join(missing)}, which the contest's robot does not have.")
    names = [*_OF_A_STEP, *[setting.name for setting in known_settings(theirs["body"])]]
    entry = entry.afresh(**{name: theirs[name] for name in names})
    for action, values in zip(entry.task.actions, entry.task.motor_values):
        problem = teacher.task.body.problem_with(values, theirs)
        if problem:
            raise UserError(f"{entry.task.blame_action(action)} {problem}")
    return entry


def counterparts(entry: Engine, teacher: Engine) -> list[int]:
    """For each of the entry's actions, the nearest of the teacher's that is the same kind of move, or NO_COUNTERPART.

    An action goes by what it does, so renaming one hides it from no score. Its name only breaks a tie.
    """
    task = entry.task
    return [_counterpart(name, values, teacher) for name, values in zip(task.actions, task.motor_values)]


def _counterpart(name: str, values: Sequence[float], teacher: Engine) -> int:
    task = teacher.task
    kind, kinds = _kind_of(values, task.body), [_kind_of(move, task.body) for move in task.motor_values]
    if kind == _STANDING and kind not in kinds:
        kind = _SPINNING
    alike = [action for action, theirs in enumerate(kinds) if theirs == kind]
    if alike:
        return min(
            alike, key=lambda action: (math.dist(task.motor_values[action], values), task.actions[action] != name)
        )
    # A move that takes the robot somewhere could do unseen what the rules watch the actions for, such as leave a ring.
    if kind != _SPINNING and _judges_by_action(teacher):
        raise UserError(
            f"The contest's rules ask which action was made, and none of theirs ({', '.join(task.actions):.200}) "
            f"goes the way that {name} does. Leave that action out."
        )
    return NO_COUNTERPART


def _kind_of(values: Sequence[float], body: Body) -> object:
    """A rover stands, spins on the spot, or goes forward or back. Other bodies go by the sign of each motor's value."""
    if not isinstance(body, RoverBody):
        return [_sign(value) for value in values]
    return _sign(sum(values)) or (_SPINNING if any(values) else _STANDING)


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


def _judges_by_action(teacher: Engine) -> bool:
    """False only if the task's file shows that no score and no ending can depend on `step.action`."""
    script = script_named(teacher.settings.run.task, teacher.settings.files)
    if script is None:
        return True
    by_points = any(name in _OF_POINTS for name, _ in teacher.task.scores)
    is_called = any(isinstance(node, ast.Name) and node.id == "reward" for node in ast.walk(script.tree))
    keeps_notes = teacher.task.memory or any(isinstance(node, ast.Global) for node in ast.walk(script.tree))
    reward_counts = by_points or is_called or keeps_notes
    beside_the_point = [script.functions.get("policy"), None if reward_counts else script.functions.get("reward")]
    judging = [statement for statement in script.tree.body if statement not in beside_the_point]
    return any(getattr(node, "attr", "") == "action" for statement in judging for node in ast.walk(statement))
