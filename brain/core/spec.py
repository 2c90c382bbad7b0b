"""What Tandem knows of a task before any run of it begins."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from brain.core.trial import Trial
from hw.support.settings import Setting, Settings

if TYPE_CHECKING:
    from brain.core.task import Task
    from brain.files.programs import Programs


def _nothing(settings: Settings) -> dict[str, Any]:
    return {}


def _one(settings: Settings) -> float:
    return 1.0


class TaskSpec(NamedTuple):
    robot: Mapping[str, Any]  # its `body`, and any other defaults for the robot
    settings: Sequence[Setting]
    defaults: Mapping[str, Any]  # for settings that are described elsewhere
    open_trial: Callable[[Settings], Trial]
    check: Callable[[Settings], None]  # rules across settings
    make_task: Callable[[Settings, Programs], Task] | None = None  # if the engine runs it
    implied: Callable[[Settings], dict[str, Any]] = _nothing  # defaults that follow from other settings
    unused: Callable[[Settings], dict[str, str]] = _nothing  # settings that have no effect, each with the reason
    always_used: Collection[str] = ()  # settings of advice that matter to it whatever the learner
    own_learners: Collection[str] = ()
    tabular: bool = True  # every tabular learner can do it
    table_settings: Collection[str] = ()  # those that give a table its meaning, and so come along with --policy
    best_reward: Callable[[Settings], float] = _one  # of one step, roughly
