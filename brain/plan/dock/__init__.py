"""The task `dock`: put down anywhere in a known arena, find out where you are, drive to the dock and say so."""

from __future__ import annotations

from brain.core.senses import SENSOR
from brain.core.settings import EPISODES, RunSettings
from brain.core.spec import TaskSpec
from brain.core.trial import Trial
from brain.plan.settings import HORIZON, PLANNERS, SEARCH_SETTINGS
from hw.support.cli import show_status
from hw.support.errors import UserError
from hw.support.settings import Setting, Settings
from robot.backends import is_real
from sim.arena import MAX_SIDE_CM

SETTINGS = (
    EPISODES,
    HORIZON,
    SENSOR,
    Setting(
        "dock_cm",
        [],
        "The dock's middle, [x, y]. If not given, near the top right corner, or in the middle of a symmetric arena.",
        0,
        MAX_SIDE_CM,
    ),
    Setting("dock_radius_cm", 10.0, "The robot is docked when the middle of its axle is this near the dock's.", 4, 30),
    Setting(
        "assumed_wheel_error", 0.06, "The planner's idea of how far a wheel's travel is off, as a share.", 0.01, 0.5
    ),
    Setting(
        "assumed_range_error", 0.08, "The planner's idea of how far a range reading is off, as a share.", 0.01, 0.5
    ),
    *SEARCH_SETTINGS,
)
DEFAULTS: Settings = {"learner": "pft-dpw", "particles": 48, "uct_c": 0.1}


def implied(settings: Settings) -> Settings:
    return {"episodes": 1 if is_real(settings) else 10, "simulations": None if settings["think_ms"] else 200}


def check(settings: Settings) -> None:
    if len(settings["dock_cm"]) not in (0, 2):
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
