"""The task `dock`: put down anywhere in a known arena, find out where you are, drive to the dock and say so."""

from __future__ import annotations

from typing import NamedTuple

from brain.core.senses import SENSOR
from brain.core.settings import EPISODES, RunSettings
from brain.core.spec import TaskSpec
from brain.core.trial import Trial
from brain.plan.settings import HORIZON, PLANNERS, SEARCH_SETTINGS, SearchConfig
from hw.support.cli import show_status
from hw.support.config import config, fill, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot.backends import is_real
from sim.arena import MAX_SIDE_CM


@config
class DockConfig(NamedTuple):
    horizon: int | None = shared(HORIZON)
    sensor: str = shared(SENSOR)
    dock_cm: list[float] = setting(
        [],
        "The dock's middle, [x, y]. If not given, near the top right corner, or in the middle of a symmetric arena.",
        0,
        MAX_SIDE_CM,
    )
    dock_radius_cm: float = setting(
        10.0, "The robot is docked when the middle of its axle is this near the dock's.", 4, 30
    )
    assumed_wheel_error: float = setting(
        0.06, "The planner's idea of how far a wheel's travel is off, as a share.", 0.01, 0.5
    )
    assumed_range_error: float = setting(
        0.14, "The planner's idea of how far a range reading is off, as a share.", 0.01, 0.5
    )


SETTINGS = (EPISODES, *settings_in(DockConfig), *SEARCH_SETTINGS)
DEFAULTS: Settings = {"learner": "pft-dpw", "particles": 48, "uct_c": 0.1}


def implied(settings: Settings) -> Settings:
    timed = fill(SearchConfig, settings).think_ms
    return {"episodes": 1 if is_real(settings) else 10, "simulations": None if timed else 200}


def check(settings: Settings) -> None:
    if len(fill(DockConfig, settings).dock_cm) not in (0, 2):
        raise UserError("dock_cm must be two numbers, [x, y], in centimetres from the arena's bottom left corner.")


def open_trial(settings: RunSettings) -> Trial:
    from brain.plan.dock.trial import DockTrial

    show_status("Getting the planner ready. Its first use compiles it.")
    trial = DockTrial(settings)
    show_status("")
    return trial


SPEC = TaskSpec(
    robot={"body": "rover", "arena": "pen"},  # it must look different when turned half round
    settings=SETTINGS,
    defaults=DEFAULTS,
    open_trial=open_trial,
    check=check,
    implied=implied,
    own_learners=PLANNERS,
    tabular=False,
)
