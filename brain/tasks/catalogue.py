"""Tasks by name. Nothing here runs a user's file."""

from __future__ import annotations

import importlib
import os
from typing import TYPE_CHECKING

from brain.core.spec import TaskSpec
from brain.core.task import Task
from brain.core.trial import Trial
from brain.engine import engine_spec
from brain.files import SOURCES, is_file
from brain.files.programs import Programs
from hw.senses import senses_giving
from hw.support.errors import UserError
from hw.support.files import read_text
from hw.support.settings import Settings

if TYPE_CHECKING:
    from brain.files.script import Script

# Each is a module with a `SPEC`, or a task file in this package's folder.
TASKS = {
    "avoid": "brain.tasks.avoid",
    "line": "line.py",
    "crawl": "crawl.py",
    "shake": "brain.shake",
    "dock": "brain.plan.dock",
}


def spec_of(settings: Settings) -> TaskSpec:
    script = task_script(settings)
    if script:
        return _file_spec(script)
    module = TASKS[settings["task"]]
    try:
        return importlib.import_module(module).SPEC
    except ImportError as error:
        if not module.startswith(str(error.name)):
            raise
        raise UserError(f"A brick cannot do {settings['task']} by itself. Run it from a laptop, with --host.") from None


def open_trial(settings: Settings) -> Trial:
    return spec_of(settings).open_trial(settings)


def kind_of_task(task: str) -> str:
    """ "shake" and "dock" have trials of their own. Any other is a "task", which the engine runs."""
    if not (is_file(task) or task in TASKS):
        raise UserError(f"This Tandem has no task {task!r:.60}. Upgrade it if the folder is from a newer one.")
    return task if task in ("shake", "dock") else "task"


def task_script(settings: Settings) -> Script | None:
    """The task's file, if it has one."""
    task: str = settings["task"]
    name = TASKS.get(task, task)
    if not is_file(name):
        return None
    from brain.files.script import script_of

    if task in TASKS:
        return script_of(name, read_text(os.path.join(os.path.dirname(__file__), name)))
    return script_of(name, settings[SOURCES][name])


def _file_spec(script: Script) -> TaskSpec:
    def make_task(settings: Settings, programs: Programs) -> Task:
        from brain.files.task import task_in

        return task_in(programs.of(script.name, script.text))

    def implied(settings: Settings) -> Settings:
        return {} if "EXPERT" in script.lines or "ADVISOR" in script.lines else {"advisor": "terminal"}

    robot = {"body": "motors" if "MOTORS" in script.lines else "rover", "senses": senses_giving(script.names_used())}
    return engine_spec(
        make_task, table_settings=[name.lower() for name in script.literals], robot=robot, implied=implied
    )
