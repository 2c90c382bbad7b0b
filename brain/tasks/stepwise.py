"""The settings that all tasks of states, actions and a reward for each step share, and the rules across them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from brain.advice.coach import CoachConfig
from brain.core.bodies import RoverBody
from brain.core.settings import RunSettings, TableConfig
from brain.core.spec import TaskSpec
from brain.core.step import DecayConfig, StepConfig, StretchConfig
from brain.core.task import MAX_CELLS, TOO_MANY_CELLS, Task
from brain.files.programs import Programs
from brain.learners import IMITATION
from brain.teaching import TeachingConfig
from brain.teaching.scripted import ScriptedConfig
from hw.senses import BASIC, SensesConfig, check_senses
from hw.support.config import config, fill, settings_in
from hw.support.errors import UserError
from hw.support.settings import Setting


@config
class StepwiseConfig(NamedTuple):
    step: StepConfig = StepConfig()
    table: TableConfig = TableConfig()
    decay: DecayConfig = DecayConfig()
    stretch: StretchConfig = StretchConfig()
    coach: CoachConfig = CoachConfig()
    teaching: TeachingConfig = TeachingConfig()
    scripted: ScriptedConfig = ScriptedConfig()


SETTINGS = settings_in(StepwiseConfig)
DEFAULTS = {
    "success_reward_threshold_R": 25.0,
    "performance_window_N": 4,
    "max_human_interventions_per_run": 30,
    "alpha_sa_multiplier": 1.0,  # with frequent rewards, learning faster only adds noise
}


def stepwise_spec(
    make_task: Callable[[RunSettings, Programs], Task],
    settings: Sequence[Setting] = (),
    table_settings: Sequence[str] = (),
    robot: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
    **more: Any,
) -> TaskSpec:
    """`more` are further fields of the `TaskSpec`."""
    return TaskSpec(
        robot=robot or {"body": "rover", "senses": BASIC},
        settings=(*settings, *SETTINGS),
        defaults={**DEFAULTS, **(defaults or {})},
        make_task=make_task,
        check=lambda settings: _check(make_task(settings, Programs(settings)), settings),
        table_settings=("sensor", "step_s", *table_settings),
        **more,
    )


def require_no_person(settings: RunSettings) -> None:
    """For a run that nobody sits beside."""
    teaching, table = fill(TeachingConfig, settings), settings.table
    if table.frozen:
        return
    if teaching.needs_a_person:
        raise UserError("No person can teach here. Use tandem run or a study, or name a scripted teacher.")
    if settings.run.learner == IMITATION and not (teaching.teacher or table.policy):
        raise UserError("With no reward to go by, it learns only from a teacher. Add --view, or a scripted --teacher.")


def _check(task: Task, settings: RunSettings) -> None:
    stepwise = fill(StepwiseConfig, settings)
    if stepwise.coach.advisor == "expert" and not task.advice.expert_words:
        raise UserError(
            f"{task.file or task.title} has no EXPERT to give advice. Add one, or choose another --advisor."
        )
    if len(task.states) * len(task.actions) > MAX_CELLS:
        raise UserError(TOO_MANY_CELLS)
    if stepwise.step.detours and not isinstance(task.body, RoverBody):
        raise UserError("Only the rover can make detours. Leave that setting out.")
    if stepwise.step.detours and task.has_manoeuvres:
        raise UserError("Detours cannot be made of distances and angles. Leave that setting out.")
    if settings.run.body != "none":
        _check_robot(task, settings)


def _check_robot(task: Task, settings: RunSettings) -> None:
    check_senses(settings)
    unread = [sense for sense in task.body.senses if sense not in fill(SensesConfig, settings).names]
    if unread:
        raise UserError(
            f"The robot is not set up to read {' and '.join(unread)}, which is not among its senses. "
            f"Add it to senses, or serve the robot with --task {settings.run.task}."
        )
    for action, values in [*zip(task.actions, task.motor_values), *task.recovery_moves]:
        problem = task.body.problem_with(values, settings)
        if problem:
            raise UserError(f"{task.blame_action(action)} {problem}")
