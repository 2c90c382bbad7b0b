"""Every setting of a run, from those that the user gave.

A value comes from the last of these that has one: its own default, the task, the learner, a task or learner file, what
was deployed to the robot, the run that made the policy, and the user. The result's `set_by` says which.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from brain import learners
from brain.core.settings import RunSettings, UserFiles
from brain.core.task import describe
from brain.files.programs import OWN_RULE, Programs
from brain.learners.agent import AgentConfig
from brain.store.folder import folders_within, read_record, settings_of
from brain.store.q_table import FILE
from brain.tasks.catalogue import TASK_FILES, rule_of, script_named, teacher_of
from brain.tasks.request import DEPLOYED, Request
from brain.teaching import WORDS, TeachingConfig
from brain.teaching.scripted import implied_by_teacher
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import BY_FILE, BY_USER, Settings, check, pick
from robot.backends import known_settings

_OPTIMISTIC_SHARE = 0.8  # of the best reward in every step for ever
_EXPLORING_FROM_A_POLICY = 0.1  # a robot that already knows something need not start by acting at random


def run_settings(given: Mapping[str, Any], default_backend: str = "sim", files: UserFiles | None = None) -> RunSettings:
    return settle(Request(given, default_backend, files))


def robot_for(task: str) -> Settings:
    """What a task needs of a robot."""
    settings = run_settings({"task": task})
    needs = pick(settings, known_settings(settings.run.body))
    return {name: value for name, value in needs.items() if name == "body" or name in settings.set_by}


def with_deployed(given: Settings, host: str | None) -> Settings:
    """`given`, over the settings that were deployed with a named robot, such as its sensor."""
    if not host:
        return given
    from robot.roster import saved_settings

    return {DEPLOYED: saved_settings(host), **given}


def settle(request: Request) -> RunSettings:
    settings = _with_defaults(request)
    table = settings.table
    if table.frozen and not table.policy:
        raise UserError("--frozen needs a table to drive by. Add --policy with an earlier run's folder.")
    request.spec.check(settings)
    programs, learner = Programs(settings), request.names["learner"]
    is_rule = learner == OWN_RULE or programs.is_rule(learner)
    if is_rule and (table.policy or not request.spec.make_task):
        raise UserError("A hand-written rule needs a task of states and actions, and takes no --policy.")
    if request.spec.make_task:
        task = request.spec.make_task(settings, programs)
        rule_of(settings, programs, task)  # which finds its mistakes
        if teacher_of(settings, programs, task) and is_rule:
            raise UserError("A hand-written rule learns nothing, so it takes no --teacher.")
        settings.description = describe(task)
        if settings["teaching"] == WORDS and not (request.learner.takes_advice or table.frozen):
            raise UserError(f"The learner {learner} takes no advice in words. Leave it out, to get cq-lambda.")
    if request.paths:
        from brain.files.settings import check_files

        check_files(settings, script_named(settings.run.task, settings.files), request.constants)
    return settings


def _with_defaults(request: Request) -> RunSettings:
    defaults = {name: setting.default for name, setting in request.known.items()}
    settings = RunSettings({**defaults, **request.given, **request.names}, request.set_by, request.files)
    spec, set_by = request.spec, settings.set_by

    def take(values: Mapping[str, Any], source: str) -> None:
        for name, value in values.items():
            if name in request.known and name not in request.given and name not in request.names:
                settings[name], set_by[name] = value, source

    take({**spec.defaults, **spec.robot}, "task")
    take(request.learner.defaults, "learner")
    take(request.file_defaults, BY_FILE)
    take(_deployed(request), DEPLOYED)
    policy = settings.table.policy
    if policy:
        take(_inherited(request, _first_of(request.files.policy_paths(policy))), "policy")
        take({"epsilon_start": min(_EXPLORING_FROM_A_POLICY, fill(AgentConfig, settings).epsilon_start)}, "policy")
    if request.scripts:
        from brain.files.settings import implied_by_files

        take(implied_by_files(request.scripts, settings, request.known), BY_FILE)
    take(spec.implied(settings), "task")
    if spec.make_task:
        take(implied_by_teacher(fill(TeachingConfig, settings)), "teacher")
    if request.learner.optimistic and "initial_q" not in set_by:
        optimistic = _OPTIMISTIC_SHARE * spec.best_reward(settings) / (1 - fill(AgentConfig, settings).gamma)
        take({"initial_q": round(optimistic, 6)}, "learner")
    return settings


def _deployed(request: Request) -> Settings:
    """Those of the task and the learner. The robot's own come from its server."""
    own = [*request.spec.settings, *learners.SETTINGS, *request.learner.settings, *request.constants]
    return {each.name: check(each, request.deployed[each.name]) for each in own if each.name in request.deployed}


def _first_of(paths: list[str]) -> str:
    return paths[0] if os.path.isfile(os.path.join(paths[0], FILE)) else folders_within(paths)[0]


def _inherited(request: Request, policy: str) -> Settings:
    """A table only makes sense with the states and the motions that it was learned with."""
    folder = policy if os.path.isdir(policy) else os.path.dirname(policy) or "."
    if not (os.path.exists(policy) and os.path.isfile(os.path.join(folder, "settings.json"))):
        return {}
    earlier, task, inherited = settings_of(read_record(folder)), request.names["task"], {}
    another_file = request.scripts and earlier.get("task") != task
    for name in filter(earlier.__contains__, request.spec.table_settings):
        source = earlier.set_by.get(name)
        # A user may have edited a file since, and means that. A new release's edit is not to spoil an older table.
        edited = source == BY_FILE and (task not in TASK_FILES or earlier[name] == request.file_defaults.get(name))
        if name in request.known and not edited and not (another_file and source != BY_USER):
            inherited[name] = check(request.known[name], earlier[name])
    return inherited
