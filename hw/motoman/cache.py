"""Tandem's own jobs on the controller. A job takes seconds to send, so those of recent episodes stay there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hw.arm import Move
from hw.motoman.codes import MEMORY_FULL, NAME_EXISTS, Refused
from hw.motoman.controller import Controller, Pose
from hw.motoman.inform import Job, parse_job
from hw.motoman.ledger import Ledger
from hw.motoman.monitor import CutShort
from hw.motoman.settings import RigConfig
from hw.motoman.transfer import download_jobs
from hw.motoman.variables import ANY, Borrower, assign_variables, points_of, users_of
from hw.motoman.writer import DIALECTS, NAMES, Offset, Style, is_marked, style_of, write_job
from hw.support.errors import Fault, UserError

STYLE_SAMPLES = 3  # jobs to look at in search of one with positions


class Survey(NamedTuple):
    """What the controller's other jobs mean for Tandem's."""

    names: set[str]
    style: Style
    users: dict[int, str]  # of P variables
    free: list[int]  # the variables that Tandem may borrow


class JobCache:
    def __init__(self, controller: Controller, rig: RigConfig, ledger: Ledger) -> None:
        self._controller, self._rig, self._ledger = controller, rig, ledger
        self._borrower = Borrower(controller, ledger)
        self._survey: Survey | None = None
        self._selected = ""  # the job that Tandem last saw selected, or started
        self._loaded: dict[str, Job | None] = {}  # None if in doubt; least recently used first
        self._variables: dict[Offset, int] = {}

    def owns(self, name: str) -> bool:
        """Whether a job may be held as Tandem's. The ledger saves the seconds that reading it takes."""
        if name in self._ledger.jobs:
            return True
        if name not in NAMES:
            return False
        file = download_jobs(self._controller, [name])[name]
        return file is None or is_marked(file)

    def preview(self, moves: Sequence[Move], centre: Pose) -> Job:
        survey = self._survey_of(self._other_jobs()[0])
        return write_job(NAMES[0], moves, centre, self._assign({}, moves, survey), survey.style, self._rig)

    def job_for(self, moves: Sequence[Move], centre: Pose, deadline: float) -> str:
        """The name of a job on the controller that makes these moves. The servos must be off.

        Sending it must begin before `deadline`, since after that nobody still expects the arm to move.
        """
        survey = self._current_survey()
        if self._controller.session.line.now() > deadline:
            raise CutShort("Too much time has passed since you confirmed, so the arm was not started.")
        self._variables = self._assign(self._variables, moves, survey)
        job = write_job(self._free_name(survey), moves, centre, self._variables, survey.style, self._rig)
        name = self._find_loaded(job)
        if not name:
            if not survey.names.union(self._loaded).issuperset(self._controller.job_names()):
                self.forget()
                return self.job_for(moves, centre, deadline)
            if len(self._loaded) >= self._rig.jobs.kept_jobs:
                self._delete_oldest()
            self._load(job)
            name = job.name
        del self._loaded[name]
        self._loaded[name], self._selected = job, name
        return name

    def invalidate(self) -> None:
        """Has every job sent again before use."""
        self._loaded = dict.fromkeys(self._loaded)

    def forget(self) -> None:
        """Has the other jobs read again too."""
        self.invalidate()
        self._survey, self._variables = None, {}

    def undo_earlier_run(self) -> list[int]:
        """Puts back what a crash left borrowed. Its jobs go too: started by hand, they would move to those values."""
        restored = self._borrower.put_back(also_other_ports=True)
        if restored:
            self._adopt_leftovers()
            self.clear()
        return restored

    def clear(self) -> None:
        """Leaves the controller as Tandem found it."""
        self._borrower.put_back()
        while self._delete_oldest():
            pass

    def _find_loaded(self, wanted: Job) -> str:
        for name, job in self._loaded.items():
            if job and (job.instructions, job.positions) == (wanted.instructions, wanted.positions):
                if self._borrower.still_set_for(job):
                    return name
                self._loaded[name] = None
        return ""

    def _adopt_leftovers(self) -> list[str]:
        """Takes on the jobs that an earlier run left behind, and returns the names of all others."""
        others, own = self._other_jobs()
        self._loaded = dict.fromkeys(own)
        return others

    def _other_jobs(self) -> tuple[list[str], list[str]]:
        """The names of the other jobs, and of Tandem's. A name alone does not make a job Tandem's."""
        names = self._controller.job_names()
        files = download_jobs(self._controller, [name for name in names if name in NAMES and name not in self._loaded])
        own = [name for name in names if name in self._loaded or is_marked(files.get(name) or b"")]
        return [name for name in names if name not in own], own

    def _current_survey(self) -> Survey:
        """Reads the other jobs again if a person has selected one since, to run or to edit it."""
        selected = self._controller.cursor().job
        if self._survey is None or selected not in (self._selected, "", *self._loaded):
            self.forget()
            self._borrower.put_back()
            self._survey, self._selected = self._survey_of(self._adopt_leftovers()), selected
        return self._survey

    def _survey_of(self, others: list[str]) -> Survey:
        if self._rig.jobs.job_points == "taught":
            samples = others[:STYLE_SAMPLES] if self._rig.jobs.job_dialect == "auto" else []
            return Survey(set(others), self._style(download_jobs(self._controller, samples).values()), {}, [])
        files = download_jobs(self._controller, others)
        users = users_of(files)
        first, last = self._rig.jobs.position_variables
        free = self._borrower.free_among(range(first, last + 1), users)
        return Survey(set(others), self._style(files.values()), users, free)

    def _style(self, files: Iterable[bytes | None]) -> Style:
        if self._rig.jobs.job_dialect != "auto":
            return DIALECTS[self._rig.jobs.job_dialect]
        style = DIALECTS["xrc"]
        for file in filter(None, files):
            with suppress(UserError):
                job = parse_job(file, "a sample")
                style = style_of(job)
                if job.positions:
                    break
        return style

    def _assign(self, taken: dict[Offset, int], moves: Sequence[Move], survey: Survey) -> dict[Offset, int]:
        if self._rig.jobs.job_points == "taught":
            return {}
        if variables := assign_variables(taken, moves, survey.free):
            return variables
        first, last = self._rig.jobs.position_variables
        users = sorted({name for number, name in survey.users.items() if number == ANY or first <= number <= last})
        rest = f" Other jobs may use the rest: {', '.join(map(repr, users[:5]))}." if users else ""
        raise UserError(
            f"This episode visits {len(points_of(moves))} points, and {len(survey.free)} of P{first:03} to "
            f"P{last:03} are free.{rest} Choose other position_variables, or set job_points to taught."
        )

    def _free_name(self, survey: Survey) -> str:
        for name in NAMES:
            if name not in self._loaded and name not in survey.names:
                return name
        raise Fault(f"All job names from {NAMES[0]} to {NAMES[-1]} are taken. Delete some at the pendant.")

    def _load(self, job: Job) -> None:
        self._loaded[job.name] = None
        self._ledger.jobs = list(self._loaded)
        self._borrower.borrow(job)
        while True:
            try:
                self._controller.edit(partial(self._controller.upload, job))
                return
            except Refused as refusal:
                if refusal.code == NAME_EXISTS:  # someone has only just made it
                    self._drop(job.name)
                if refusal.code not in MEMORY_FULL or not self._delete_oldest(but=job.name):
                    raise

    def _delete_oldest(self, but: str = "") -> bool:
        """Some controllers will not delete the selected job; the next oldest goes instead."""
        for name in [name for name in self._loaded if name != but]:
            with suppress(Refused):
                self._controller.edit(partial(self._controller.delete, name))
                self._drop(name)
                return True
        return False

    def _drop(self, name: str) -> None:
        del self._loaded[name]
        self._ledger.jobs = list(self._loaded)
        self._ledger.save()
