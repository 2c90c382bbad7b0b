"""The run's settings for a fit. Logs give the task and what the driver was told, but nothing of a simulated world."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import hw.motors
import hw.rover
from brain.core.settings import RunSettings, is_file, paths_in
from brain.pretrain.settings import pretrain_settings
from brain.store.folder import read_record
from brain.tasks import run_settings
from brain.tasks.stored import settings_of_meaning
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.rigid import is_rigid

_DRIVING = {each.name for each in (*hw.rover.SETTINGS, *hw.motors.SETTINGS)} - {"senses", "motors"}
_DRIVING |= {"flow", "episode_steps"}


def logged_settings(given: Settings, run: Path | None, host: str | None) -> tuple[RunSettings, Settings]:
    """The logged drive's settings, and those to give for a new table. Without a `run`, the logs are ranges."""
    policy = _folder_of(given.get("policy"))
    source = run or policy
    record = read_record(source) if source else {}
    if run and record["kind"] != "run":
        raise UserError(f"{run} is not the folder of a tandem run. For its ranges alone, name them with --column.")
    task = given.get("task", record.get("task", "avoid"))
    if "task" not in given and is_file(task):
        raise UserError(f"{source} is of the task file {task}. To run that code again, name it with --task.")
    if record.get("body", "rover") not in ("rover", "motors") or task == "dock":
        raise UserError(f"{source} is of the task {record['task']}. A fit needs a rover or motors, and a Q table.")
    usual = run_settings({"task": task})
    meaning = {name: record[name] for name in settings_of_meaning(usual) if name in record and name in usual}
    driving = {name: record[name] for name in _DRIVING if name in record and name in usual}
    if not source and task == "avoid":
        meaning["sensor"] = "ultrasonic"

    def changed(values: Settings) -> Settings:
        return {name: value for name, value in values.items() if value != usual[name]}

    own = {name: value for name, value in given.items() if name != "policy" and not (run and name in meaning)}
    memory = {"memory": meaning["memory"]} if task == "avoid" and run else {}  # or pretraining would add one
    logged, _ = pretrain_settings({"task": task, **changed(driving | meaning), **memory, **own}, host)
    if logged.run.body not in ("rover", "motors") or is_rigid(logged):
        raise UserError("A fit makes a thousand drives in the flat model of a rover or of motors, which this has not.")
    return logged, {"task": task, **changed(driving if policy else driving | meaning), **given, "seed": logged.run.seed}


def settings_to_adapt(given: Settings, host: str | None) -> tuple[RunSettings, RunSettings, int | None]:
    """Those of the old table and of the new one, which may gain the memory of an echo, and the number of worlds."""
    old, worlds = pretrain_settings(given, host)
    if "memory" in given or old.run.task != "avoid" or old["sensor"] != "ultrasonic":
        return old, old, worlds
    if not any(map(_folder_of, paths_in(old.table.policy))):  # a bare table lacks the memory that pretraining adds
        old, _ = pretrain_settings({**given, "memory": "none"}, host)
    if old["memory"] != "none":
        return old, old, worlds
    kept = {name: old[name] for name in settings_of_meaning(old)}
    return old, pretrain_settings({**given, **kept, "memory": "echo", "policy": ""}, host)[0], worlds


def _folder_of(policy: str | Sequence[str] | None) -> Path | None:
    """Where a policy's own settings are, if it has any."""
    if not isinstance(policy, str) or not policy:
        return None
    folder = Path(policy) if Path(policy).is_dir() else Path(policy).parent
    return folder if Path(policy).exists() and (folder / "settings.json").is_file() else None
