"""Importing this registers Tandem's worlds as Gymnasium environments, so that other libraries' agents can use them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.vector import SyncVectorEnv, VectorEnv
from gymnasium.wrappers import TimeLimit

from brain.core.settings import STEPS, is_file
from brain.gym.base import AGENT_LEARNS, RobotEnv
from brain.gym.dock import DockEnv
from brain.gym.shake import ShakeEnv
from brain.gym.tables import save_table
from brain.gym.task import open_task_env
from brain.tasks import TASKS, run_settings, spec_of
from brain.tasks.catalogue import ENVIRONMENT, kind_of_task
from brain.tasks.effects import name_those_without_effect, without_effect
from hw.support.config import fill
from hw.support.settings import Setting, check, match
from sim.simulated import SimulatedConfig

__all__ = ["RobotEnv", "save_table"]
_OPENERS: dict[str, Callable[..., RobotEnv]] = {"task": open_task_env, "shake": ShakeEnv, "dock": DockEnv}
_NUM_ENVS = Setting("num_envs", 1, "", 1, 100_000)
_ONE_BY_ONE = ("host", "key", "out", "continuous", "render_mode")


def open_env(task: str, **given: Any) -> RobotEnv:
    task = str(task) if is_file(task) or str(task).startswith(ENVIRONMENT) else match(task, TASKS, "task")
    return _OPENERS[kind_of_task(task)](task=task, **given)


def open_vector_env(
    num_envs: int, task: str, max_episode_steps: int | None = None, **given: Any
) -> VectorEnv[Any, Any, Any]:
    """Compiled if the task can be, on the simulator. Otherwise Gymnasium's own, over single environments."""
    num_envs, most_steps = check(_NUM_ENVS, operator.index(num_envs)), max_episode_steps
    if most_steps is not None:
        most_steps = check(STEPS._replace(name="max_episode_steps"), operator.index(most_steps))
    if not any(given.get(name) for name in _ONE_BY_ONE):
        from brain.engine.simulator import simulator_for
        from brain.gym.vector import TaskVectorEnv

        plain = {name: value for name, value in given.items() if name not in _ONE_BY_ONE}
        settings = run_settings({**plain, "task": str(task), "learner": "random"})
        if (
            settings.run.backend == "sim"
            and spec_of(settings).make_task
            and not fill(SimulatedConfig, settings).real_time
        ):
            simulator = simulator_for(settings | {"teacher": ""})
            if not simulator.slow_because:
                name_those_without_effect(settings, without_effect(settings, AGENT_LEARNS))
                return TaskVectorEnv(simulator, num_envs, most_steps)

    def open_one() -> gymnasium.Env[Any, Any]:
        env = open_env(task, **given)
        return TimeLimit(env, most_steps) if most_steps else env

    return SyncVectorEnv([open_one] * num_envs)


def _register(name: str, task: str) -> None:
    vector_entry_point = f"{__name__}:open_vector_env"
    gymnasium.register(
        f"Tandem/{name}-v0", f"{__name__}:open_env", vector_entry_point=vector_entry_point, kwargs={"task": task}
    )


open_env.metadata = RobotEnv.metadata  # type: ignore[attr-defined]  # where Gymnasium looks for the render modes
_register("Task", "avoid")
for _task in TASKS:
    _register(_task.capitalize(), _task)
gymnasium.register("Tandem/Cutting-v0", "brain.gym.cutting:CuttingEnv")
for _world in ("Lander", "Reach", "Reach2", "Rover"):
    gymnasium.register(f"Tandem/{_world}-v0", f"brain.gym.assisted:{_world}Env")
