"""INFORM job files (.JBI). A job keeps all its lines; only names, positions and their uses are interpreted."""

from __future__ import annotations

import codecs
import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from hw.support.errors import UserError
from hw.support.files import FilePath

ENCODING = "cp932", "surrogateescape"  # Shift-JIS; other bytes, such as a European pendant's, pass unchanged
MAX_JOB_BYTES = 2_000_000
MAX_LINE_BYTES = 1000
# The frames that a job names, by their numbers in host commands. User frame n is number n + 1.
FRAMES = {"BASE": 0, "ROBOT": 1, "TOOL": 26}
UNKNOWN_FRAME = -1

_COMMAND_NAME = re.compile(r"[^\x00-\x1f\x7f,*]{1,32}")
_NOT_IN_FILE_NAMES = re.compile(
    r'[\x00-\x1f<>:"/\\|?*%\udc80-\udcff]|^[.-]|^(?=(?:CON|PRN|AUX|NUL|COM\d|LPT\d)\b).', re.I
)
_NUMBER = r"[+-]?(?:\d{1,10}(?:\.\d{0,10})?|\.\d{1,10})"
_POSITION = re.compile(r"([A-Z]{1,2})(\d{1,6})=(.*)", re.ASCII)
_VALUES = re.compile(rf" *{_NUMBER} *(, *({_NUMBER} *)?)*", re.ASCII)
_POINT_USE = re.compile(r"(?<= )((?:B|E)?C)(\d{3,6})\b", re.ASCII)
_MOVE = re.compile(r"\s*S?MOV[JLCS] ")
_INDEX = re.compile(r" *[0-9]{1,3}")
_OPERANDS = {"///USER": _INDEX, "///TOOL": _INDEX, "///RCONF": re.compile(r" *[01]( *, *[01])*[ ,]*")}


class BrokenJob(UserError):
    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}, line {line}: {problem}.")


class Position(NamedTuple):
    """The same values in another frame or posture, or with another tool, put the arm somewhere else."""

    values: tuple[float, ...]
    cartesian: bool  # X, Y, Z and three angles, not encoder pulses
    frame: int = 0  # this and the posture are 0 for pulses, which need neither
    posture: int = 0
    tool: int = 0

    def is_same_as(self, other: Position) -> bool:
        return same_numbers(self.values, other.values) and self._replace(values=other.values) == other


class Job(NamedTuple):
    name: str
    header: tuple[str, ...]  # every line before NOP
    positions: dict[tuple[str, int], Position]  # by kind and number: ("C", 0), ("P", 100)
    instructions: tuple[str, ...]  # from NOP to END, so that an index is the controller's line number

    def text(self) -> str:
        return "".join(line + "\r\n" for line in self.header + self.instructions)

    def encode(self) -> bytes:
        return self.text().encode(*ENCODING)

    def field(self, keyword: str) -> str | None:
        """The rest of the first header line with this keyword, such as "SC,RW" for ATTR."""
        lines = (line.lstrip("/").partition(" ") for line in self.header if line.startswith("/"))
        return next((rest.strip() for word, _, rest in lines if word == keyword), None)

    def means_the_same_as(self, other: Job) -> bool:
        """Whether the two differ only as a controller may make them: in their headers, spacing and number formats."""
        return (
            self.name == other.name
            and list(map(_words, self.instructions)) == list(map(_words, other.instructions))
            and self.positions.keys() == other.positions.keys()
            and all(position.is_same_as(other.positions[label]) for label, position in self.positions.items())
        )


def _words(instruction: str) -> list[str | float]:
    parts = re.split(f"({_NUMBER})", "".join(instruction.split()))
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def same_numbers(one: Sequence[float], other: Sequence[float]) -> bool:
    """As far as a controller keeps them."""
    return all(abs(a - b) <= 0.011 for a, b in itertools.zip_longest(one, other, fillvalue=0.0))


def checked_name(name: str, to_read: bool = False) -> str:
    """A name that is safe in a command. Only one that is merely read may hold `*`, which DELETE takes for every job."""
    with suppress(UnicodeError):
        if name.encode(*ENCODING).strip() and _COMMAND_NAME.fullmatch(name.replace("*", "_") if to_read else name):
            return name
    raise UserError(f"{name!r:.50} is not a job name. Use up to 32 letters, digits, '-' and '_' (8 on an XRC).")


def file_stem(name: str) -> str:
    """The name with %XX in place of whatever some system does not allow in a file's name."""
    return _NOT_IN_FILE_NAMES.sub(lambda found: f"%{ord(found[0]) & 0xFF:02X}", name)


def read_job(path: FilePath) -> Job:
    with open(path, "rb") as file:
        return parse_job(file.read(MAX_JOB_BYTES + 1), str(path))


def parse_job(data: bytes, source: str) -> Job:
    lines = _numbered_lines(data, source)
    texts = [text.strip() for _, text in lines]

    def broken(index: int, problem: str) -> BrokenJob:
        return BrokenJob(source, lines[min(index, len(lines) - 1)][0] if lines else 1, problem)

    if texts[:1] != ["/JOB"]:
        raise broken(0, "a job file must begin with /JOB")
    keyword, _, name = "".join(texts[1:2]).partition(" ")
    if keyword != "//NAME" or not name.strip():
        raise broken(1, "expected //NAME and the job's name")
    if "//INST" not in texts:
        raise broken(texts.index("NOP") if "NOP" in texts else len(texts), "//INST is missing before the instructions")
    inst = texts.index("//INST")
    nop = next((index for index in range(inst, len(texts)) if not texts[index].startswith("/")), len(texts))
    if texts[nop : nop + 1] != ["NOP"]:
        raise broken(nop, "the instructions must begin with NOP")
    if "END" not in texts[nop:]:
        raise broken(len(texts), "END is missing; the file may have been cut short")
    if (end := texts.index("END", nop)) < len(texts) - 1:
        raise broken(end + 1, "nothing may follow END")

    job_frame = next((text.split()[1:] for text in texts[inst:nop] if re.match("/+FRAME ", text)), ["BASE"])
    positions = _positions(lines[2:inst], job_frame, source)
    for index in range(nop, end):
        for kind, number in _POINT_USE.findall(texts[index]) if _MOVE.match(texts[index]) else ():
            if (kind, int(number)) not in positions:
                raise broken(index, f"{kind}{number} is not listed under //POS")
    kept = tuple(text for _, text in lines)
    return Job(name.strip(), kept[:nop], positions, ("NOP", *kept[nop + 1 : end], "END"))


def _numbered_lines(data: bytes, source: str) -> list[tuple[int, str]]:
    if len(data) > MAX_JOB_BYTES:
        raise UserError(f"{source} is larger than the limit of {MAX_JOB_BYTES / 1e6:g} MB for a job.")
    if data.startswith(codecs.BOM_UTF8):
        raise BrokenJob(source, 1, "this is UTF-8 text; save it as ASCII or Shift-JIS")
    lines = []
    in_argument_notes = False  # the one place where an empty line means something
    for number, raw in enumerate(data.rstrip(b"\x1a").splitlines(), 1):
        text = raw.decode(*ENCODING)
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text):
            raise BrokenJob(source, number, "a job cannot hold control characters; save it as ASCII or Shift-JIS text")
        if len(raw) > MAX_LINE_BYTES:
            raise BrokenJob(source, number, f"the line is longer than {MAX_LINE_BYTES} bytes")
        if text.startswith("/"):
            in_argument_notes = text.rstrip() == "///COMMENT"
        if text.strip() or in_argument_notes:
            lines.append((number, text if text.lstrip().startswith("'") else text.rstrip()))
    return lines


def _positions(lines: list[tuple[int, str]], job_frame: list[str], source: str) -> dict[tuple[str, int], Position]:
    """`job_frame` is the words after FRAME, which hold where no ///POSTYPE is given, as on an ERC."""
    positions: dict[tuple[str, int], Position] = {}
    in_force = {"///POSTYPE": job_frame[0], "///USER": "".join(job_frame[1:]), "///TOOL": "0", "///RCONF": "0"}
    section, cartesian, promised, promised_on = "", False, 0, 3
    for number, line in lines:
        keyword, _, rest = line.strip().partition(" ")
        if re.match("//[^/]", keyword):
            section = keyword
        elif keyword in ("///PULSE", "///RECTAN"):
            cartesian = keyword == "///RECTAN"
        elif keyword in in_force:
            if keyword in _OPERANDS and not _OPERANDS[keyword].fullmatch(rest):
                raise BrokenJob(source, number, f"{keyword} cannot be followed by {rest!r:.40}")
            in_force[keyword] = rest.strip()
        elif keyword == "///NPOS":
            if not re.fullmatch(r" *[0-9]{1,6}(, *[0-9]{1,6})*", rest):
                raise BrokenJob(source, number, "///NPOS needs counts separated by commas")
            promised, promised_on = sum(map(int, rest.split(","))), number
        elif section == "//POS" and not keyword.startswith("/"):
            found = _POSITION.fullmatch(line.strip())
            if not found or not _VALUES.fullmatch(found[3]):
                raise BrokenJob(source, number, "expected a position, such as C0000=0,0,0,0,0,0")
            label = found[1], int(found[2])
            values = tuple(float(value) for value in found[3].split(",") if value.strip())
            if label in positions:
                raise BrokenJob(source, number, f"{found[1]}{found[2]} is listed twice")
            if label[0] in ("C", "P") and len(values) < 6:
                raise BrokenJob(source, number, f"{found[1]}{found[2]} has too few values")
            positions[label] = _position(values, cartesian, in_force)
    if promised != len(positions):
        raise BrokenJob(source, promised_on, f"///NPOS counts {promised} positions, but {len(positions)} are listed")
    return positions


def _position(values: tuple[float, ...], cartesian: bool, in_force: dict[str, str]) -> Position:
    """`in_force` holds what last followed each of the header's keywords."""
    tool = int(in_force["///TOOL"])
    if not cartesian:
        return Position(values, cartesian, tool=tool)
    frame = FRAMES.get(in_force["///POSTYPE"], UNKNOWN_FRAME)
    if in_force["///POSTYPE"] == "USER" and _INDEX.fullmatch(in_force["///USER"]):
        frame = int(in_force["///USER"]) + 1
    posture = sum(int(flag) << bit for bit, flag in enumerate(re.findall("[01]", in_force["///RCONF"])))
    return Position(values, cartesian, frame, posture, tool)
