"""Every setting of a run, from those that the user gave.

A value comes from the last of these that has one: its own default, the task, the learner, a task or learner file, what
was deployed to the robot, the run that made the policy, and the user. The result says which, under `set_by`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from brain import learners
from brain.files import SOURCES
from brain.store.folder import read_record
from brain.tasks.request import DEPLOYED, Request
from hw.support.errors import UserError
from hw.support.settings import BY_FILE, BY_USER, SET_BY, Settings, check, pick
from robot.backends import known_settings

_HOPED_SHARE = 0.8  # of the best reward in every step for ever
_EXPLORING_FROM_A_POLICY = 0.1  # a robot that already knows something need not start by acting at random


def run_settings(given: Mapping[str, Any], default_backend: str = "sim") -> Settings:
    return settle(Request(given, default_backend))


def robot_for(task: str) -> Settings:
    """What a task needs of a robot."""
    settings = run_settings({"task": task})
    needs = pick(settings, known_settings(settings["body"]))
    return {name: value for name, value in needs.items() if name == "body" or name in settings[SET_BY]}


def with_deployed(given: Settings, host: str | None) -> Settings:
    """`given`, over the settings that were deployed with a named robot, such as its sensor."""
    if not host:
        return given
    from robot.roster import saved_settings

    return {DEPLOYED: saved_settings(host), **given}


def settle(request: Request) -> Settings:
    settings = _with_defaults(request)
    if settings.get("frozen") and not settings["policy"]:
        raise UserError("--frozen needs a table to drive by. Add --policy with an earlier run's folder.")
    request.spec.check(settings)
    if request.paths:
        from brain.files.settings import check_files

        check_files(settings, request.constants)
    return settings


def _with_defaults(request: Request) -> Settings:
    spec, set_by = request.spec, dict(request.set_by)
    settings = {name: setting.default for name, setting in request.known.items()}
    settings.update({**request.given, **request.names, SET_BY: set_by})
    if request.sources:
        settings[SOURCES] = {name: request.sources[name] for name in request.names.values() if name in request.sources}

    def take(values: Mapping[str, Any], source: str) -> None:
        for name, value in values.items():
            if name in request.known and name not in request.given and name not in request.names:
                settings[name], set_by[name] = value, source

    take({**spec.defaults, **spec.robot}, "task")
    take(request.learner.defaults, "learner")
    take(request.file_defaults, BY_FILE)
    take(_deployed(request), DEPLOYED)
    if settings.get("policy"):
        take(_inherited(request, settings["policy"]), "policy")
        take({"epsilon_start": min(_EXPLORING_FROM_A_POLICY, settings["epsilon_start"])}, "policy")
    if request.scripts:
        from brain.files.settings import implied_by_files

        take(implied_by_files(request.scripts, settings, request.known), BY_FILE)
    take(spec.implied(settings), "task")
    if request.learner.optimistic and "initial_q" not in set_by:
        hoped = _HOPED_SHARE * spec.best_reward(settings) / (1 - settings["gamma"])
        take({"initial_q": round(hoped, 6)}, "learner")
    return settings


def _deployed(request: Request) -> Settings:
    """Those of the task and the learner. The robot's own come from its server."""
    own = [*request.spec.settings, *learners.SETTINGS, *request.learner.settings, *request.constants]
    return {each.name: check(each, request.deployed[each.name]) for each in own if each.name in request.deployed}


def _inherited(request: Request, policy: str) -> Settings:
    """A table only makes sense with the states and the motions that it was learned with."""
    folder = policy if os.path.isdir(policy) else os.path.dirname(policy) or "."
    if not (os.path.exists(policy) and os.path.isfile(os.path.join(folder, "settings.json"))):
        return {}
    earlier, inherited = read_record(folder), {}
    another_file = request.scripts and earlier.get("task") != request.names["task"]
    for name in request.spec.table_settings:
        source = earlier.get(SET_BY, {}).get(name)
        # What a file said then, it may say otherwise now.
        outdated = source == BY_FILE or (another_file and source != BY_USER)
        if name in earlier and name in request.known and not outdated:
            inherited[name] = check(request.known[name], earlier[name])
    return inherited
