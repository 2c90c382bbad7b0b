"""What the user asked for: the task, the learner, their files, the settings that those have, and the given ones."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from brain import learners
from brain.advice.coach import ADVISOR
from brain.core.settings import (
    CODE_SETTINGS,
    EPISODES,
    FROZEN,
    LEARNER,
    POLICY,
    REPORT,
    STEPS,
    TASK,
    RunSettings,
    UserFiles,
    is_file,
)
from brain.files.programs import OWN_RULE, Programs
from brain.store.folder import SET_BY, settings_of
from brain.store.migration import upgraded_record
from brain.tasks.catalogue import ENVIRONMENT, TASKS, script_named, spec_named
from brain.teaching import PERSON, TEACHER, WORDS
from hw.support.cli import RECORDED
from hw.support.errors import UserError
from hw.support.settings import BY_FILE, BY_USER, SEED, Setting, Settings, check, fold, match
from robot.backends import BUILT_IN, backend_and_body, kinds_of, known_settings, match_unless_file

if TYPE_CHECKING:
    from brain.files.script import Script

# Besides settings, a document that is given may hold these: a robot's own settings, and the text of users' files.
DEPLOYED, SOURCES = "deployed", "sources"
# A recorded setting from one of these is worked out anew, since what it followed from may have been changed.
_DERIVED = ("task", "learner", BY_FILE, "policy", "teacher")
_TAKES_WORDS = "cq-lambda"


class Request:
    def __init__(
        self,
        given: Mapping[str, Any],
        default_backend: str = "sim",
        files: UserFiles | None = None,
        more: Iterable[Setting] = (),
    ) -> None:
        """`files` are those already read. `more` are settings to accept besides the run's own."""
        self.files = files or (given.files if isinstance(given, RunSettings) else UserFiles())
        given = {fold(name): value for name, value in given.items() if name != SET_BY}
        self.files.sources.update(given.pop(SOURCES, {}))
        self.deployed: Settings = given.pop(DEPLOYED, {})
        record = settings_of(upgraded_record(given.pop(RECORDED)) if RECORDED in given else {})
        self.paths: dict[str, str] = {}
        self.names = self._name_the_parts({**_parts_of(record, given), **given}, default_backend)
        self.known = self._known_settings()
        self.file_defaults = self._add_constants()
        self.known = {**{setting.name: setting for setting in more}, **self.known}
        self.given = self._checked(given)
        self.set_by = dict.fromkeys(self.given, BY_USER)
        self._repeat(record, given)

    def by_any_name(self) -> dict[str, Setting]:
        return {**self.known, **{each.published_name: each for each in self.known.values() if each.published_name}}

    def named_learner(self, value: object) -> str:
        choices = [*self.spec.own_learners, *(learners.LEARNERS if self.spec.tabular else ()), OWN_RULE]
        choices = [name for name in choices if self.spec.make_task or name not in (OWN_RULE, learners.IMITATION)]
        if is_file(value) and not self.spec.tabular:
            raise UserError(
                f"This task has no Q table for a learner file to work on. Choose from: {', '.join(choices)}."
            )
        return self._named(value, choices, "learner")

    def named_teacher(self, value: object) -> str:
        return self._named(value, (PERSON, OWN_RULE), "teacher") if value else ""

    def _name_the_parts(self, given: Settings, default_backend: str) -> Settings:
        if is_file(given.get("backend")):
            from robot.backends.user import load_file

            given = {**given, "backend": load_file(str(given["backend"]), self.files.sources)}
        usual = "shake" if backend_and_body(given, default_backend)["body"] == "arm" else TASK.default
        task = self._named_task(given.get("task", usual))
        self.spec = spec_named(task, self.files)
        script = script_named(task, self.files)
        usual = self.spec.defaults.get("learner", LEARNER.default)
        if script:
            usual = usual if "reward" in script.names_used() else learners.IMITATION
            usual = task if script.holds_learner else script.literals.get("LEARNER", usual)
        if fold(given.get("teaching")) == WORDS:
            usual = _TAKES_WORDS
        learner = self.named_learner(given.get("learner", usual))
        self.scripts: list[Script] = [script] if script else []
        self.learner = learners.LEARNERS.get(learner, learners.FROZEN)
        is_taught = "teacher" in given and self.spec.make_task
        teacher = {"teacher": self.named_teacher(given["teacher"])} if is_taught else {}
        for name in sorted({learner, *teacher.values()} - {task}):
            if is_file(name):
                from brain.files.script import script_of

                self.scripts.append(script_of(name, self.files.sources[name]))
        if is_file(learner):
            self.learner = Programs(RunSettings({"learner": learner}, files=self.files)).learner()
        body = self.spec.robot["body"]
        if fold(given.get("body", body)) != body:
            raise UserError(f"The task {task} needs the body {body}. Leave body out.")
        robot = backend_and_body({**given, "body": body}, default_backend)
        return {**robot, "task": task, "learner": learner, **teacher}

    def _named_task(self, value: object) -> str:
        prefix, environment = str(value)[: len(ENVIRONMENT)], str(value)[len(ENVIRONMENT) :]
        return ENVIRONMENT + environment if fold(prefix) == ENVIRONMENT else self._named(value, TASKS, "task")

    def _named(self, value: object, choices: Collection[str], what: str) -> str:
        if not is_file(value):
            return match_unless_file(value, choices, what)
        path = str(value)
        if path in self.files.sources:
            return path
        from brain.files.settings import read_source

        name = read_source(path, self.files.sources)
        self.paths[name] = path
        return name

    def _known_settings(self) -> dict[str, Setting]:
        every_learners = [*learners.LEARNERS.values(), self.learner]
        of_learners = [*learners.SETTINGS, *[setting for learner in every_learners for setting in learner.settings]]
        known = [SEED, TASK, LEARNER, REPORT, *self.spec.settings, *(of_learners if self.spec.tabular else ())]
        of_robot = known_settings(self.names["body"], self.names["backend"])
        constants = [name.lower() for script in self.scripts for name in script.lines if name.isupper()]
        of_run = [*constants, *[setting.name for setting in known]]
        require_own_names(self.names, [setting.name for setting in of_robot], of_run)
        return {setting.name: setting for setting in [*known, *of_robot]}

    def _add_constants(self) -> Settings:
        """Makes the files' constants settings, and returns the defaults that they give."""
        self.constants: list[Setting] = []
        if not self.scripts:
            return {}
        from brain.files.settings import constants_of

        self.constants, defaults = constants_of(self.scripts, self.known, self.paths)
        self.known.update({setting.name: setting for setting in self.constants})
        return defaults

    def _checked(self, given: Settings) -> Settings:
        by_name = self.by_any_name()
        for setting in (STEPS, EPISODES, ADVISOR, POLICY, FROZEN, TEACHER):
            if setting.name in given and setting.name not in by_name:
                raise UserError(f"{setting.name} does not apply to the task {self.names['task']}. Leave it out.")
        checked = {}
        for name, value in given.items():
            setting = by_name.get(name) or by_name[match(name, by_name, "setting")]
            checked[setting.name] = self.names[setting.name] if setting.name in self.names else check(setting, value)
        return checked

    def _repeat(self, record: RunSettings, given: Settings) -> None:
        """Takes over an earlier run's settings, but for those that follow from others, which may now be different."""
        set_by, defaults = record.set_by, {**self.spec.defaults, **self.spec.robot}
        for name, value in record.items():
            source = set_by.get(name)
            if name not in self.known and source == BY_USER:
                parts = f"the task {self.names['task']} nor the backend {self.names['backend']}"
                raise UserError(f"The earlier run was given {name}, which neither {parts} has.")
            if name not in self.known or name in self.names or source in _DERIVED:
                continue
            if name in self.given:
                if name != "arena" and isinstance(value, dict) and isinstance(given.get(fold(name)), dict):
                    self.given[name] = check(self.known[name], {**value, **given[fold(name)]})
            elif source or value != defaults.get(name, self.known[name].default):
                self.given[name], self.set_by[name] = check(self.known[name], value), source or "config"


def require_own_names(robot: Settings, of_robot: Iterable[str], of_run: Iterable[str]) -> None:
    """A user's backend must not call a setting of its own as the task or the learner calls one."""
    if robot["backend"] in BUILT_IN:
        return
    from robot.backends.user import name_is_taken

    usual = [SEED.name, *[setting.name for setting in known_settings(robot["body"])]]
    taken = set(of_robot).intersection(of_run).difference(usual)
    if taken:
        raise name_is_taken(robot["backend"], min(taken))


def _parts_of(record: RunSettings, given: Settings) -> Settings:
    """The recorded backend, task and learner. A record gets passed around, so it never runs a file by itself."""
    backend = record.get("backend", "")
    only_on_its_server = record.set_by.get("backend") == "robot" and (is_file(backend) or not kinds_of(backend))
    names = [] if only_on_its_server else ["backend"]
    if fold(given.get("task", record.get("task"))) == fold(record.get("task")):
        names += CODE_SETTINGS
    elif record.set_by.get("learner") == BY_USER:
        names.append("learner")
    parts = {name: record[name] for name in names if record.get(name) and name not in given}
    for name, value in parts.items():
        if is_file(value) or str(value).count(":") > 1:  # gymnasium:MODULE:ID imports the module
            raise UserError(f"That run's {name} was the file {value}. To run that code again, name it with --{name}.")
    return parts
