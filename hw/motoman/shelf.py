"""Tandem's own jobs on the controller. A job takes seconds to send, so those of recent episodes stay there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from hw.arm import Move
from hw.motoman.codes import MEMORY_FULL, NAME_EXISTS, WRONG_MODE, Refused
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.inform import Job, parse_job
from hw.motoman.writer import CENTRE, DIALECTS, MARK, Offset, Style, style_of, write_job
from hw.support.errors import Fault, UserError
from hw.support.settings import Settings

NAMES = tuple(f"TANDEM{number:02}" for number in range(100))
STYLE_SAMPLES = 3  # jobs to read in search of one with positions


def read_style(controller: Controller, settings: Settings) -> Style:
    if settings["job_dialect"] != "auto":
        return DIALECTS[settings["job_dialect"]]
    style = DIALECTS["xrc"]
    for name in [name for name in controller.job_names() if name not in NAMES][:STYLE_SAMPLES]:
        with suppress(UserError, Refused):
            job = parse_job(controller.download(name), name)
            style = style_of(job)
            if job.positions:
                break
    return style


def assign_variables(taken: dict[Offset, int], moves: Sequence[Move], settings: Settings) -> dict[Offset, int]:
    """A P variable for each point. Those `taken` by other jobs keep their points if there are enough to go round."""
    if settings["job_points"] == "taught":
        return {}
    first, last = settings["position_variables"]
    needed = dict.fromkeys([CENTRE, *(move[:3] for move in moves)])
    for points in ({**taken, **needed}, needed):
        if len(points) <= last - first + 1:
            return {point: number for number, point in enumerate(points, first)}
    raise UserError(f"This episode visits {len(needed)} points. Widen position_variables to that many.")


class Shelf:
    def __init__(self, controller: Controller, settings: Settings) -> None:
        self._controller, self._settings = controller, settings
        self._style: Style | None = None
        self._others: set[str] = set()  # names that are not Tandem's to use
        self._own: dict[str, object] = {}  # what each job does (None if in doubt), least recently used first
        self._variables: dict[Offset, int] = {}
        self._centre: Pose | None = None
        self._edits_need_teach = False

    def job_for(self, moves: Sequence[Move], centre: Pose) -> str:
        """The name of a job on the controller that makes these moves. The servos must be off."""
        self._style = self._style or self._take_stock()
        variables = assign_variables(self._variables, moves, self._settings)
        if centre != self._centre or not self._variables.items() <= variables.items():
            self.distrust()
        self._centre, self._variables = centre, variables
        content = tuple(moves)
        name = next((name for name, known in self._own.items() if known == content), None)
        if name is None:
            if len(self._own) >= self._settings["kept_jobs"]:
                self._delete_oldest()
            name = self._free_name()
            self._load(write_job(name, moves, centre, variables, self._style, self._settings))
        del self._own[name]
        self._own[name] = content
        return name

    def distrust(self) -> None:
        """Has every job sent again before use, as when someone has been at the pendant."""
        self._own = dict.fromkeys(self._own)

    def clear(self) -> None:
        while self._delete_oldest():
            pass

    def _take_stock(self) -> Style:
        """Finds what an earlier run left behind. A name alone does not make a job Tandem's."""
        self._others = set(self._controller.job_names())
        for name in sorted(self._others.intersection(NAMES)):
            with suppress(UserError, Refused):
                if parse_job(self._controller.download(name), name).field("COMM") == MARK:
                    self._others.remove(name)
                    self._own[name] = None
        return read_style(self._controller, self._settings)

    def _free_name(self) -> str:
        for name in NAMES:
            if name not in self._own and name not in self._others:
                return name
        raise Fault(f"All job names from {NAMES[0]} to {NAMES[-1]} are taken. Delete some at the pendant.")

    def _load(self, job: Job) -> None:
        self._own[job.name] = None
        while True:
            try:
                self._edit(lambda: self._controller.upload(job))
                return
            except Refused as refusal:
                if refusal.code == NAME_EXISTS:  # someone has made it since the stock was taken
                    del self._own[job.name]
                    self._others.add(job.name)
                if refusal.code not in MEMORY_FULL or not self._delete_oldest(but=job.name):
                    raise

    def _delete_oldest(self, but: str = "") -> bool:
        """Some controllers will not delete the selected job; the next oldest goes instead."""
        for name in [name for name in self._own if name != but]:
            with suppress(Refused):
                self._edit(lambda: self._controller.delete(name))  # noqa: B023 (called at once)
                del self._own[name]
                return True
        return False

    def _edit(self, change: Callable[[], None]) -> None:
        """Some controllers load and delete jobs in teach mode only."""
        if not self._edits_need_teach:
            try:
                change()
                return
            except Refused as refusal:
                if refusal.code != WRONG_MODE:
                    raise
                self._edits_need_teach = True
        # Teach mode or live servos are a person's doing here, and theirs to end.
        if self._controller.status() & (Status.TEACH | Status.SERVO_ON):
            change()
            return
        self._controller.teach_mode(True)
        try:
            change()
        finally:
            with self._controller.session.interrupted_by(None):
                self._controller.teach_mode(False)
