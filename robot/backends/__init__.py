"""Backends by name.

A backend is a module with `SETTINGS`, `EMULATOR_SETTINGS` (which apply with `--emulate`) and `open_device(settings)`.
A kind of robot is a module with its `SETTINGS`, its `Limits` and its `Client`.
"""

from __future__ import annotations

import importlib
from types import ModuleType

from hw.support.errors import UserError
from hw.support.settings import Setting, Settings, match

KINDS = {"rover": "robot.rover", "motors": "robot.motors", "arm": "robot.arm"}
BACKENDS = {
    "ev3": {"rover": "robot.backends.ev3", "motors": "robot.backends.ev3_motors"},
    "motoman": {"arm": "robot.backends.motoman"},
    "sim": {
        "rover": "robot.backends.sim_rover",
        "motors": "robot.backends.sim_motors",
        "arm": "robot.backends.sim_arm",
    },
}

BACKEND = Setting("backend", "sim", "The robot: ev3, motoman, or sim for the simulator.", choices=BACKENDS)
EMULATE = Setting("emulate", False, "Run the real driver on emulated devices.")
BODY = Setting("body", "rover", "The kind of robot. A task names the one that it needs.", choices=KINDS)
TASK = Setting("task", "", "Set the robot up as this task, or task file, needs it.")


def register_backend(name: str, kind: str, module: str) -> None:
    """Makes `backend=name` open the robot that `module` describes."""
    BACKENDS.setdefault(name, {})[kind] = module


def backend_and_body(given: Settings, default_backend: str) -> Settings:
    """The backend and the kind of robot that `given` names or implies."""
    body = match(given["body"], KINDS, "body") if "body" in given else None
    body = body or ("motors" if "motors" in given else None)
    if body and body not in BACKENDS[default_backend]:
        default_backend = min(name for name in BACKENDS if body in BACKENDS[name])
    backend = match(given.get("backend", default_backend), BACKENDS, "backend")
    if body and body not in BACKENDS[backend]:
        raise UserError(
            f"The backend {backend} cannot do the tasks of the body {body}. Choose another task, or use --backend sim."
        )
    return {"backend": backend, "body": body or (BODY.default if BODY.default in BACKENDS[backend] else "arm")}


def kind_of(settings: Settings) -> str:
    return settings["body"]


def is_real(settings: Settings) -> bool:
    """Whether a command to this robot moves anything in the room."""
    return settings["backend"] != "sim" and not settings["emulate"]


def kind_module(kind: str) -> ModuleType:
    return importlib.import_module(KINDS[kind])


def backend_module(backend: str, kind: str) -> ModuleType:
    return importlib.import_module(BACKENDS[backend][kind])


def known_settings(kind: str) -> list[Setting]:
    """The settings of every backend of this kind, so that one settings file serves them all."""
    known = [BACKEND, EMULATE, BODY, *kind_module(kind).SETTINGS]
    for backend in sorted(BACKENDS):
        if kind in BACKENDS[backend]:
            module = backend_module(backend, kind)
            known += [*module.SETTINGS, *module.EMULATOR_SETTINGS]
    return known


def settings_in_use(settings: Settings) -> list[Setting]:
    """The settings that bear on the robot that `settings` opens."""
    kind = kind_of(settings)
    module = backend_module(settings["backend"], kind)
    emulated = module.EMULATOR_SETTINGS if settings["emulate"] else ()
    return [BACKEND, EMULATE, *kind_module(kind).SETTINGS, *module.SETTINGS, *emulated]
