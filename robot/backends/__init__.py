"""Backends by name.

A backend is a module with `SETTINGS`, `EMULATOR_SETTINGS` (which apply with `--emulate`) and `open_device(settings)`.
A kind of robot is a module with its `SETTINGS`, its `Limits` and its `Client`.
"""

from __future__ import annotations

import importlib
from typing import Any

from hw.support.errors import UserError
from hw.support.settings import Setting, Settings, fold, match

KINDS = {"rover": "robot.rover", "arm": "robot.arm"}
BACKENDS = {
    "ev3": {"rover": "robot.backends.ev3"},
    "motoman": {"arm": "robot.backends.motoman"},
    "sim": {"rover": "robot.backends.sim_rover", "arm": "robot.backends.sim_arm"},
}
KIND_OF_TASK = {"avoid": "rover", "dock": "rover", "shake": "arm"}
# Docking needs an arena that looks different when turned half round.
TASK_DEFAULTS = {"dock": {"arena": "pen"}}

BACKEND = Setting("backend", "sim", "The robot: ev3, motoman, or sim for the simulator.", choices=BACKENDS)
EMULATE = Setting("emulate", False, "Run the real driver on emulated devices.")
TASK = Setting("task", "avoid", "What to learn; by default shake on the arm, else avoid.", choices=KIND_OF_TASK)


def register_backend(name: str, kind: str, module: str) -> None:
    """Makes `backend=name` open the robot that `module` describes."""
    BACKENDS.setdefault(name, {})[kind] = module


def backend_and_task(given: Settings, default_backend: str) -> Settings:
    """The backend and the task that `given` names or implies, with that task's defaults for the robot."""
    given = {fold(name): value for name, value in given.items()}
    if default_backend == "ev3" and fold(given.get("task")) == "shake":
        default_backend = "motoman"
    backend = match(given.get("backend", default_backend), BACKENDS, "backend")
    task = match(given.get("task", "avoid" if "rover" in BACKENDS[backend] else "shake"), KIND_OF_TASK, "task")
    if KIND_OF_TASK[task] not in BACKENDS[backend]:
        raise UserError(f"The backend {backend} cannot do the task {task}. Leave out --task, or use --backend sim.")
    return {"backend": backend, "task": task, **TASK_DEFAULTS.get(task, {})}


def is_real(settings: Settings) -> bool:
    """Whether a command to this robot moves anything in the room."""
    return settings["backend"] != "sim" and not settings["emulate"]


def kind_module(kind: str) -> Any:
    return importlib.import_module(KINDS[kind])


def backend_module(backend: str, kind: str) -> Any:
    return importlib.import_module(BACKENDS[backend][kind])


def known_settings(kind: str) -> list[Setting]:
    """The settings of every backend of this kind, so that one settings file serves them all."""
    known = [BACKEND, EMULATE, TASK, *kind_module(kind).SETTINGS]
    for backend in sorted(BACKENDS):
        if kind in BACKENDS[backend]:
            module = backend_module(backend, kind)
            known += [*module.SETTINGS, *module.EMULATOR_SETTINGS]
    return known


def settings_in_use(settings: Settings) -> list[Setting]:
    """The settings that bear on the robot that `settings` opens."""
    kind = KIND_OF_TASK[settings["task"]]
    module = backend_module(settings["backend"], kind)
    emulated = module.EMULATOR_SETTINGS if settings["emulate"] else ()
    return [BACKEND, EMULATE, *kind_module(kind).SETTINGS, *module.SETTINGS, *emulated]
