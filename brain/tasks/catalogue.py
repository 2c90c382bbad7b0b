"""Tasks by name. Only `task_of`, `rule_of` and `teacher_of` run a user's file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from brain.core.policy import Rule
from brain.core.settings import RunSettings, UserFiles, is_file
from brain.core.spec import TaskSpec
from brain.core.task import Task
from brain.files.programs import OWN_RULE, Programs
from brain.tasks.stepwise import stepwise_spec
from brain.teaching import NO_WAY, WORDS, TeachingConfig
from hw.senses import senses_giving
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import read_text
from hw.support.settings import Settings

if TYPE_CHECKING:
    from brain.files.script import Script

TASK_FILES = ("line", "racer", "crawl")  # in this package's folder
ENVIRONMENT = "gymnasium:"  # before an ID
TASKS = ("avoid", *TASK_FILES, "shake", "dock")


def spec_of(settings: RunSettings) -> TaskSpec:
    return spec_named(settings.run.task, settings.files)


def spec_named(task: str, files: UserFiles | None = None) -> TaskSpec:
    """Each built-in task is imported only when it is needed."""
    script = script_named(task, files)
    if script:
        return _file_spec(script)
    try:
        if task.startswith(ENVIRONMENT):
            from brain.tasks.environment import spec_of_environment

            return spec_of_environment(task[len(ENVIRONMENT) :])
        if task == "shake":
            from brain.shake import SPEC
        elif task == "dock":
            from brain.plan.dock import SPEC
        else:
            from brain.tasks.avoid import SPEC
    except ImportError as error:
        if not str(error.name).startswith("brain."):
            raise
        raise UserError(f"A brick cannot do {task} by itself. Run it from a laptop, with --host.") from None
    return SPEC


def task_of(settings: RunSettings, programs: Programs | None = None) -> Task:
    make_task = spec_of(settings).make_task
    if make_task is None:
        task = settings.run.task
        raise UserError(f"The task {task} is not one of states, actions and a reward for each step.")
    return make_task(settings, programs or Programs(settings))


def rule_of(settings: RunSettings, programs: Programs, task: Task) -> Rule | None:
    """The hand-written rule that the settings name as the learner, if they do."""
    run = settings.run
    if settings.table.frozen or not (run.learner == OWN_RULE or programs.is_rule(run.learner)):
        return None
    return _rule_named(run.learner, settings, programs, task)


def teacher_of(settings: RunSettings, programs: Programs, task: Task) -> Rule | None:
    """The rule of the scripted teacher, if the run has one who does more than give words."""
    teaching = fill(TeachingConfig, settings)
    if settings.table.frozen or not teaching.is_scripted or teaching.teaching in (WORDS, NO_WAY):
        return None
    return _rule_named(teaching.teacher, settings, programs, task)


def _rule_named(name: str, settings: RunSettings, programs: Programs, task: Task) -> Rule:
    from brain.files.task import rule_in

    if name != OWN_RULE:
        return rule_in(programs.of(name), task)
    own = settings.run.task
    script = _shipped("avoid_rule.py") if own == "avoid" else script_named(own, settings.files)
    if not (script and script.holds_rule):
        raise UserError(f"The task {own} has no rule of its own. Write def policy(step): in a file, and name that.")
    return rule_in(programs.of(script.name, script.text), task)


def kind_of_task(task: str) -> str:
    """The tasks "shake" and "dock" have trials of their own. Any other is a "task", which the engine runs."""
    if not (is_file(task) or task in TASKS or task.startswith(ENVIRONMENT)):
        raise UserError(f"This Tandem has no task {task!r:.60}. Upgrade it if the folder is from a newer one.")
    return task if task in ("shake", "dock") else "task"


def script_named(task: str, files: UserFiles | None = None) -> Script | None:
    """The task's file, if it has one and that is at hand."""
    if task in TASK_FILES:
        return _shipped(task + ".py")
    return _script(task, files.sources[task]) if files and task in files.sources else None


def _shipped(name: str) -> Script:
    return _script(name, read_text(os.path.join(os.path.dirname(__file__), name)))


def _script(name: str, text: str) -> Script:
    from brain.files.script import script_of

    return script_of(name, text)


def _file_spec(script: Script) -> TaskSpec:
    def make_task(settings: RunSettings, programs: Programs) -> Task:
        from brain.files.task import task_in

        return task_in(programs.of(script.name, script.text), settings.description, settings)

    def implied(settings: Settings) -> Settings:
        return {} if "EXPERT" in script.lines or "ADVISOR" in script.lines else {"advisor": "terminal"}

    robot = {"body": script.body, "senses": senses_giving(script.names_used())}
    if script.body == "arm":
        from brain.files.arm import senses_for

        robot["senses"] = senses_for(script.names_used())
    return stepwise_spec(
        make_task, table_settings=[name.lower() for name in script.literals], robot=robot, implied=implied
    )
