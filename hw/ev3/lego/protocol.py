"""LEGO's direct commands: short programs of byte codes that a brick runs one at a time, and answers with their globals.

No operation used here waits, so no command keeps a stop from the motors.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

WITH_ANSWER, WITHOUT_ANSWER, ANSWERED = 0x00, 0x80, 0x02
COMMAND_HEAD = struct.Struct("<HHBH")  # the length of all that follows it, a counter, a type, the bytes of globals
ANSWER_HEAD = struct.Struct("<HHB")

# Operations, by their names in LEGO's bytecodes.h. Some have a subcode as their first argument.
PROGRAM_INFO, GET_STATUS = 0x0C, 22
UI_READ, GET_VBATT, GET_FW_VERS, GET_LBATT = 0x81, 1, 10, 18
UI_BUTTON, PRESSED = 0x83, 9
KEEP_ALIVE = 0x90
SOUND, TONE = 0x94, 1
INPUT_DEVICE_LIST, INPUT_READEXT = 0x98, 0x9E
OUTPUT_STOP, OUTPUT_POLARITY, OUTPUT_TIME_POWER, OUTPUT_TIME_SPEED, OUTPUT_GET_COUNT = 0xA3, 0xA7, 0xAD, 0xAF, 0xB3
COM_GET, GET_BRICKNAME = 0xD3, 13

KEEP_MODE, NO_DEVICE, STOPPED = -1, 126, 0x40
FIRST_MOTOR = 16  # in the list of devices, after the sensors of four chained bricks
BUTTONS = ("up", "centre", "down", "right", "left", "back")  # numbered from 1
_LAYER, _USER_SLOT, _KEEP_TYPE, _IN_UNITS = 0, 1, 0, 0x13
_BRAKE_MS = 60_000
_VOLUME_PERCENT = 50

_TEXT_BYTES = 32
_IDENTITY = struct.Struct(f"{_TEXT_BYTES}s{_TEXT_BYTES}s")
_INPUTS = struct.Struct("<4i8ffBB6?xx20B")  # as `ask_inputs` places them
IDENTITY_BYTES, INPUTS_BYTES = _IDENTITY.size, _INPUTS.size


class Global(int):
    """An argument that says where in the answer a result goes."""


class Identity(NamedTuple):
    name: str
    firmware: str


class Inputs(NamedTuple):
    counts: Sequence[int]  # of the motors A to D
    values: Sequence[float]  # two for each of the ports 1 to 4, in the sensor's units. NaN where there is none
    battery_v: float
    battery_percent: int
    program_runs: bool  # one of the user's, started from the brick's menu
    pressed: frozenset[str]
    motor_types: Sequence[int]
    sensor_types: Sequence[int]


def operation(code: int, *arguments: int) -> bytes:
    return bytes([code]) + b"".join(map(_argument, arguments))


def _argument(value: int) -> bytes:
    if isinstance(value, Global):
        return bytes([0x60 + value]) if value < 32 else bytes([0xE1, value])
    if -32 < value < 32:
        return bytes([value & 0x3F])
    return struct.pack("<Bb", 0x81, value) if -128 < value < 128 else struct.pack("<Bi", 0x83, value)


def command(counter: int, operations: bytes, answer_bytes: int | None) -> bytes:
    kind = WITHOUT_ANSWER if answer_bytes is None else WITH_ANSWER
    return COMMAND_HEAD.pack(COMMAND_HEAD.size - 2 + len(operations), counter, kind, answer_bytes or 0) + operations


def message_bytes(start: bytes) -> int:
    """Of a whole command or answer, from its first two."""
    return 2 + int.from_bytes(start[:2], "little")


def ask_identity() -> bytes:
    name = operation(COM_GET, GET_BRICKNAME, _TEXT_BYTES, Global(0))
    return name + operation(UI_READ, GET_FW_VERS, _TEXT_BYTES, Global(_TEXT_BYTES))


def parse_identity(answer: bytes) -> Identity:
    texts = [text.partition(b"\0")[0].decode("utf-8", "replace") for text in _IDENTITY.unpack(answer)]
    return Identity(*["".join(filter(str.isprintable, text)).strip() for text in texts])


def ask_inputs(modes: Sequence[int]) -> bytes:
    """It also puts each sensor in its mode, and keeps the brick awake."""
    operations = [operation(OUTPUT_GET_COUNT, _LAYER, port, Global(4 * port)) for port in range(4)]
    for port, mode in enumerate(modes):
        results = Global(16 + 8 * port), Global(20 + 8 * port)
        operations.append(operation(INPUT_READEXT, _LAYER, port, _KEEP_TYPE, mode, _IN_UNITS, len(results), *results))
    operations += [
        operation(UI_READ, GET_VBATT, Global(48)),
        operation(UI_READ, GET_LBATT, Global(52)),
        operation(PROGRAM_INFO, GET_STATUS, _USER_SLOT, Global(53)),
        *[operation(UI_BUTTON, PRESSED, index + 1, Global(54 + index)) for index in range(len(BUTTONS))],
        operation(KEEP_ALIVE, Global(60)),
        operation(INPUT_DEVICE_LIST, FIRST_MOTOR + 4, Global(62), Global(61)),
    ]
    return b"".join(operations)


def parse_inputs(answer: bytes) -> Inputs:
    fields = _INPUTS.unpack(answer)
    battery_v, battery_percent, status = fields[12:15]
    pressed, types = frozenset(name for name, down in zip(BUTTONS, fields[15:21]) if down), fields[21:]
    return Inputs(
        fields[:4], fields[4:12], battery_v, battery_percent, status != STOPPED, pressed, types[FIRST_MOTOR:], types[:4]
    )


def run_timed(code: int, port: int, percent: int, ms: int, then_hold: bool) -> bytes:
    """`code` is OUTPUT_TIME_SPEED or OUTPUT_TIME_POWER. When the time is up, the motor holds its place or coasts."""
    return operation(code, _LAYER, 1 << port, percent, 0, ms, 0, then_hold)


def brake(port: int) -> bytes:
    """LEGO's own brake shorts the motor, and then holds it under power for ever. A run at no power ends the second."""
    return operation(OUTPUT_STOP, _LAYER, 1 << port, True) + run_timed(OUTPUT_TIME_POWER, port, 0, _BRAKE_MS, False)


def coast(port: int) -> bytes:
    return operation(OUTPUT_STOP, _LAYER, 1 << port, False)


def reset(port: int) -> bytes:
    """Undoes what another program left. To set the polarity applies the last power again, so that is made 0 first."""
    return brake(port) + operation(OUTPUT_POLARITY, _LAYER, 1 << port, 1) + coast(port)


def tone(hertz: int, ms: int) -> bytes:
    return operation(SOUND, TONE, _VOLUME_PERCENT, hertz, ms)
