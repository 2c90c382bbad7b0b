"""The controller's P variables, which all jobs share: which ones other jobs use, and borrowing the rest."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from hw.arm import CENTRE, Move
from hw.motoman.controller import Controller
from hw.motoman.inform import Job, Position, parse_job, same_numbers
from hw.motoman.ledger import Ledger, Loan
from hw.motoman.writer import Offset
from hw.support.errors import UserError

ANY = -1  # stands for a variable that a job picks while it runs, as in P[B000]
_COMMENT_OR_HEADER = re.compile(rb"\s*['/]")
# PX064 is P064 together with its external axes. LP, BP, the system's $PX and a word that ends in P are not it.
_USE = rb"(?<![A-Z$])(?:%b|PX)(?:(\d{1,6})|\[)"
_EXTERNAL_KINDS = ("BP", "EX")  # the variables of a base's and a station's axes


def variables_in(job_file: bytes, kind: str = "P") -> set[int]:
    """Reads the bare text, so that a job with instructions unknown to Tandem counts too."""
    lines = (line for line in job_file.splitlines() if not _COMMENT_OR_HEADER.match(line))
    return {int(number) if number else ANY for line in lines for number in re.findall(_USE % kind.encode(), line)}


def users_of(job_files: Mapping[str, bytes | None], kind: str = "P") -> dict[int, str]:
    """For each variable in use, a job that uses it. A job that could not be read may use any."""
    used = {name: variables_in(file, kind) if file else {ANY} for name, file in job_files.items()}
    return {number: name for name, numbers in used.items() for number in numbers}


def assign_variables(taken: dict[Offset, int], moves: Sequence[Move], free: Sequence[int]) -> dict[Offset, int] | None:
    """A variable for each point, if there are enough. Points of earlier jobs keep those `taken` while there is room."""
    needed = points_of(moves)
    for points in ({**taken, **needed}, needed):
        if len(points) <= len(free):
            return dict(zip(points, free))
    return None


def points_of(moves: Sequence[Move]) -> dict[Offset, None]:
    return dict.fromkeys([CENTRE, *(move[:3] for move in moves)])


def listed_variables(job: Job) -> dict[int, Position]:
    """Loading the job overwrites these."""
    return {number: point for (kind, number), point in job.positions.items() if kind == "P"}


def lists_variables(job: Job) -> bool:
    return any(kind in ("P", *_EXTERNAL_KINDS) for kind, _ in job.positions)


def require_unshared(controller: Controller, job: Job, other_files: Mapping[str, bytes | None]) -> None:
    """Refuses a job whose loading would move another job's point."""
    users = {kind: users_of(other_files, kind) for kind in ("P", *_EXTERNAL_KINDS)}
    for (kind, number), point in job.positions.items():
        user = kind in users and users[kind].get(number, users[kind].get(ANY))
        if not user:
            continue
        if kind == "P":
            present = controller.variable(number)
            is_kept = not present or _position_in(present).is_same_as(point._replace(values=point.values[:6]))
        else:  # Tandem reads no such variable, but a job that uses one comes with its present value
            is_kept = _lists(other_files[user], (kind, number), point)
        if not is_kept:
            raise UserError(
                f"Loading {job.name} would change {kind}{number:03}, which job {user!r} may use. "
                "Give the point another variable, or first change that one at the pendant."
            )


def _lists(job_file: bytes | None, label: tuple[str, int], point: Position) -> bool:
    with suppress(UserError, KeyError):
        return parse_job(job_file or b"", "").positions[label].is_same_as(point)
    return False


class Borrower:
    """Saves each value before a job of Tandem's overwrites it, and puts it back."""

    def __init__(self, controller: Controller, ledger: Ledger) -> None:
        self._controller, self._ledger = controller, ledger

    def free_among(self, numbers: range, users: Mapping[int, str]) -> list[int]:
        """A job that may use any variable leaves only those that nobody has given a value."""
        unused = [number for number in numbers if number not in users]
        if ANY not in users:
            return unused
        return [number for number in unused if not self._loan_now(number).original]

    def borrow(self, job: Job) -> None:
        for number, point in listed_variables(job).items():
            loan = self._loan_now(number)
            if not loan.written:
                self._ledger.give_up(number, loan.original)
            self._ledger.loans[number] = loan._replace(written=[*loan.written, _as_written(point)])
        self._ledger.save()

    def still_set_for(self, job: Job) -> bool:
        points = listed_variables(job).items()
        return all(_matching(self._controller.variable(number), [_as_written(point)]) for number, point in points)

    def put_back(self, also_other_ports: bool = False) -> list[int]:
        """Returns the variables restored. One that no longer holds Tandem's point is someone else's by now."""
        own, restored = self._ledger, []
        for ledger in [own, *own.of_other_ports()] if also_other_ports else [own]:
            for number in ledger.owed:
                if ledger is not own and number in own.loans:
                    continue
                loan = ledger.loans[number]
                if _matching(present := self._controller.variable(number), loan.written):
                    self._controller.edit(partial(self._controller.set_variable, number, loan.original))
                    restored.append(number)
                elif ledger is own:
                    own.give_up(number, present)
                else:
                    continue  # it is another controller's
                del ledger.loans[number]
                ledger.save()
        return restored

    def _loan_now(self, number: int) -> Loan:
        """The value is read afresh, since a person may have set it at any time."""
        present, loan = self._controller.variable(number), self._ledger.loans.get(number)
        if loan and (written := _matching(present, loan.written)):
            return Loan(loan.original, written[:1])
        return Loan(present, [])


def _matching(value: str, written: list[list[float]]) -> list[list[float]]:
    """Those of a loan's points that a variable holds. An earlier release's ledger has only their first six numbers."""
    if not value or not (present := _position_in(value)).cartesian:
        return []
    return [point for point in written if same_numbers(_as_written(present)[: max(6, len(point))], point)]


def _as_written(point: Position) -> list[float]:
    return [*point.values, point.frame, point.posture, point.tool]


def _position_in(value: str) -> Position:
    """A variable's value is `0,S,L,U,R,B,T,tool` in pulses, or `1,frame,X,Y,Z,Rx,Ry,Rz,posture,tool`."""
    cartesian, *fields = map(float, value.split(","))
    if not cartesian:
        return Position(tuple(fields[:6]), False, tool=int(fields[6]))
    frame, *values, posture, tool = fields[:9]
    return Position(tuple(values), True, int(frame), int(posture), int(tool))
