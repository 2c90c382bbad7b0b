"""The engine: the one step, run, sweep, environment, report and scene of every task that is a `Task`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from brain.advice import coach
from brain.core.bodies import SENSOR
from brain.core.spec import TaskSpec
from brain.core.task import Task
from brain.core.trial import FROZEN, POLICY, STEPS, Trial
from brain.files.programs import Programs
from hw.rover import MAX_DRIVE_S
from hw.support.settings import Setting, Settings

SCHEDULE = (
    Setting("epsilon_decay", 0.9976, "Each step multiplies the chance of a random action by this.", 0, 1),
    Setting(
        "epsilon_half_steps",
        0.0,
        "Above 0, this k replaces epsilon_decay: at step t the chance is epsilon_start * k / (k + t).",
        0,
        1e9,
    ),
)
STRETCH_STEPS = Setting(
    "stretch_steps", 50, "cq-lambda judges how it is doing by stretches of this many steps.", 1, 100_000
)
STEP_S = Setting("step_s", 0.25, "How long one action lasts.", 0.02, MAX_DRIVE_S)
FLOW = Setting("flow", True, "The motors keep turning between steps: it chooses an action, then learns from the last.")
SETTINGS = (STEPS, POLICY, FROZEN, SENSOR, STEP_S, FLOW, *SCHEDULE, STRETCH_STEPS, *coach.SETTINGS)
DEFAULTS = {
    "success_reward_threshold_R": 25.0,
    "performance_window_N": 4,
    "max_human_interventions_per_run": 30,
    "alpha_sa_multiplier": 1.0,  # with frequent rewards, learning faster only adds noise
}


def engine_spec(
    make_task: Callable[[Settings, Programs], Task],
    settings: Sequence[Setting] = (),
    table_settings: Sequence[str] = (),
    robot: Mapping[str, Any] | None = None,
    **more: Any,
) -> TaskSpec:
    """`more` are further fields of the `TaskSpec`."""

    def open_trial(run_settings: Settings) -> Trial:
        from brain.engine.setup import Engine
        from brain.engine.trial import TaskTrial

        return TaskTrial(Engine(run_settings, make_task))

    def check(run_settings: Settings) -> None:
        make_task(run_settings, Programs(run_settings)).check(run_settings)

    def unused(run_settings: Settings) -> dict[str, str]:
        task = make_task(run_settings, Programs(run_settings))
        return task.body.unused(task.senses, run_settings)

    return TaskSpec(
        robot=robot or {"body": "rover"},
        settings=(*settings, *SETTINGS),
        defaults=DEFAULTS,
        open_trial=open_trial,
        check=check,
        make_task=make_task,
        unused=unused,
        table_settings=(SENSOR.name, STEP_S.name, *table_settings),
        **more,
    )
