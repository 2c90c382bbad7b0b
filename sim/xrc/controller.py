"""The emulated XRC's commands, interlocks and job memory: a request goes in, a reply comes out."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable

from hw.motoman.controller import Status
from hw.motoman.frames import COMMAND, DATA, JOB, JOB_REQUEST, RESULT, SIGNALS, SIGNALS_REQUEST, Message
from hw.motoman.inform import ENCODING, FRAMES, Job, Position, parse_job
from hw.support.errors import UserError
from sim.xrc.playback import TOP_SPEED_MM_S, Playback, speed_of
from sim.xrc.scale import BagOverPan
from sim.xrc.settings import CellConfig
from sim.xrc.signals import Signals

HOME_JOB = (
    b"/JOB\n//NAME HOME\n//POS\n///NPOS 1,0,0,0,0,0\n///TOOL 0\n///POSTYPE PULSE\n///PULSE\nC0000=0,0,0,0,0,0\n"
    b"//INST\n///DATE 2005/06/01 09:00\n///ATTR SC,RW\n///GROUP1 RB1\nNOP\nMOVJ C0000 VJ=10.00\nEND\n"
)
INTERLOCKS = {
    Status.TEACH: 2080,
    Status.PENDANT_HOLD: 2020,
    Status.PANEL_HOLD: 2030,
    Status.EXTERNAL_HOLD: 2040,
    Status.COMMAND_HOLD: 2050,
}
CYCLES = (Status.STEP, Status.ONE_CYCLE, Status.AUTO)


class _Refusal(Exception):
    """Carries an error code."""


def _refuse(code: int, when: object) -> None:
    if when:
        raise _Refusal(code)


def _choice(operand: str, *allowed: int) -> int:
    _refuse(1012, operand not in map(str, allowed))
    return int(operand)


def _require_numbers(operands: tuple[str, ...]) -> None:
    _refuse(1012, not all(re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]*)?", operand) for operand in operands))


@functools.cache
def _interlock_of(status: Status) -> int:
    servo_code = 0 if Status.SERVO_ON in status else 2070
    return next((code for flag, code in INTERLOCKS.items() if flag in status), servo_code)


def _variable_number(kind: str, number: str) -> int:
    """Only P variables are emulated."""
    _refuse(1012, kind != "4" or not re.fullmatch("[0-9]{1,3}", number))
    return int(number)


def _header_of(point: Position) -> list[str]:
    """The lines of a job that give the positions after them this one's tool, frame and posture."""
    tool = f"///TOOL {point.tool}"
    if not point.cartesian:
        return [tool, "///POSTYPE PULSE", "///PULSE"]
    frame = next((name for name, number in FRAMES.items() if number == point.frame), "USER")
    user = [f"///USER {point.frame - 1}"] if frame == "USER" else []
    flags = ",".join(str(point.posture >> bit & 1) for bit in range(8))
    return [*user, tool, f"///POSTYPE {frame}", "///RECTAN", f"///RCONF {flags}"]


class Xrc:
    """Its public attributes are the pendant: a test may set `status`, `alarm`, `emergency_stop` and `tool`."""

    def __init__(self, config: CellConfig, pan: BagOverPan) -> None:
        self.status = Status.ONE_CYCLE | Status.PLAY | Status.REMOTE
        self.alarm = 0
        self.emergency_stop = False
        self.tool = config.rig.centre_tool
        self.jobs = {"HOME": parse_job(HOME_JOB, "HOME")}
        self.playback = Playback(config, pan.shake)
        self.signals = Signals(config.rig, pan.bench, lambda: self.playback.pose(self._now))
        self.starts = 0
        self._speed_unit, self._quirks, self._pan = config.rig.jobs.job_speed_unit, config.flaws.xrc_quirks, pan
        self._now = 0.0
        # Each command's method, and how many operands it takes.
        self._commands: dict[str, tuple[Callable[..., str | None], tuple[int, ...]]] = {
            "RSTATS": (self._read_status, (0,)),
            "RALARM": (self._read_alarms, (0,)),
            "RPOSJ": (lambda: ",".join("0" * 12), (0,)),
            "RPOSC": (self._read_pose, (2,)),
            "RJSEQ": (self._read_cursor, (0,)),
            "RJDIR": (self._read_names, (1,)),
            "SVON": (self._servos, (1,)),
            "HOLD": (self._hold, (1,)),
            "RESET": (self._reset, (0,)),
            "CANCEL": (lambda: None, (0,)),
            "MODE": (self._mode, (1,)),
            "CYCLE": (self._cycle, (1,)),
            "HLOCK": (lambda on: _refuse(1012, on not in ("0", "1")), (1,)),
            "MDSP": (lambda text: _refuse(1013, len(text) > 30), (1,)),
            "START": (self._start, (0, 1)),
            "JSEQ": (self._select, (2,)),
            "SETMJ": (self._select, (1,)),
            "DELETE": (self._delete, (1,)),
            "MOVL": (self._move, (17,)),
            "IMOV": (lambda *operands: self._move(*operands, relative=True), (17,)),
        }
        if "no_savev" not in self._quirks:
            self._commands.update(SAVEV=(self._read_variable, (2,)), LOADV=(self._write_variable, (10, 12)))

    def advance(self, now: float) -> None:
        """Lets the arm move until `now`, unless something set at the pendant has stopped it."""
        if self.emergency_stop or self.alarm:
            self.status &= ~Status.SERVO_ON
        if self.playback.running and self._interlock():
            self.playback.halt(self._now)
        self._now = max(self._now, now)
        self.playback.advance(self._now)

    def set_flag(self, flag: Status, on: bool) -> None:
        self.status = self.status | flag if on else self.status & ~flag

    def handle(self, request: Message) -> Message:
        first_line, _, rest = request.text.partition(b"\r")
        text = first_line.decode(*ENCODING)
        try:
            _refuse(2100, Status.REMOTE not in self.status and text != "RSTATS")
            if request.heading == JOB_REQUEST:
                return Message(JOB, first_line + b"\r" + self._saved(text))
            if request.heading == JOB:
                self._load(text, rest)
            elif (data := self._command(request.heading, text, rest)) is not None:
                spaced = data.replace(",", ", ") if "spaces" in self._quirks else data
                return Message(DATA, spaced.encode(*ENCODING) + b"\r")
            code = 0
        except _Refusal as refusal:
            code = refusal.args[0]
        return Message(RESULT, b"%04d\r" % code)

    def _command(self, heading: str, text: str, rest: bytes) -> str | None:
        if heading in (SIGNALS, SIGNALS_REQUEST):
            return self._transfer_signals(heading, text)
        word, _, operand_text = text.partition(" ")
        _refuse(1010, heading != COMMAND or word not in self._commands or rest.strip(b"\r"))
        method, counts = self._commands[word]
        operands = [operand.strip() for operand in operand_text.split(",")] if operand_text else []
        _refuse(1011, len(operands) not in counts)
        return method(*operands)

    def _transfer_signals(self, heading: str, text: str) -> str | None:
        _refuse(1012, not re.fullmatch(r"[0-9]{0,4}0(,[0-9]{1,3})+", text))
        first, count, *groups = map(int, text.split(","))
        if "counts_bits" in self._quirks:
            _refuse(1012, count % 8)
            count //= 8
        _refuse(1011, not count or len(groups) != (count if heading == SIGNALS else 0))
        _refuse(1012, max(groups, default=0) > 255)
        addresses = range(first, first + 10 * count, 10)
        for address, group in zip(addresses, groups):
            self.signals.write(address, group)
        return None if groups else ",".join(str(self.signals.read(address)) for address in addresses)

    def _interlock(self) -> int:
        """The code that forbids motion now, or 0."""
        return 2060 if self.alarm else _interlock_of(self.status)

    def _require_free_to_move(self) -> None:
        _refuse(2010, self.playback.running)
        _refuse(self._interlock(), self._interlock())

    def _read_status(self) -> str:
        bits = int(self.status)
        if self.playback.running:
            bits |= Status.RUNNING.value
        if self.alarm:
            bits |= Status.ALARM.value
        return f"{bits & 0xFF},{bits >> 8}"

    def _read_alarms(self) -> str:
        error = "0" if "terse_alarms" in self._quirks else "0,0"
        empty_pairs = 4 if "long_alarms" in self._quirks else 3
        return f"{error},{self.alarm},0" + ",0,0" * empty_pairs

    def _read_pose(self, frame: str, external: str) -> str:
        _choice(frame, 0, 1)
        pose = "{:.3f},{:.3f},{:.3f},{:.2f},{:.2f},{:.2f}".format(*self.playback.pose(self._now))
        elbow = ",0.0000" if "elbow_angle" in self._quirks else ""
        return f"{pose}{elbow},0,{self.tool}" + ",0" * 6 * _choice(external, 0, 1)

    def _read_variable(self, kind: str, number: str) -> str:
        index = _variable_number(kind, number)
        _refuse(4130, index not in self.playback.variables)
        point = self.playback.variables[index]
        if point.cartesian:
            values = ",".join(f"{value:.3f}" for value in point.values[:6])
            return f"1,{point.frame},{values},{point.posture},{point.tool}"
        return f"0,{','.join(f'{value:.0f}' for value in point.values[:6])},{point.tool}"

    def _write_variable(self, kind: str, number: str, form: str, *fields: str) -> None:
        index, cartesian = _variable_number(kind, number), bool(_choice(form, 0, 1))
        _refuse(1011, len(fields) != (9 if cartesian else 7))
        _require_numbers(fields)
        _refuse(2060, self.alarm)
        frame, *values, posture, tool = map(float, fields if cartesian else ("0", *fields[:6], "0", fields[6]))
        self.playback.variables[index] = Position(tuple(values), cartesian, int(frame), int(posture), int(tool))

    def _read_cursor(self) -> str:
        job, line = self.playback.job, self.playback.line
        return f"{job.name if job else ''},{line},{min(line, 999)}"

    def _read_names(self, parent: str) -> str:
        names = sorted(self.jobs) if parent == "*" else [self._job(parent).name]
        return "\r".join(",".join(names[first : first + 20]) for first in range(0, len(names), 20))

    def _servos(self, on: str) -> None:
        if _choice(on, 0, 1):
            _refuse(2060, self.alarm)
            _refuse(3450, self.emergency_stop)
            self.status |= Status.SERVO_ON
        else:
            self.status &= ~Status.SERVO_ON
            self._pan.refill()  # the emulated operator steps in as soon as it is safe

    def _hold(self, on: str) -> None:
        self.set_flag(Status.COMMAND_HOLD, _choice(on, 0, 1) == 1)

    def _reset(self) -> None:
        self.alarm = 0

    def _mode(self, mode: str) -> None:
        chosen = Status.TEACH if _choice(mode, 1, 2) == 1 else Status.PLAY
        _refuse(2010, self.playback.running)
        self.status = self.status & ~(Status.TEACH | Status.PLAY | Status.SERVO_ON) | chosen

    def _cycle(self, cycle: str) -> None:
        chosen = CYCLES[_choice(cycle, 1, 2, 3) - 1]
        for flag in CYCLES:
            self.set_flag(flag, flag is chosen)
        self.playback.repeats = Status.AUTO in self.status

    def _select(self, name: str, line: str = "0") -> None:
        _refuse(2010, self.playback.running)
        _refuse(2060, self.alarm)
        job = self._job(name)
        self.playback.job, self.playback.line = job, _choice(line, *range(len(job.instructions)))

    def _start(self, name: str = "") -> None:
        self._require_free_to_move()
        if name:
            self._select(name)
        _refuse(4060, not self.playback.job)
        self.starts += 1
        self._pan.falls, self._pan.hidden = [], []
        self.playback.repeats = Status.AUTO in self.status
        self.playback.start(self._now)

    def _move(self, *operands: str, relative: bool = False) -> None:
        _require_numbers(operands)
        _kind, speed_mm_s, _frame, *target = map(float, operands[:9])
        _refuse(1012, not 0 < speed_mm_s <= TOP_SPEED_MM_S)
        self._require_free_to_move()
        origin = self.playback.pose(self._now) if relative else [0.0] * 6
        self.playback.move(self._now, tuple(map(math.fsum, zip(origin, target))), speed_mm_s)

    def _job(self, name: str) -> Job:
        _refuse(4040, name not in self.jobs)
        return self.jobs[name]

    def _require_editable(self) -> None:
        _refuse(2080, "edits_need_teach" in self._quirks and Status.TEACH not in self.status)

    def _delete(self, name: str) -> None:
        self._require_editable()
        for job in list(self.jobs.values()) if name == "*" else [self._job(name)]:
            if job is self.playback.job:
                _refuse(2010, self.playback.running)
                _refuse(2090, "keeps_selected_job" in self._quirks)
                self.playback.job, self.playback.line = None, 0
            del self.jobs[job.name]

    def _load(self, name: str, content: bytes) -> None:
        self._require_editable()
        _refuse(4030, name in self.jobs)
        _refuse(5130, b"\r\nNOP\r\n" not in content or not content.endswith(b"\r\nEND\r\n"))
        try:
            job = parse_job(content, name)
        except UserError:
            raise _Refusal(5170) from None
        _refuse(5170, job.name != name)
        _refuse(5200, any((speed_of(line, self._speed_unit) or 0) > TOP_SPEED_MM_S for line in set(job.instructions)))
        taught_cartesian = any(point.cartesian for (kind, _), point in job.positions.items() if kind == "C")
        _refuse(4490, taught_cartesian and "no_relative_jobs" in self._quirks)
        room = 500 if "small_memory" in self._quirks else 50_000
        _refuse(4010, sum(len(stored.instructions) for stored in (job, *self.jobs.values())) > room)
        self.jobs[name] = job
        for (kind, number), point in job.positions.items():
            if kind == "P" and not ("keeps_variables" in self._quirks and number in self.playback.variables):
                self.playback.variables[number] = point

    def _saved(self, name: str) -> bytes:
        """P variables belong to no job, so a saved job shows their present values."""
        job = self._job(name)

        def refreshed(found: re.Match[str]) -> str:
            number = int(found[1])
            listed, present = job.positions.get(("P", number)), self.playback.variables.get(number)
            if not listed or not present or present == listed:
                return found[0]
            line = f"P{found[1]}={','.join(map(str, present.values))}"
            if _header_of(present) == _header_of(listed):
                return line
            return "\r\n".join([*_header_of(present), line, *_header_of(listed)])

        return re.sub(r"(?m)^P(\d+)=[^\r]*", refreshed, job.text()).encode(*ENCODING)
