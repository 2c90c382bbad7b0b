"""What Tandem has changed on a controller, kept on disk so that it can be undone after a crash."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from hw.motoman.inform import file_stem
from hw.support.errors import Fault, UserError
from hw.support.files import config_folder, read_document, write_json


def variable_names(numbers: list[int]) -> str:
    return ", ".join(f"P{number:03}" for number in numbers)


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

    def save(self) -> None:
        if not self.path:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            loans = {str(number): loan._asdict() for number, loan in self.loans.items()}
            write_json(self.path, {"jobs": self.jobs, "variables": loans})
        except OSError as error:
            raise Fault(f"Cannot write {self.path}: {error.strerror}. It holds the backup of P variables.") from None

    def _load(self, path: Path) -> None:
        document = read_document(path)
        try:
            self.jobs = [str(name) for name in document["jobs"]]
            for number, loan in document["variables"].items():
                written = [[float(value) for value in pose] for pose in loan["written"]]
                self.loans[int(number)] = Loan(str(loan["original"]), written)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise UserError(f"{path} is damaged. Put its P variables back at the pendant, then delete it.") from None
