"""The process that runs one entry's code: PATH, the contest as JSON, and the file for its answer.

An empty PATH stands for the hand-written rule of the teacher's task.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from brain.core.settings import is_file
from brain.engine.model import simulated
from brain.engine.models import model_of
from brain.engine.setup import Engine
from brain.rank.admission import counterparts, on_teachers_robot
from brain.rank.contest import HAND_WRITTEN, Contest, Verdict
from brain.rank.entrant import Entrant, entrant_at
from brain.rank.judged import JudgedEngine
from brain.rank.runs import contest_scores, learned_tables, standard_scores
from brain.store.q_table import QTable
from brain.tasks import run_settings
from hw.support.errors import Fault, UserError

_MAX_MEMORY_BYTES = 2 << 30
_SHORTEST_ENDLESS_S = 5.0
_ENDLESS_SHARE = 1 / 20  # of the time that the whole entry has
_NO_TRAVEL = "Its SCORES ask for no travel, so metres say nothing of it. Give the contest's task with --task."


def judge(path: Path | None, contest: Contest) -> Verdict:
    return _on_teachers_task(path, contest) if contest.task else _on_standard_drive(path, contest)


def _on_teachers_task(path: Path | None, contest: Contest) -> Verdict:
    # The teacher's file is read first, so that it imports its own neighbours, and not the entry's.
    teacher = Engine(simulated(run_settings({"task": contest.task}), 1) | {"frozen": True})
    entrant = entrant_at(path, contest)
    entrant = entrant._replace(engine=on_teachers_robot(entrant.engine, teacher))
    engine = JudgedEngine(teacher, entrant.engine, counterparts(entrant.engine, teacher))
    drives = contest_scores(engine, _tables(entrant, contest.runs, copies=contest.runs))
    return Verdict("", drives, _learner_of(entrant), entrant.steps, contest.task)


def _on_standard_drive(path: Path | None, contest: Contest) -> Verdict:
    entrant = entrant_at(path, contest)
    engine = entrant.engine
    if not engine.task.travels:
        raise UserError(_NO_TRAVEL)
    drives = standard_scores(engine, _tables(entrant, contest.runs, copies=1))
    course = [engine.settings.run.body, model_of(engine).standard_worlds(engine.settings)]
    return Verdict("", drives, _learner_of(entrant), entrant.steps, json.dumps(course, sort_keys=True))


def _tables(entrant: Entrant, runs: int, copies: int) -> Sequence[QTable | None]:
    """One for each test. An entry that has nothing to learn is tested `copies` times as it is."""
    if entrant.table or entrant.engine.rule:
        return [entrant.table] * copies
    return learned_tables(entrant.engine, runs)


def _learner_of(entrant: Entrant) -> str:
    if entrant.engine.rule:
        return HAND_WRITTEN
    if entrant.steps is None:
        return ""
    learner = entrant.engine.settings.run.learner
    return "its own" if is_file(learner) else learner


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
        answer(judge(Path(path) if path else None, contest))
    except (UserError, Fault) as error:
        answer(Verdict(str(error).replace(os.path.dirname(path) + os.sep, "") if path else str(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
