"""Pretraining from start to end: the search, the test drive and the folder."""

from __future__ import annotations

import os
from statistics import fmean
from typing import Any

import numpy as np

from brain.analysis.task_scores import scores_listed
from brain.core.settings import RunSettings
from brain.engine import standard_drive
from brain.engine.model import simulated
from brain.engine.setup import Engine
from brain.engine.simulator import Simulator
from brain.pretrain.roll_outs import STEPS, Physics, RollOuts, unfitted
from brain.pretrain.search import POLICIES_A_WORLD, ROUNDS, search
from brain.pretrain.settings import WORLDS
from brain.pretrain.values import policy_of, table_for
from brain.pretrain.wording import scores_in_words
from brain.store import q_table
from brain.store.folder import create_folder
from hw.support.cli import Progress, quoted, say
from hw.support.errors import UserError
from hw.support.files import write_json

_INTERPRETED_SHARE = 0.1
_FROZEN_RUNS, _MAX_FROZEN_STEPS = 8, 1000


def pretrain(settings: RunSettings, worlds: int | None, out: str | None, cores: int) -> tuple[str, dict[str, Any], str]:
    """The folder, its summary, and the same in words."""
    table, summary = best_table(settings, worlds, cores)
    folder = create_folder(out, "pretrain", settings, {"worlds": summary["worlds"]})
    q_table.write_table(folder, table)
    write_json(os.path.join(folder, "summary.json"), summary)
    parts = [
        f"The best table found in {summary['worlds']:,} simulated worlds:",
        q_table.as_text(table),
        *scores_in_words(summary, scores_listed(Engine(settings).task.scores)),
        f"Saved in {folder}\nTo start from it, add --policy {quoted(folder)} to a run or a deployment.",
    ]
    return folder, summary, "\n\n".join(parts)


def best_table(
    settings: RunSettings, worlds: int | None, cores: int, physics: Physics = unfitted
) -> tuple[q_table.QTable, dict[str, Any]]:
    """With the summary of its search and of its test drive."""
    engine = Engine(settings)
    if engine.is_pupil:
        raise UserError("Pretraining goes by a task's reward, and takes no teacher. To teach, use tandem run.")
    roll_outs = RollOuts(engine, (worlds or WORLDS.default) * POLICIES_A_WORLD * STEPS, physics)
    rng, first_table = np.random.default_rng(engine.seed), engine.starting_table()
    start = policy_of(first_table) if first_table else None
    worlds = worlds or round(WORLDS.default * (_INTERPRETED_SHARE if roll_outs.slow_because else 1))
    if roll_outs.slow_because:
        say(f"Searching in {worlds:,} worlds without compiling, which is slow: {roll_outs.slow_because}.")
    with Progress("Round", ROUNDS) as progress:
        found = search(roll_outs, worlds, rng, start, cores, progress.update)
    table = table_for(roll_outs, found, rng)
    summary = {
        "task": settings.run.task,
        "seed": engine.seed,
        "worlds": worlds,
        "steps": int(found.tries.sum()),
        "reward_by_round": [round(reward, 6) for reward in found.rewards],
        "frozen_runs": _frozen_runs(engine, table),
    }
    if engine.task.travels:
        summary["test_drive"] = standard_drive.standard_drive(settings, table)
    return table, summary


def _frozen_runs(engine: Engine, table: q_table.QTable) -> dict[str, Any]:
    """The means of the task's scores, when the table drives in the task's own world."""
    steps = min(engine.config.step.steps, _MAX_FROZEN_STEPS)
    frozen = Engine(simulated(engine.settings, engine.seed) | {"frozen": True, "steps": steps})
    simulator = Simulator(frozen, job_steps=0)
    simulator.table = table
    runs = [frozen.scores_of(simulator.run(seed).run) for seed in range(_FROZEN_RUNS)]
    known = [name for name in frozen.scores_shown() if all(run[name] is not None for run in runs)]
    means = {name: round(fmean(run[name] for run in runs), 6) for name in known}
    return {"runs": _FROZEN_RUNS, "steps": steps, "scores": means}
