"""Backends and kinds of robot, by name. Each is imported when it is first needed, since a brick imports slowly."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from hw.support.cli import quoted
from hw.support.config import config, fill, shared
from hw.support.errors import UserError
from hw.support.settings import Setting, Settings, match

if TYPE_CHECKING:
    from robot.backends.interfaces import Backend, Kind
    from robot.backends.user import UserBackend

ROBOT_KINDS = ("rover", "motors", "arm")
KINDS = (*ROBOT_KINDS, "none")  # the last for a Gymnasium environment
BUILT_IN = {"ev3": ("rover", "motors"), "motoman": ("arm",), "sim": KINDS}  # with the kinds that each can be
USER_BACKENDS: dict[str, dict[str, UserBackend]] = {}  # those loaded in this process, by name and kind

BACKEND = Setting("backend", "sim", "The robot: ev3, motoman, sim for the simulator, or a Python file of your own.")
EMULATE = Setting("emulate", False, "Run the real driver on emulated devices.")
BODY = Setting("body", "rover", "The kind of robot. A task names the one that it needs.", choices=KINDS)
TASK = Setting("task", "", "Set the robot up as this task, or task file, needs it.")


@config
class BackendConfig(NamedTuple):
    backend: str = shared(BACKEND)
    emulate: bool = shared(EMULATE)
    body: str = shared(BODY)


def kind_module(kind: str) -> Kind:
    if kind == "arm":
        from robot import arm

        return arm
    if kind == "motors":
        from robot import motors

        return motors
    if kind == "none":
        from robot import environment

        return environment
    from robot import rover

    return rover


def backend_module(backend: str, kind: str) -> Backend:
    if backend in USER_BACKENDS:
        return USER_BACKENDS[backend][kind]
    if (backend, kind) == ("ev3", "rover"):
        from robot.backends import ev3

        return ev3
    if (backend, kind) == ("ev3", "motors"):
        from robot.backends import ev3_motors

        return ev3_motors
    if (backend, kind) == ("motoman", "arm"):
        from robot.backends import motoman

        return motoman
    if (backend, kind) == ("sim", "rover"):
        from robot.backends import sim_rover

        return sim_rover
    if (backend, kind) == ("sim", "motors"):
        from robot.backends import sim_motors

        return sim_motors
    if (backend, kind) == ("sim", "arm"):
        from robot.backends import sim_arm

        return sim_arm
    if (backend, kind) == ("sim", "none"):
        from robot.backends import sim_environment

        return sim_environment
    raise UserError(f"The backend {backend} is not on this computer. Reach its server with --host.")


def register_backend(name: str, kind: str, module: str) -> None:
    """Makes `backend=name` open the robot that `module` describes, as a backend file would."""
    from robot.backends.user import register_module

    register_module(name, kind, module)


def is_backend_file(backend: object) -> bool:
    return str(backend).lower().endswith(".py")


def match_unless_file(word: object, known: Iterable[str], what: str) -> str:
    """Like `match`, for a setting that may name a Python file instead. It notices a file's name without its ending."""
    try:
        return match(word, known, what)
    except UserError:
        if os.path.isfile(f"{word}.py"):
            raise UserError(f"A file's name needs its ending. Give --{what} {quoted(f'{word}.py')}") from None
        raise


def kinds_of(backend: str) -> list[str]:
    """Empty for a backend that only a server or a run's record knows."""
    return list(USER_BACKENDS.get(backend) or BUILT_IN.get(backend, ()))


def backend_and_body(given: Settings, default_backend: str) -> Settings:
    """The backend and the kind of robot that `given` names or implies. A backend file must have been loaded."""
    body = match(given["body"], KINDS, "body") if "body" in given else None
    body = body or ("motors" if "motors" in given else None)
    if body and body not in kinds_of(default_backend):
        default_backend = min(name for name in BUILT_IN if body in BUILT_IN[name])
    backend = given.get("backend", default_backend)
    if not is_backend_file(backend):
        registered = [name for name in USER_BACKENDS if not is_backend_file(name)]
        backend = match_unless_file(backend, [*BUILT_IN, *registered], "backend")
    if body and body not in kinds_of(backend):
        raise UserError(
            f"The backend {backend} cannot do the tasks of the body {body}. Choose another task, or use --backend sim."
        )
    return {"backend": backend, "body": body or min(kinds_of(backend), key=KINDS.index)}


def kind_of(settings: Settings) -> str:
    return fill(BackendConfig, settings).body


def is_real(settings: Settings) -> bool:
    """Whether a command to this robot moves anything in the room. A user's simulator counts as emulated."""
    backend, emulate, _ = fill(BackendConfig, settings)
    return backend != "sim" and not emulate


def known_settings(kind: str, backend: str = BACKEND.default) -> list[Setting]:
    """Those of every built-in backend of this kind, so that one settings file serves them all, and of `backend`.

    Of two with one name, the later counts.
    """
    known = [BACKEND, EMULATE, BODY, *kind_module(kind).SETTINGS]
    for name in [*sorted(BUILT_IN), *([] if backend in BUILT_IN else [backend])]:
        if kind in kinds_of(name):
            module = backend_module(name, kind)
            known += [*module.SETTINGS, *module.EMULATOR_SETTINGS]
    return known


def settings_in_use(settings: Settings) -> list[Setting]:
    """The settings that bear on the robot that `settings` opens, as far as this process knows its backend."""
    backend, emulate, kind = fill(BackendConfig, settings)
    in_use = [BACKEND, EMULATE, *kind_module(kind).SETTINGS]
    if kind in kinds_of(backend):
        module = backend_module(backend, kind)
        in_use += [*module.SETTINGS, *(module.EMULATOR_SETTINGS if emulate else ())]
    return in_use
