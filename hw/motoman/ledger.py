"""What Tandem has changed on a controller, kept on disk so that it can be undone after a crash."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hw.motoman.inform import file_stem
from hw.support.cli import say
from hw.support.errors import Fault, UserError
from hw.support.files import config_folder, read_document, write_json


def variable_names(numbers: list[int]) -> str:
    return ", ".join(f"P{number:03}" for number in numbers)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise Fault(f"Cannot write {path}: {error.strerror}. It holds the backup of P variables.") from None


class Loan(NamedTuple):
    """One borrowed P variable."""

    original: str  # as the controller gave it; empty if it had no value
    written: list[list[float]]  # the points of Tandem's that it may hold now: pose, frame, posture and tool


class Ledger:
    """Without a path it lasts as long as this program, as an emulated controller does."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.jobs: list[str] = []
        self.loans: dict[int, Loan] = {}
        if path and path.exists():
            self._load(path)

    @classmethod
    def of_port(cls, port: str) -> Ledger:
        return cls(Path(config_folder(), "motoman", file_stem(port) + ".json"))

    def of_other_ports(self) -> list[Ledger]:
        """An adapter that is plugged in again may come back under another name."""
        paths = sorted(self.path.parent.glob("*.json")) if self.path else []
        return [Ledger(path) for path in paths if path != self.path]

    @property
    def owed(self) -> list[int]:
        """The variables whose values have yet to be put back."""
        return sorted(number for number, loan in self.loans.items() if loan.original)

    def reminder(self) -> str:
        names = variable_names(self.owed)
        return f"Tandem has yet to put back {names}. Its next run does, or 'tandem motoman restore'."

    def give_up(self, number: int, present: str) -> None:
        """Keeps on file the old value of a variable that seems to have been set by a person, in case it was not."""
        if not self.path or number not in self.owed or present == self.loans[number].original:
            return
        path = self.path.with_suffix(".old-values.txt")
        with _writing(path), path.open("a", encoding="utf-8") as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M')} P{number:03} was {self.loans[number].original}\n")
        with suppress(OSError):  # the terminal may be gone
            say(f"P{number:03} was changed while Tandem had it, and keeps its new value. Its old one is in {path}")

    def save(self) -> None:
        if self.path:
            loans = {str(number): loan._asdict() for number, loan in self.loans.items()}
            with _writing(self.path):
                write_json(self.path, {"jobs": self.jobs, "variables": loans})

    def _load(self, path: Path) -> None:
        document = read_document(path)
        try:
            self.jobs = [str(name) for name in document["jobs"]]
            for number, loan in document["variables"].items():
                written = [[float(value) for value in pose] for pose in loan["written"]]
                self.loans[int(number)] = Loan(str(loan["original"]), written)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise UserError(f"{path} is damaged. Put its P variables back at the pendant, then delete it.") from None
