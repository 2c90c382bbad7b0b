"""What Tandem knows of a task before any run of it begins."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from brain.core.settings import RunSettings
from brain.core.task import Task
from brain.core.trial import Trial
from hw.support.settings import Setting, Settings


def _nothing(settings: RunSettings) -> Any:
    return {}


def _one(settings: Settings) -> float:
    return 1.0


class TaskSpec(NamedTuple):
    """Either it makes a `Task`, which the engine runs, or it has a `Trial` of its own."""

    robot: Mapping[str, Any]  # its `body`, and any other defaults for the robot
    settings: Sequence[Setting]
    defaults: Mapping[str, Any]  # for settings that are described elsewhere
    make_task: Callable[[RunSettings, Any], Task] | None = None  # is also given the run's `Programs`
    open_trial: Callable[[RunSettings], Trial] | None = None
    check: Callable[[RunSettings], None] = _nothing  # rules across settings
    implied: Callable[[RunSettings], dict[str, Any]] = _nothing  # defaults that follow from other settings
    own_learners: Collection[str] = ()
    tabular: bool = True  # every tabular learner can do it
    table_settings: Collection[str] = ()  # those that give a table its meaning, and so come along with --policy
    best_reward: Callable[[Settings], float] = _one  # of one step, roughly
