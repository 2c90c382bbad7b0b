"""A run's flat settings with what travels beside them, and the configs that every kind of run has."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from hw.support.config import config, fill, shared
from hw.support.settings import SEED, Resolved, Setting, check
from robot.backends import BACKEND, BODY, EMULATE

TASK = Setting(
    "task", "avoid", "avoid, crawl, dock, line, racer, shake (the default on the arm), a Python file, or gymnasium:ID."
)
LEARNER = Setting(
    "learner", "q-replay", "A learner's name, rule for the task's hand-written rule, or a Python file of either kind."
)
REPORT = Setting("report", True, "Write report.html and its figures at the end. A brick never does.")
STEPS = Setting("steps", 2000, "Length of a run that has no episodes.", 1, 100_000_000)
EPISODES = Setting("episodes", 500, "Length of a run in episodes.", 1, 1_000_000, published_name="episodes_per_run")
FROZEN = Setting("frozen", False, "Drive by the --policy table without learning or exploring.")
ONE_POLICY = Setting("policy", "", "Start from the table in this run folder.")


def _parse_policy(value: Any) -> str | list[str]:
    paths = [check(ONE_POLICY, path) for path in value] if isinstance(value, list) else [check(ONE_POLICY, value)]
    return paths if len(paths) > 1 else "".join(paths)


POLICY = ONE_POLICY._replace(
    help="Start from this run's table. Given several times, or a folder of runs, it learns from all their steps first.",
    parse=_parse_policy,
    repeatable=True,
)


CODE_SETTINGS = ("task", "learner", "teacher")  # those that may name a Python file


@config
class RunConfig(NamedTuple):
    seed: int = shared(SEED)
    task: str = shared(TASK)
    learner: str = shared(LEARNER)
    report: bool = shared(REPORT)
    backend: str = shared(BACKEND)
    emulate: bool = shared(EMULATE)
    body: str = shared(BODY)


@config
class TableConfig(NamedTuple):
    """Of a run that has a Q table."""

    policy: str | list[str] = shared(POLICY)
    frozen: bool = shared(FROZEN)


def paths_in(policy: str | list[str]) -> list[str]:
    return list(filter(None, [policy] if isinstance(policy, str) else policy))


def is_file(name: object) -> bool:
    """Whether the value of one of CODE_SETTINGS names a file."""
    return str(name).lower().endswith(".py")


class UserFiles:
    """The files that a run's settings name. They go with it to other processes, and into its folder."""

    def __init__(self, sources: Mapping[str, str] | None = None) -> None:
        self.sources = dict(sources or {})  # the text of each task or learner file, by its name
        self.policy_copies: dict[str, str] = {}  # a sweep's own copy of each `policy`, which is read in its place
        self.executed: dict[Any, Any] = {}  # see `brain.files.programs`

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "executed": {}}

    def policy_paths(self, policy: str | list[str]) -> list[str]:
        return [self.policy_copies.get(path, path) for path in paths_in(policy)]


class RunSettings(Resolved):
    def __init__(
        self, values: Mapping[str, Any], set_by: Mapping[str, str] | None = None, files: UserFiles | None = None
    ) -> None:
        super().__init__(values, set_by)
        self.files = files or UserFiles()
        self.description: dict[str, Any] | None = None  # of the task: see `brain.core.task.describe`

    @property
    def run(self) -> RunConfig:
        return fill(RunConfig, self)

    @property
    def table(self) -> TableConfig:
        return fill(TableConfig, self)

    def identity(self) -> str:
        """Equal for settings that give the same runs."""
        return json.dumps([self, self.set_by, self.files.sources, self.files.policy_copies, self.description])
