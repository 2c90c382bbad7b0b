"""The process that runs one entry's code: PATH, the contest as JSON, and the file for its answer."""

from __future__ import annotations

import collections
import contextlib
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from brain.core.settings import RunSettings, is_file
from brain.engine.model import simulated
from brain.engine.models import model_of
from brain.engine.setup import Engine
from brain.engine.standard_drive import standard_drive
from brain.engine.trial import TaskTrial
from brain.files.script import script_of
from brain.rank.contest import KINDS, MISSAVED, Contest, Verdict
from brain.session import begin_trial, recorded_settings, unattended
from brain.store import q_table
from brain.store.folder import read_record
from brain.tasks import run_settings
from hw.support.errors import Fault, UserError
from hw.support.files import read_document, read_text
from robot.open import open_robot

_MAX_MEMORY_BYTES = 2 << 30
_SHORTEST_ENDLESS_S = 5.0
_ENDLESS_SHARE = 1 / 20  # of the time that the whole entry has


def judge(path: Path, contest: Contest) -> Verdict:
    if path.name.lower().endswith(MISSAVED):
        raise UserError(f"Save {path.name} as plain text, with a name that ends in .py.")
    learned = [_stored(path)] if path.is_dir() else list(_trained(path, contest))
    settings = learned[0][0]
    drives = [standard_drive(own, table) for own, table in learned]
    course = [settings["body"], model_of(Engine(settings)).standard_worlds(settings)]
    steps = read_document(path / "summary.json").get("steps") if path.is_dir() else contest.steps
    learner = "its own" if is_file(settings["learner"]) else settings["learner"]
    return Verdict("", drives, learner, steps, json.dumps(course, sort_keys=True))


def _stored(folder: Path) -> tuple[RunSettings, q_table.QTable]:
    record = read_record(folder)
    if record["kind"] not in KINDS:
        raise UserError("This folder holds no single table. Give a run's folder.")
    settings = recorded_settings(str(folder), record, {"policy": "", "frozen": False})
    task = Engine(settings).task
    return settings, q_table.arranged(q_table.read_table(folder), task.states, task.actions, folder.name)


def _trained(file: Path, contest: Contest) -> Iterator[tuple[RunSettings, q_table.QTable]]:
    script = script_of(file.name, read_text(file))
    parts = {"task": str(file)}
    if script.holds_learner and "STATES" not in script.lines:
        parts = {"task": contest.task, "learner": str(file)}
    elif contest.learner and not script.holds_learner:
        parts["learner"] = contest.learner
    chosen = run_settings({**parts, "steps": contest.steps})
    for seed in range(1, contest.runs + 1):
        settings = simulated(chosen, seed)
        with open_robot(settings) as robot:
            trial = begin_trial(settings, robot)
            collections.deque(unattended(trial, robot), maxlen=0)
        assert isinstance(trial, TaskTrial)
        yield settings, trial.table()


def _limit_memory() -> None:
    """So that a list that grows for ever fails, instead of slowing the whole computer. Linux alone enforces it."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))


def _await_endless_call(seconds: float) -> str:
    """Returns the problem once the main thread has computed for that long in one call of a pupil's function."""
    watched, since = None, 0.0
    while True:
        time.sleep(0.2)
        stack = traceback.walk_stack(sys._current_frames()[threading.main_thread().ident or 0])
        # Users' files are compiled under their bare names.
        own = [frame for frame, _ in stack if is_file(name := frame.f_code.co_filename) and not os.path.dirname(name)]
        if not own or own[-1] is not watched:
            watched, since = own[-1] if own else None, time.process_time()
        elif time.process_time() - since > seconds:
            return f"{own[0].f_code.co_filename}, line {own[0].f_lineno}: It seems to be in a loop that never ends."


def main(path: str, contest_json: str, answer_file: str) -> None:
    def answer(verdict: Verdict) -> NoReturn:
        Path(answer_file).write_text(json.dumps(verdict), encoding="utf-8")
        os._exit(0)  # without waiting for any thread

    _limit_memory()
    contest = Contest(*json.loads(contest_json))
    endless_s = max(_SHORTEST_ENDLESS_S, _ENDLESS_SHARE * contest.seconds)
    threading.Thread(target=lambda: answer(Verdict(_await_endless_call(endless_s))), daemon=True).start()
    try:
        answer(judge(Path(path), contest))
    except (UserError, Fault) as error:
        answer(Verdict(str(error).replace(os.path.dirname(path) + os.sep, "")))


if __name__ == "__main__":
    main(*sys.argv[1:])
