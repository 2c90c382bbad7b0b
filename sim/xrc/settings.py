"""How the emulated controller and scale differ from ideal ones."""

from __future__ import annotations

from typing import NamedTuple

from hw.motoman.settings import RigConfig
from hw.support.config import config, fill, setting, settings_in, shared
from hw.support.settings import SEED, Settings
from sim.bag import BagConfig
from sim.bench import BenchConfig
from sim.simulated import REAL_TIME

LINE_FAULTS = ("drop", "flip", "double", "late")
REPLY_FAULTS = ("lost_reply", "late_reply")
JOB_FAULTS = ("alarm", "hold", "emergency_stop")
QUIRKS = (
    "edits_need_teach",  # loads and deletes jobs in teach mode only
    "keeps_selected_job",  # will not delete the selected job
    "keeps_variables",  # loading a job leaves P variables that are already set alone
    "no_relative_jobs",  # lacks the option for Cartesian taught points
    "small_memory",  # has room for 500 instructions
    "rewinds",  # is back at line 0 after END
    "terse_alarms",  # RALARM has nine numbers
    "long_alarms",  # RALARM has twelve
    "elbow_angle",  # RPOSC has a seventh number after Rz
    "no_savev",  # cannot read or write variables
    "counts_bits",  # signals are counted one by one, not in groups of eight
    "spaces",  # puts a space after each comma of a reply
    "streaming_scale",  # the scale sends its weight unasked
    "restless_scale",  # the scale never reports a stable weight
)

# What a lab must choose for a real arm. The emulated one runs without being told.
STAND_INS: Settings = {
    "centre_pose": [790.0, 0.0, 600.0, 180.0, 0.0, 0.0, 0],
    "workspace_mm": [-1000.0, 1000.0] * 3,
    "position_variables": [64, 127],
    "probe_signal": -20,
    "gripper_signal": 9010,
}


@config
class FlawConfig(NamedTuple):
    xrc_faults: dict[str, float] = setting(
        dict.fromkeys(LINE_FAULTS + REPLY_FAULTS + JOB_FAULTS, 0.0),
        "Chances of faults in the emulated controller: drop, flip, double and late for each byte, "
        "lost_reply and late_reply for each command, alarm, hold and emergency_stop for each job.",
        0,
        1,
    )
    xrc_quirks: list[str] = setting(
        [], "Ways in which a real controller or scale may differ, to emulate.", choices=QUIRKS
    )


@config
class CellConfig(NamedTuple):
    """All that an emulated cell reads: it is built to match the rig that the driver is set up for."""

    seed: int | None = shared(SEED)
    real_time: bool = shared(REAL_TIME)
    rig: RigConfig = RigConfig()
    bag: BagConfig = BagConfig()
    bench: BenchConfig = BenchConfig()
    flaws: FlawConfig = FlawConfig()


SETTINGS = tuple(settings_in(FlawConfig))
CELL_SETTINGS = settings_in(CellConfig)


def cell_config(settings: Settings, stand_ins: Settings = STAND_INS) -> CellConfig:
    """With stand-ins for what the settings leave empty."""
    return fill(CellConfig, settings | {name: settings.get(name) or own for name, own in stand_ins.items()})
