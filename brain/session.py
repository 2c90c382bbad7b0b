"""A run from start to end: the robot, the trial and the run folder, put together."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from brain.core.settings import CODE_SETTINGS, RunSettings, UserFiles, is_file
from brain.core.trial import Rows, Trial
from brain.engine.trial import open_trial
from brain.runs.logbook import CHECKPOINT, Logbook
from brain.runs.loop import run_to_end
from brain.runs.operator import Operator
from brain.store import folder as folders
from brain.tasks import run_settings, spec_of
from brain.tasks.effects import name_those_without_effect, without_effect
from brain.tasks.request import Request, require_own_names
from brain.tasks.settings import settle
from brain.tasks.stepwise import require_no_person
from brain.teaching import LEARNER
from hw.support import VERSION
from hw.support.cli import say_once
from hw.support.config import fill
from hw.support.errors import Stopped, UserError
from hw.support.settings import BY_USER, SEED, Setting, Settings
from robot.backends import BUILT_IN, BackendConfig
from robot.client import Robot
from robot.open import open_robot


class Outcome(NamedTuple):
    folder: str
    trial: Trial
    summary: dict[str, Any]
    cut_short_by: BaseException | None  # a stop, Ctrl-C or a disk error; the run can then be resumed


def start_run(
    settings: RunSettings,
    out: str | None = None,
    host: str | None = None,
    key: str | None = None,
    operator: Operator | None = None,
    quiet: bool = False,
) -> Outcome:
    """`settings` come from `brain.tasks.run_settings`. Unless `quiet`, given ones without effect are named."""
    folders.require_unused(out)
    if not (operator and operator.teaches):
        require_no_person(settings)
    with open_robot(settings, host, key) as robot:
        settings = adopt_robot_settings(settings, robot)
        unused = without_effect(settings)
        trial = begin_trial(settings, robot)
        if not quiet:
            name_those_without_effect(settings, unused)
        origin = {"host": host, "key": key and os.path.abspath(key), "token": robot.token, "no_effect": sorted(unused)}
        folder = folders.create_folder(out, "run", settings, origin)
        with folders.sole_writer(folder):
            return _carry_on(Logbook(folder, trial, robot), robot, operator or Operator())


def resume_run(
    folder: str, longer: Settings, host: str | None = None, key: str | None = None, operator: Operator | None = None
) -> Outcome:
    """`longer` may raise the run's length. The host and the key are the run's own unless given."""
    record = folders.read_record(folder)
    if record["kind"] != "run":
        raise UserError(f"{folder} was not written by tandem run, so it cannot be resumed this way.")
    settings, origin = recorded_settings(folder, record, longer), record["origin"]
    host, key = host or origin.get("host"), key or origin.get("key")
    if is_file(record["backend"]) and not host:
        from robot.backends.user import load_file

        load_file(record["backend"], _code_to_run(folder, [record["backend"]]))
    with folders.sole_writer(folder), open_robot(settings, host, key, origin.get("token")) as robot:
        robot.require_same_as(settings)
        if os.path.exists(os.path.join(folder, CHECKPOINT)):
            logbook = Logbook(folder, open_trial(settings), robot)
            logbook.replay(with_world=True)
        elif os.path.exists(os.path.join(folder, "summary.json")):
            raise UserError(f"{folder} has lost its {CHECKPOINT}. Start a new run from its table with --policy.")
        else:
            logbook = Logbook(folder, begin_trial(settings, robot), robot)
        if logbook.trial.done > logbook.trial.total:
            raise UserError(f"This run has already done {logbook.trial.done} {logbook.trial.unit}s. Ask for more.")
        if longer:
            folders.write_record(folder, {**record, **settings, folders.SET_BY: settings.set_by})
        say_if_from_earlier_release(folder, record)
        return _carry_on(logbook, robot, operator or Operator())


def say_if_from_earlier_release(folder: str, record: dict[str, Any]) -> None:
    release = record["versions"].get("tandem")
    if release != VERSION:
        say_once(f"{folder} was begun by Tandem {release}. It goes on under the rules of {VERSION}.")


def recorded_settings(folder: str, record: dict[str, Any], changes: Settings) -> RunSettings:
    """A folder's settings, with its copies of the task and learner files, which this runs. It runs no backend file."""
    files = UserFiles(_code_to_run(folder, list(map(record.get, CODE_SETTINGS))))
    recorded = folders.settings_of(record)
    if recorded["backend"] in BUILT_IN:
        settings = run_settings({**recorded, **changes}, files=files)
    else:  # a user's backend, which may be on a server only, so its own settings are taken as they were recorded
        unchecked = [Setting(name, value, "", parse=lambda value: value) for name, value in recorded.items()]
        request = Request({**recorded, **changes, "backend": "sim"}, files=files, more=unchecked)
        settings = settle(request) | {"backend": recorded["backend"]}
    settings.set_by = {**recorded.set_by, **dict.fromkeys(changes, BY_USER)}
    description = folders.stored_description(folder)
    if description and settings.description:
        if any(sorted(description[names]) != sorted(settings.description[names]) for names in ("states", "actions")):
            raise UserError(f"The task no longer has the states and actions that {folder} began with. Start a new run.")
        settings.description = description  # which puts them in the order of the checkpoint
    return settings


def _code_to_run(folder: str, names: list[Any]) -> dict[str, str]:
    sources = folders.stored_sources(folder, names)
    for name in sources:
        say_once(f"Running the code in {os.path.join(folder, folders.CODE, name)}.")
    return sources


def dry_run(settings: RunSettings, host: str | None = None, key: str | None = None) -> str:
    """What the run would send first. The robot is neither claimed nor moved."""
    with open_robot(settings, host, key, claim=False) as robot:
        trial = open_trial(adopt_robot_settings(settings, robot))
        trial.begin()
        return trial.preview(robot)


def adopt_robot_settings(settings: RunSettings, robot: Robot) -> RunSettings:
    """A run records how the robot was really set up, and takes a server's seed unless it has its own."""
    if fill(BackendConfig, robot.settings).backend != settings.run.backend:
        require_own_names({**settings, **robot.settings}, robot.settings, settings)
    differing = {name: value for name, value in robot.settings.items() if value != settings.get(name)}
    seed = differing.pop(SEED.name, None) if settings[SEED.name] is None else settings[SEED.name]
    settings = folders.with_seed(settings.with_values(differing, "robot") | {SEED.name: seed})
    spec_of(settings).check(settings)
    return settings


def begin_trial(settings: RunSettings, robot: Robot) -> Trial:
    trial = open_trial(settings)
    trial.begin()
    robot.reset(settings[SEED.name])
    trial.observe(robot.read())
    return trial


def unattended(trial: Trial, robot: Robot) -> Iterator[Rows]:
    """A whole simulated run with no folder and nobody beside it. Gives what each command would have logged."""
    while trial.done < trial.total:
        yield trial.learn(robot.execute(trial.plan()), LEARNER)


def _carry_on(logbook: Logbook, robot: Robot, operator: Operator) -> Outcome:
    cut_short_by: BaseException | None = None
    with contextlib.closing(logbook):
        logbook.open_logs()
        logbook.checkpoint()
        operator.tell = logbook.teach
        operator.begin(logbook.trial, robot)
        try:
            operator.attend(lambda: run_to_end(logbook, robot, operator))
            logbook.checkpoint()
        except (Stopped, KeyboardInterrupt, OSError, UserError) as error:
            cut_short_by = error
        finally:
            robot.release()
            operator.end()
    if isinstance(cut_short_by, Stopped):  # which comes between two events
        with contextlib.suppress(OSError):
            logbook.save_results()
    elif cut_short_by:
        # The trial may have been cut off in the middle of an update, so the results come from the checkpoint.
        settings = logbook.trial.settings
        logbook = Logbook(logbook.folder, open_trial(settings), robot)
        with contextlib.closing(logbook), contextlib.suppress(OSError, UserError):
            logbook.replay(with_world=False)
            logbook.save_results()
    if isinstance(cut_short_by, UserError):  # such as a mistake that a task makes late
        raise cut_short_by
    return Outcome(logbook.folder, logbook.trial, logbook.summary(), cut_short_by)
