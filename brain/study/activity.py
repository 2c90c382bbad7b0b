"""What participants do in a study, and the log of one round of it."""

from __future__ import annotations

import datetime
import itertools
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from brain.analysis.words import label_of
from brain.core.scores import Score
from brain.core.settings import RunSettings
from brain.store.folder import with_seed
from brain.study.design import MAX_EPISODES, Round, require_comparable
from brain.sweep.experiment import tables_of
from brain.tasks.request import DEPLOYED, SOURCES
from hw.support.errors import UserError
from hw.support.files import read_document, write_json
from hw.support.settings import SEED, Settings, check, fold, match

Results: TypeAlias = dict[int, dict[str, Any]]  # by episode, from 1: its cells of episodes.csv
WINDOW_TITLE = "study"
PUT_AT_START = "Experimenter: Put the robot at its start."


class RoundLog:
    """round.json, which is rewritten as each episode ends."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / "round.json"
        saved: Any = read_document(self._path) if self._path.exists() else {"finished": False, "episodes": {}}
        self.finished: bool = saved["finished"]
        self.episodes: Results = dict(sorted((int(number), cells) for number, cells in saved["episodes"].items()))
        with_clock_times = [cells for cells in self.episodes.values() if "began_at" in cells]
        for cells in with_clock_times:
            _forget_clock_times(cells)
        if with_clock_times:
            self._save()
        self.start_clock()

    def start_clock(self) -> None:
        self._began_at = time.monotonic()

    def end_episode(self, number: int, **scores: float) -> None:
        self.episodes[number] = {"lasted_s": round(time.monotonic() - self._began_at, 1), **scores}
        self.start_clock()
        self._save()

    def finish(self) -> None:
        self.finished = True
        self._save()

    def new_folder(self, stem: str) -> Path:
        """The first unused folder of this name and a number, so that an interrupted one is kept."""
        folders = (self.folder / f"{stem}{number}" for number in itertools.count(1))
        return next(folder for folder in folders if not folder.exists())

    def _save(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self._path, {"finished": self.finished, "episodes": self.episodes})


class Activity(ABC):
    columns: Sequence[str]  # of an episode's scores
    task_scores: Sequence[Score] = ()  # those among them that the task lists
    labels: list[dict[str, Any]]  # by condition: its varied settings
    conditions: list[RunSettings]
    record: Settings  # enough to make the same again
    seed: int
    scripted: bool  # no condition needs a person
    real = False  # it moves a real robot

    @property
    def go_word(self) -> str:
        """What the experimenter types to start a real robot, so that a participant's Enter starts nothing."""
        return "" if self.scripted else "go"

    @abstractmethod
    def prepare(self) -> list[str]:
        """Finds what would fail before anyone begins. Returns a sentence for each setting that has no effect."""

    @abstractmethod
    def play(self, round_: Round, log: RoundLog) -> None:
        """Plays what is left of the round. Raises `Stopped` or `KeyboardInterrupt` if it is cut short."""

    def results(self, round_: Round, log: RoundLog) -> Results:
        return log.episodes

    def lay_out(self, given: Settings, resolve: Callable[[Settings], RunSettings]) -> None:
        """Makes the conditions from a grid, for an activity that is not a run of a task."""
        base = {name: value for name, value in given.items() if name not in ("vary", SOURCES)}
        self.seed = base["seed"] = with_seed({"seed": check(SEED, base.get("seed"))})["seed"]
        known, grid = resolve(base), {}
        for written, options in tables_of(given.get("vary", {})).items():
            name = match(written, set(known) - {DEPLOYED}, "setting")
            if name in ("seed", "backend", "emulate", "report"):
                raise UserError(f"{name} cannot be varied. Put it above the [vary] line.")
            if not isinstance(options, list):
                raise UserError(f"Under [vary], {written} needs a list of values to try.")
            grid[name] = options
        require_comparable(math.prod(map(len, grid.values())))
        chosen = [dict(zip(grid, values)) for values in itertools.product(*grid.values())]
        self.conditions = [resolve({**base, **{fold(name): each[name] for name in grid}}) for each in chosen]
        self.labels = [{name: label_of(each[name]) for name in grid} for each in self.conditions]
        if any(self.labels.count(labels) > 1 for labels in self.labels):
            raise UserError("Under [vary], a setting has two values that are the same. Keep one.")
        self.record = {**base, "vary": [{name: options} for name, options in grid.items()]}


def require_short(episodes: int) -> None:
    if episodes > MAX_EPISODES:
        raise UserError(f"A round of a study may have {MAX_EPISODES} episodes, not {episodes}. Shorten it.")


def _forget_clock_times(cells: dict[str, Any]) -> None:
    """Formats up to 4 stored them, and they can tell who a participant was."""
    began, ended = (datetime.datetime.fromisoformat(cells.pop(name)) for name in ("began_at", "ended_at"))
    cells["lasted_s"] = (ended - began).total_seconds()
