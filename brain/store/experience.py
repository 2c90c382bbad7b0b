"""The logged steps of earlier runs, for a learner to start from. Robot minutes are scarce, so none is wasted."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brain.store.folder import folders_within, read_record
from brain.store.q_table import FILE, name_in_file
from brain.teaching import LEARNER
from hw.support.errors import UserError
from hw.support.tables import Table

LOG = "steps.csv"
_COLUMNS = ("state", "action", "reward", "next_state")


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    ended: bool
    bumped: bool
    begins: bool  # an episode, or at least a stretch that does not follow on from the step before
    by_teacher: bool


def runs_to_learn_from(paths: Sequence[str]) -> list[str]:
    """None where `paths` are just one table, which is then taken as it is."""
    if len(paths) == 1 and os.path.isfile(os.path.join(paths[0], FILE)):
        return []
    runs = folders_within(paths)
    if len(paths) == 1 and not any(map(_has_log, runs)):
        return []
    for run in runs:
        if read_record(run)["kind"] not in ("run", "teleop") or not _has_log(run):
            raise UserError(f"{run} holds no run's steps to learn from. Leave it out, or give only it as --policy.")
    return runs


def transitions_in(run: str, states: Sequence[str], actions: Sequence[str], ends: bool) -> Iterator[Transition]:
    log = Table(os.path.join(run, LOG), [*_COLUMNS, *["ended"] * ends])
    state_of, action_of = ({name_in_file(name): place for place, name in enumerate(each)} for each in (states, actions))
    follows_from = None
    for line, row in log.rows():
        if not row["action"]:  # in a lesson, a step ends in only some of the rows
            continue
        try:
            state, next_state = state_of[name_in_file(row["state"])], state_of[name_in_file(row["next_state"])]
            action = action_of[name_in_file(row["action"])]
        except KeyError as name:
            raise UserError(f"{log.path}, line {line}: this task has no state or action {name!s:.70}.") from None
        ended, cut_off, bumped = (log.number(row.get(mark) or "0", line) > 0 for mark in ("ended", "cut_off", "bumped"))
        reward, by_teacher = log.number(row["reward"], line), row.get("by") != LEARNER  # a lesson has no such column
        yield Transition(state, action, reward, next_state, ended, bumped, state != follows_from, by_teacher)
        follows_from = None if ended or cut_off else next_state


def _has_log(run: str) -> bool:
    return os.path.isfile(os.path.join(run, LOG))
