"""Opens a robot, on this machine or across the network, always behind a guard."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from hw.senses import SENSES
from hw.support.cli import Parser
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import BY_FILE, BY_USER, SEED, Resolved, Settings, fold, resolve
from robot.backends import (
    BUILT_IN,
    BackendConfig,
    backend_and_body,
    is_backend_file,
    is_real,
    kind_module,
    known_settings,
)
from robot.client import Line, LocalLine, Robot
from robot.fitting import fitted, wishes_of

if TYPE_CHECKING:
    from robot.any_robot import AnyRobot

_DEPLOY_THE_TASK = "Serve or deploy it with this --task."
_SERVING_S = 0.025  # what a brick takes longer over a step than over a heartbeat
_MOST_BLIND_SHARE = 0.75  # of a step may pass between a reading and the next command


def add_host_options(parser: Parser) -> None:
    parser.add_argument(
        "--host", metavar="NAME|HOST[:PORT]", help="A deployed robot, or one that is served. Default: this machine."
    )
    parser.add_argument("--key", metavar="FILE", help="The robot's key. Default: found in your configuration folder.")


def robot_settings(given: Settings, default_backend: str = "sim") -> Resolved:
    """Checked settings for a robot alone, with no learner."""
    given = {fold(name): value for name, value in given.items()}
    if "task" in given:
        from brain.tasks import robot_for  # this import points up, since only a task knows what it needs

        given = {**robot_for(given.pop("task")), **given}
    if is_backend_file(given.get("backend")):
        from robot.backends.user import load_file

        given["backend"] = load_file(str(given["backend"]), {})
    implied = backend_and_body(given, default_backend)
    backend, _, kind = fill(BackendConfig, implied)
    settings = resolve([SEED, *known_settings(kind, backend)], {**given, **implied})
    return Resolved(settings, {name: BY_USER for name in settings if fold(name) in given})


def open_robot(
    settings: Settings, host: str | None = None, key: str | None = None, token: str | None = None, claim: bool = True
) -> AnyRobot:
    """A `Rover` or an `Arm` that is also a `robot.client.Robot`, already claimed. Use it in a `with` block.

    A served robot has its own settings, but for the few in `robot.fitting`. Its `settings` then has those in force.
    """
    kind = fill(BackendConfig, settings).body
    with contextlib.ExitStack() as on_failure:
        line = on_failure.enter_context(contextlib.closing(_open_line(settings, host, key)))
        if host:
            fit_line(line, settings, host)
        robot: Any = kind_module(kind).Client(line, token)
        if "step_s" in settings:
            _require_pace(settings["step_s"], robot, is_served=bool(host and settings.get("flow")))
        if claim:
            robot.claim()
        on_failure.pop_all()
    return robot


def settings_of_task(task: str, host: str) -> Settings:
    """Those that a run of `task` would bring to a served robot."""
    from brain.tasks import run_settings, with_deployed

    return run_settings(with_deployed({"task": task}, host), "ev3")


def fit_line(line: Line, settings: Settings, host: str) -> None:
    """Gives the line the wishes of a run with these settings. Raises `UserError` if its robot cannot do that run."""
    status = line.status(False)
    _require_same_kind(settings, status, host)
    served, kind = status["settings"], status["kind"]
    wishes = wishes_of(settings, getattr(settings, "set_by", ()), kind)
    _require_agreement(settings, {**served, **fitted(served, wishes, kind)}, host)
    line.wishes = wishes


def _open_line(settings: Settings, host: str | None, key: str | None) -> Line:
    if not host:
        from robot.guard import Guard

        return LocalLine(Guard(settings))
    from robot.remote import RemoteLine

    line = RemoteLine(host, key)
    line.wait_for_server()
    return line


def _require_pace(step_s: float, robot: Robot, is_served: bool) -> None:
    needed_s = 2 * robot.round_trip_s  # to LEGO's firmware: one for the command, and one for the reading
    if is_served and robot.real:  # a simulator's clock waits for the link
        needed_s += round((robot.line.round_trip_s() + _SERVING_S) / _MOST_BLIND_SHARE, 3)
    if step_s < needed_s:
        raise UserError(
            f"This task's steps of {step_s:g} s are too short for the link to the brick, which needs "
            f"{needed_s:g} s. Use a faster link, let the brick learn by itself on ev3dev, or raise step_s."
        )


def _require_same_kind(wanted: Settings, status: dict[str, Any], host: str) -> None:
    served, kind = status["settings"], fill(BackendConfig, wanted).body
    if status["kind"] != kind:
        raise UserError(f"{host} serves a robot of the kind {status['kind']}, not {kind}. {_DEPLOY_THE_TASK}")
    if is_real(served) and not is_real(wanted):
        theirs = fill(BackendConfig, served).backend
        remedy = f"give --backend {theirs}" if theirs in BUILT_IN else "leave out --backend"
        raise UserError(f"{host} is a real robot. To drive it, {remedy}.")


def _require_agreement(wanted: Settings, served: Settings, host: str) -> None:
    backend, _, kind = fill(BackendConfig, wanted)
    set_by = wanted.set_by if isinstance(wanted, Resolved) else {}
    defaults = {setting.name: setting.default for setting in known_settings(kind, backend)}
    for name in sorted(served):
        if name in ("backend", "emulate", SEED.name) or wanted.get(name, served[name]) == served[name]:
            continue
        source = set_by.get(name)
        if name == SENSES.name and (source != BY_USER or set(wanted[name]) == set(served[name])):
            continue  # a task does not mind further senses
        if source in (BY_USER, BY_FILE) or (source in (None, "config", "robot") and wanted[name] != defaults.get(name)):
            remedy = _DEPLOY_THE_TASK if source == BY_FILE else "Set it there instead."
            raise UserError(f"{name} belongs to the server on {host}, where it differs. {remedy}")
