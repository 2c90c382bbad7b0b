"""The controller's host commands, typed. After a lost reply, only those are repeated that do no harm twice."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import IntFlag
from typing import NamedTuple, TypeVar

from hw.motoman.codes import (
    NAME_EXISTS,
    NO_JOB_SELECTED,
    NO_POSITION,
    NO_SUCH_JOB,
    UNKNOWN_COMMAND,
    WRONG_MODE,
    Refused,
)
from hw.motoman.frames import COMMAND, DATA, JOB, JOB_REQUEST, RESULT, SIGNALS, SIGNALS_REQUEST, Message
from hw.motoman.inform import ENCODING, FRAMES, Job, checked_name, parse_job, same_numbers
from hw.motoman.line import Line, LineFormat, RecordedLine, SerialLine
from hw.motoman.link import Timing
from hw.motoman.session import LinkFault, NoController, Session, Unanswered, unreadable
from hw.motoman.settings import ControllerConfig
from hw.support.errors import Fault, UserError

TRIES = 8
POSITION_VARIABLE = 4  # the type that SAVEV and LOADV take
Value = TypeVar("Value")


class Status(IntFlag):
    """The two bytes of RSTATS, the first in the low bits."""

    STEP = 1 << 0
    ONE_CYCLE = 1 << 1
    AUTO = 1 << 2
    RUNNING = 1 << 3
    SAFETY_SPEED = 1 << 4
    TEACH = 1 << 5
    PLAY = 1 << 6
    REMOTE = 1 << 7
    PANEL_HOLD = 1 << 8
    PENDANT_HOLD = 1 << 9
    EXTERNAL_HOLD = 1 << 10
    COMMAND_HOLD = 1 << 11
    ALARM = 1 << 12
    ERROR = 1 << 13
    SERVO_ON = 1 << 14


class Pose(NamedTuple):
    position_mm: tuple[float, ...]
    angles_deg: tuple[float, ...]
    posture: int = 0  # which of the arm's solutions reaches the pose, as six flags
    tool: int = 0

    def shifted(self, offset_mm: Sequence[float]) -> Pose:
        return self._replace(position_mm=tuple(mm + by for mm, by in zip(self.position_mm, offset_mm)))

    def offset_from(self, other: Pose) -> tuple[float, ...]:
        return tuple(round(mm - origin, 3) for mm, origin in zip(self.position_mm, other.position_mm))


class Cursor(NamedTuple):
    job: str
    line: int  # 0 is NOP


class Alarms(NamedTuple):
    error: int
    codes: tuple[int, ...]


class Controller:
    def __init__(self, line: Line, config: ControllerConfig) -> None:
        if config.transcript:
            line = RecordedLine(line, config.transcript)
        timing = Timing(config.answer_timeout_s, config.link_retries, byte_s=line.byte_s)
        self.session = Session(line, timing, config.reply_timeout_s)
        self._frame = FRAMES[config.pose_frame.upper()]
        self._edits_need_teach = False
        self._group_count = 8  # for one group of signals: 8 where a controller counts bits, and 1 where bytes

    @classmethod
    def open(cls, config: ControllerConfig) -> Controller:
        if not config.controller_port:
            raise UserError("Set controller_port to the controller's serial port, such as COM3 or /dev/ttyUSB0.")
        return cls(SerialLine(config.controller_port, LineFormat.parse(config.controller_format)), config)

    def close(self) -> None:
        self.session.line.close()

    # Reads

    def status(self) -> Status:
        return self._read("RSTATS", _status)

    def alarms(self) -> Alarms:
        return self._read("RALARM", _alarms)

    def pose(self) -> Pose:
        return self._read(f"RPOSC {self._frame},0", _pose)

    def cursor(self) -> Cursor:
        try:
            return self._read("RJSEQ", _cursor)
        except Refused as refusal:
            if refusal.code != NO_JOB_SELECTED:
                raise
        return Cursor("", 0)

    def variable(self, number: int) -> str:
        """A P variable's value, in the form that `set_variable` takes. Empty if it has none."""
        try:
            return self._read(f"SAVEV {POSITION_VARIABLE},{number:d}", _variable)
        except Refused as refusal:
            if refusal.code == UNKNOWN_COMMAND:
                raise UserError(
                    "This controller has no SAVEV, so Tandem cannot check or back up its P variables. "
                    "Use taught points instead (for a run, set job_points to taught)."
                ) from None
            if refusal.code != NO_POSITION:
                raise
        return ""

    def job_names(self) -> list[str]:
        return self._read("RJDIR *", lambda text: [name.strip() for name in re.split("[,\r\n]", text) if name.strip()])

    def download(self, name: str) -> bytes:
        """The job's file, byte for byte."""
        request = Message(JOB_REQUEST, _line(checked_name(name, to_read=True)))
        return self._repeat(request, f"to send job {name!r}", JOB, lambda text: text.partition(b"\r")[2])

    def signals(self, address: int) -> list[bool]:
        """The group of eight that has this address. The last digit of an address is the place in its group."""
        request = Message(SIGNALS_REQUEST, _line(f"{address - address % 10:d},{self._group_count}"))
        groups = self._repeat(
            request, f"to read signal {address}", DATA, lambda text: bytes(map(int, text.split(b",")))
        )
        if len(groups) > 1:
            self._group_count = 1
        return [bool(groups[0] >> place & 1) for place in range(8)]

    # Actions

    def set_signal(self, address: int, on: bool) -> None:
        """Signals are written in groups, so the other seven are read first. Reads it back, to be sure."""
        for _ in range(TRIES):
            signals = self.signals(address)
            if signals[address % 10] == on:
                return
            signals[address % 10] = on
            group = sum(signal << place for place, signal in enumerate(signals))
            request = Message(SIGNALS, _line(f"{address - address % 10:d},{self._group_count},{group:d}"))
            self._repeat(request, f"to write signal {address}", RESULT, lambda text: None)
        raise Fault(f"The controller does not keep signal {address} as it is written. Check gripper_signal.")

    def servos(self, on: bool) -> None:
        self._act(f"SVON {on:d}")

    def hold(self, on: bool) -> None:
        self._act(f"HOLD {on:d}")

    def hold_at_once(self) -> None:
        """Sends HOLD ahead of everything else. Only `status` tells whether it worked."""
        self.session.send_at_once(Message(COMMAND, _line("HOLD 1")))

    def teach_mode(self, on: bool) -> None:
        self._act(f"MODE {1 if on else 2}")

    def one_cycle(self) -> None:
        """Makes a job end at END. In the auto cycle it could start over."""
        self._act("CYCLE 2")

    def set_variable(self, number: int, value: str) -> None:
        """Reads it back, to be sure."""
        if not _VARIABLE.fullmatch(value):
            raise UserError(f"{value!r:.80} is not the value of a P variable.")
        for _ in range(TRIES):
            self._act(f"LOADV {POSITION_VARIABLE},{number:d},{value}")
            if same_numbers(_numbers(self.variable(number) or "nan"), _numbers(value)):
                return
        raise Fault(f"The controller does not keep {value} in P{number:03}. Set it at the pendant.")

    def edit(self, change: Callable[[], None]) -> None:
        """Makes a change to jobs or variables, in teach mode on a controller that allows it in no other."""
        if not self._edits_need_teach:
            try:
                change()
                return
            except Refused as refusal:
                if refusal.code != WRONG_MODE:
                    raise
                self._edits_need_teach = True
        # Teach mode or live servos are a person's doing here, and theirs to end.
        if self.status() & (Status.TEACH | Status.SERVO_ON):
            change()
            return
        self.teach_mode(True)
        try:
            change()
        finally:
            with self.session.interrupted_by(None):
                self.teach_mode(False)

    def move_to(self, pose: Pose, speed_mm_s: float) -> None:
        """Begins a straight move. Like `start`, it is sent at most once."""
        numbers = [f"{mm:.3f}" for mm in pose.position_mm] + [f"{angle:.2f}" for angle in pose.angles_deg]
        operands = f"0,{speed_mm_s:.1f},{self._frame},{','.join(numbers)},{pose.posture:d},{pose.tool:d},0,0,0,0,0,0"
        self._act_once(Message(COMMAND, _line(f"MOVL {operands}")), "to move")

    def start(self, name: str) -> float:
        """Starts a job from its top, and returns when it did. `Unanswered` means that the job may be running."""
        self._act_once(Message(COMMAND, _line(f"START {checked_name(name)}")), f"to start job {name}")
        return self.session.delivered_at

    def delete(self, name: str) -> None:
        """Deletes one job, if it is there."""
        try:
            self._act(f"DELETE {checked_name(name)}")
        except Refused as refusal:
            if refusal.code != NO_SUCH_JOB:
                raise

    def upload(self, job: Job) -> None:
        """Loads a job under a name that the caller knows to be free, and reads it back to be sure of every line."""
        request = Message(JOB, _line(checked_name(job.name)) + job.encode())
        maybe_loaded, last_code = False, 0
        for _ in range(TRIES):
            try:
                self._act_once(request, f"job {job.name}")
            except Unanswered:
                maybe_loaded = True
                continue
            except Refused as refusal:
                if refusal.code not in (NAME_EXISTS, last_code) and self.session.noisy:
                    last_code = refusal.code  # the job may have been damaged on its way
                    continue
                if refusal.code != NAME_EXISTS or not maybe_loaded:
                    raise
            with suppress(UserError):
                if parse_job(self.download(job.name), job.name).means_the_same_as(job):
                    return
            self.delete(job.name)
            if not self.session.noisy:
                break
        remedy = "Check the cable."
        if not self.session.noisy:
            remedy = "This controller may not let a job set its P variables; if so, set job_points to taught."
        raise Fault(f"Job {job.name} does not read back as it was sent, so it was not kept. {remedy}")

    def _read(self, command: str, parse: Callable[[str], Value]) -> Value:
        request = Message(COMMAND, _line(command))
        return self._repeat(request, command, DATA, lambda text: parse(text.decode(*ENCODING).strip()))

    def _act(self, command: str) -> None:
        self._repeat(Message(COMMAND, _line(command)), command, RESULT, lambda text: None)

    def _repeat(self, request: Message, what: str, heading: str, parse: Callable[[bytes], Value]) -> Value:
        """Asks until there is a reply to believe.

        The checksum is a plain sum, so two errors in one block can cancel. On a line that has shown noise, data and
        refusals are therefore believed only when they have come twice.
        """
        replies: list[Message] = []
        fault = LinkFault(f"The replies to {what} keep changing. Check the cable to the controller.")
        for _ in range(TRIES * 2):
            try:
                reply = self.session.exchange(request)
            except NoController:
                raise
            except LinkFault as error:
                fault = error
                if replies.count(_NO_REPLY) == TRIES - 1:
                    break
                reply = _NO_REPLY
            else:
                if reply in replies or reply == _DONE or not self.session.noisy:
                    return _understood(reply, what, heading, parse)
            replies.append(reply)
        raise fault

    def _act_once(self, request: Message, what: str) -> None:
        """Tries again only while it is certain that the controller has not had the request."""
        for tries_left in reversed(range(TRIES)):
            try:
                _understood(self.session.exchange(request), what, RESULT, lambda text: None)
                return
            except LinkFault as fault:
                if isinstance(fault, (NoController, Unanswered)) or not tries_left:
                    raise


_DONE, _NO_REPLY = Message(RESULT, b"0000\r"), Message("", b"")
_FIELD = r"(,[+-]?\d{1,12}(\.\d*)?)"
_VARIABLE = re.compile(rf"0{_FIELD}{{7,}}|1{_FIELD}{{9,}}", re.ASCII)  # in pulses, or Cartesian


def _line(text: str) -> bytes:
    return text.encode(*ENCODING) + b"\r"


def _understood(reply: Message, what: str, heading: str, parse: Callable[[bytes], Value]) -> Value:
    """Only the heading tells data from an error code: a job may well be called 4040."""
    with suppress(ValueError):
        if reply.heading == RESULT and int(reply.text):
            raise Refused(what, int(reply.text))
        if reply.heading == heading:
            return parse(reply.text)
    raise Unanswered(unreadable(what, reply))


def _status(text: str) -> Status:
    first, second = map(int, text.split(","))
    return Status(int.from_bytes(bytes([first, second]), "little"))


def _alarms(text: str) -> Alarms:
    """The error and its data, then four or more pairs of an alarm and its data. Some leave out the error's data."""
    numbers = [int(field) for field in text.split(",")]
    if len(numbers) < 9:
        raise ValueError(text)
    first_alarm = 1 if len(numbers) % 2 else 2
    return Alarms(numbers[0], tuple(code for code in numbers[first_alarm::2] if code))


def _pose(text: str) -> Pose:
    fields = text.split(",")
    x, y, z, *angles = numbers = [float(field) for field in fields[:6]]
    rest = fields[6:]
    if rest and "." in rest[0]:  # the elbow angle, from controllers that also take arms of seven axes
        rest = rest[1:]
    posture, tool = map(int, rest[:2])
    if not all(abs(number) < 1e5 for number in numbers):
        raise ValueError(text)
    return Pose((x, y, z), tuple(angles), posture, tool)


def _cursor(text: str) -> Cursor:
    name, line, *_ = text.split(",")
    return Cursor(name.strip(), int(line))


def _variable(text: str) -> str:
    value = text.replace(" ", "")
    if not _VARIABLE.fullmatch(value):
        raise ValueError(text)
    return value


def _numbers(text: str) -> list[float]:
    return [float(field) for field in text.split(",")]
