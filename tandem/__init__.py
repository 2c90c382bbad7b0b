"""What a script or a notebook needs. Each function takes settings as keywords, and imports its part when called."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars
    import rpyc

    from hw.support.files import FilePath
    from robot.any_robot import AnyRobot

__all__ = ["connect", "load", "open_robot", "pretrain", "run", "sweep"]


def run(
    out: FilePath | None = None, host: str | None = None, key: str | None = None, **settings: Any
) -> dict[str, Any]:
    """One run, like `tandem run`. Returns its summary, with its `folder`. Raises what cuts it short."""
    from brain.engine.standard_drive import with_test_drive
    from brain.report import report_after_work
    from brain.run import operator_for
    from brain.session import start_run
    from brain.tasks import run_settings, with_deployed

    chosen = run_settings(with_deployed(_plain(settings), host), "ev3" if host else "sim")
    outcome = start_run(chosen, str(out) if out else None, host, key, operator_for(chosen))
    if outcome.cut_short_by:
        raise outcome.cut_short_by
    summary = with_test_drive(outcome.folder, outcome.trial, outcome.summary)
    if chosen["report"]:
        report_after_work(outcome.folder)
    return {**summary, "folder": outcome.folder}


def sweep(
    experiment: FilePath | None = None, out: FilePath | None = None, jobs: int | None = None, **settings: Any
) -> dict[str, Any]:
    """Many runs, like `tandem sweep`. `vary` is a dictionary of lists. Returns the summary, with its `folder`."""
    from brain.report import report_after_work
    from brain.sweep.conduct import run_sweep
    from brain.sweep.experiment import Experiment, read_experiment

    given = {**(read_experiment(str(experiment)) if experiment else {}), **_plain(settings)}
    return run_sweep(Experiment(given), str(out) if out else None, jobs, write_report=report_after_work)


def pretrain(out: FilePath | None = None, host: str | None = None, **settings: Any) -> dict[str, Any]:
    """Finds a table in simulated worlds, like `tandem pretrain`. Returns the summary, whose `folder` is a policy."""
    from brain.pretrain import session
    from brain.pretrain.settings import pretrain_settings
    from brain.store.folder import require_unused

    require_unused(out)
    chosen, worlds = pretrain_settings(_plain(settings), host)
    folder, summary, _ = session.pretrain(chosen, worlds, str(out) if out else None, os.cpu_count() or 1)
    return {**summary, "folder": folder}


def open_robot(host: str | None = None, key: str | None = None, **settings: Any) -> AnyRobot:
    """A robot behind its guard, for a `with` block: the simulator, or with `host` a served one."""
    from robot import open as opening

    return opening.open_robot(opening.robot_settings(_plain(settings), "ev3" if host else "sim"), host, key)


def connect(host: str, key: FilePath | None = None) -> rpyc.Connection:
    """An rpyc connection to a served robot, whose `root` has `read()`, `stop()` and more. `key` is the key's file."""
    from robot.remote import connect_to_service

    return connect_to_service(host, os.fspath(key) if key else None)


def load(folder: FilePath, table: str | None = None) -> polars.DataFrame:
    """A folder's results: a sweep's `results`, else its `episodes`, else its `steps`; or the CSV file named `table`."""
    from brain.store.frames import load_table

    return load_table(folder, table)


def _plain(value: Any) -> Any:
    """Paths, ranges and numpy's numbers as the values that a settings file could hold."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else getattr(value, "tolist", lambda: value)()
