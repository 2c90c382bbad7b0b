"""The standard test drive: a frozen table in simulated worlds that are the same for every task of a body.

It goes by where the robot went, so tables that were learned with different rewards can be compared.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from brain.core.scores import SHARES, title_of
from brain.core.settings import RunSettings
from brain.core.task import Task
from brain.core.travel import collisions_per_m
from brain.core.trial import Trial
from brain.engine.model import simulated
from brain.engine.models import model_of
from brain.engine.setup import Engine
from brain.engine.trial import TaskTrial
from brain.store import q_table
from brain.teaching import LEARNER
from hw.support.cli import say
from hw.support.errors import UserError
from hw.support.files import write_json
from robot.backends import backend_module
from robot.client import Step

DRIVES = 8
DRIVE_S = 120.0
MANY_DETOURS = 1 / 4  # of a drive's moves. A table that only spins needs about half
LOOPING_ADVICE = (
    "By itself this table drives in loops, and had to be led out of them. "
    "Try more steps, another learner, or a table from tandem pretrain."
)
_FIRST_SEED = 7001


def standard_drive(settings: RunSettings, table: q_table.QTable | None) -> dict[str, Any]:
    """The travel scores of a drive, as means over DRIVES. `confined` is the share of them that ended so.

    `detours` is the share of the moves that led it out of a loop, and were not the table's own.
    `settings` are a run's, and give the task, whose code this runs. Without a table, their hand-written rule drives.
    """
    return mean_scores([_drive(engine, table) for engine in engines_for(settings, frozen=table is not None)])


def engines_for(settings: RunSettings, frozen: bool) -> list[Engine]:
    """One for each of the DRIVES, with its world and its seed."""
    engine = Engine(simulated(settings, _FIRST_SEED) | {"frozen": frozen})
    engine = engine.afresh(steps=round(DRIVE_S / engine.config.step.step_s))
    worlds = model_of(engine).standard_worlds(settings)
    return [engine.afresh(**worlds[number % len(worlds)], seed=_FIRST_SEED + number) for number in range(DRIVES)]


def mean_scores(drives: list[dict[str, Any]]) -> dict[str, Any]:
    def mean(name: str) -> float:
        return fmean(drive[name] for drive in drives)

    return {
        "made_good_m": round(mean("made_good_m"), 3),
        "floor_covered": None if drives[0]["floor_covered"] is None else round(mean("floor_covered"), 3),
        "collisions": mean("collisions"),
        "collisions_per_m": collisions_per_m(mean("collisions"), mean("made_good_m")),
        "confined": mean("confined"),
        "detours": round(mean("detours"), 3),
    }


def with_test_drive(folder: str, trial: Trial, summary: dict[str, Any]) -> dict[str, Any]:
    """A finished run's summary, which gains `test_drive` in its folder too if its task asks for travel."""
    if not (isinstance(trial, TaskTrial) and trial.engine.task.travels):
        return summary
    try:
        summary = {
            **summary,
            "test_drive": standard_drive(trial.settings, None if trial.engine.rule else trial.table()),
        }
    except UserError as error:
        say(f"The results are saved, but there is no test drive: {error}")
        return summary
    write_json(os.path.join(folder, "summary.json"), summary)
    return summary


def in_words(scores: dict[str, Any], task: Task) -> str:
    """Only the scores that the task asks for."""
    asked = [name for name, _ in task.scores if scores.get(name) is not None]
    parts = [f"{title_of(name)}: {scores[name]:{'.0%' if name in SHARES else '.3g'}}." for name in asked]
    said = f"Test drive, as means of {DRIVES} simulated drives of {DRIVE_S:.0f} s. {' '.join(parts)}"
    return f"{said}\n{LOOPING_ADVICE}" if loops(scores) else said


def loops(scores: Mapping[str, Any]) -> bool:
    """Whether a test drive owes its travel to the detours. Older ones did not count them."""
    return scores.get("detours", 0.0) > MANY_DETOURS


def _drive(engine: Engine, table: q_table.QTable | None) -> dict[str, Any]:
    """Interpreted, since so few steps are over before numba has loaded. A simulator of its own needs no guard."""
    trial, robot = TaskTrial(engine), backend_module("sim", engine.settings.run.body).open_device(engine.settings)
    if table:
        engine.start_from(trial.run, table)
    trial.observe(robot.read())
    detours = 0
    while trial.done < trial.total:
        name, *values = command = trial.plan()
        trial.learn(Step(command, getattr(robot, name)(*values), robot.truth()), LEARNER)
        detours += trial.run.now.explored
    return {**trial.scores(), "detours": detours / trial.total}
