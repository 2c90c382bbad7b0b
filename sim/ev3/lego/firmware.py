"""Runs direct commands on an emulated brick. An operation that Tandem never sends is answered with an error."""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from hw.ev3 import MOTOR_PORTS
from hw.ev3.lego import protocol
from hw.ev3.lego.devices import DRIVER_OF_TYPE, EMPTY_AA_V, EMPTY_LI_ION_V, FULL_V, MODES
from hw.ev3.lego.protocol import ANSWER_HEAD, COMMAND_HEAD
from hw.ev3.lego.transport import BUTTON_CODES
from sim.ev3.devices import SysfsDevice
from sim.ev3.lego.regulator import Regulator

if TYPE_CHECKING:
    from sim.ev3.board import Board

_TYPE_OF_DRIVER = {driver: kind for kind, driver in DRIVER_OF_TYPE.items()}
_ADDRESSES = [f"in{port}" for port in range(1, protocol.FIRST_MOTOR + 1)] + ["out" + port for port in MOTOR_PORTS]
_ERROR, _RUNNING, _SLEEP_MINUTES = 0x04, 0x10, 30
_PRESS_S = 0.2
_CONSTANTS = {0x81: "<b", 0x82: "<h", 0x83: "<i", 0xE1: "<B"}
# After any subcode. INPUT_READEXT is only ever asked for two values.
_ARGUMENTS = {
    protocol.PROGRAM_INFO: 3,
    protocol.UI_READ: 2,
    protocol.UI_BUTTON: 3,
    protocol.KEEP_ALIVE: 1,
    protocol.SOUND: 4,
    protocol.INPUT_DEVICE_LIST: 3,
    protocol.INPUT_READEXT: 8,
    protocol.OUTPUT_STOP: 3,
    protocol.OUTPUT_POLARITY: 3,
    protocol.OUTPUT_TIME_POWER: 7,
    protocol.OUTPUT_TIME_SPEED: 7,
    protocol.OUTPUT_GET_COUNT: 3,
    protocol.COM_GET: 3,
}


@functools.lru_cache(1024)
def decode(operations: bytes) -> list[tuple[int, list[int]]]:
    """Each operation's code and arguments. A global is given by its place."""
    decoded, rest = [], iter(operations)
    for code in rest:
        arguments = [_argument(rest) for _ in range(_ARGUMENTS[code])]
        if (code, arguments[0]) == (protocol.UI_READ, protocol.GET_FW_VERS):
            arguments.append(_argument(rest))
        decoded.append((code, arguments))
    return decoded


def _argument(rest: Iterator[int]) -> int:
    first = next(rest)
    if first in _CONSTANTS:
        layout = _CONSTANTS[first]
        return struct.unpack(layout, bytes(next(rest) for _ in range(struct.calcsize(layout))))[0]
    return first - 64 if 32 <= first < 64 else first & 0x1F


class Firmware:
    """Tests reach in to press a button, or to start a program."""

    def __init__(self, board: Board, name: str) -> None:
        self._board, self.name = board, name
        self._regulators = {motor.values["address"][-1]: Regulator(motor) for motor in board.motors}
        self._released_at = dict.fromkeys(BUTTON_CODES.values(), -math.inf)
        self.program_runs, self.tones, self.kept_awake_at = False, 0, -math.inf
        self._operations: dict[int, Callable[..., None]] = {
            protocol.PROGRAM_INFO: self._program_info,
            protocol.UI_READ: self._ui_read,
            protocol.UI_BUTTON: self._button,
            protocol.KEEP_ALIVE: self._keep_alive,
            protocol.SOUND: self._sound,
            protocol.INPUT_DEVICE_LIST: self._device_list,
            protocol.INPUT_READEXT: self._read_sensor,
            protocol.OUTPUT_STOP: self._stop,
            protocol.OUTPUT_POLARITY: lambda layer, ports, polarity: None,
            protocol.OUTPUT_TIME_POWER: functools.partial(self._run, False),
            protocol.OUTPUT_TIME_SPEED: functools.partial(self._run, True),
            protocol.OUTPUT_GET_COUNT: self._count,
            protocol.COM_GET: lambda subcode, size, place: self._put(place, f"{size - 1}sx", self.name.encode()),
        }

    def press(self, code: int) -> None:
        self._released_at[code] = self._board.clock.monotonic() + _PRESS_S

    def execute(self, message: bytes, now: float) -> bytes:
        """Returns the answer, if one is wanted."""
        _, counter, kind, size = COMMAND_HEAD.unpack_from(message)
        self._globals, self._now, status = bytearray(size), now, protocol.ANSWERED
        plugged = [device for device in self._board.sysfs.plugged.values() if "address" in device.values]
        self._plugged = {device.values["address"].partition(":")[2]: device for device in plugged}
        try:
            for code, arguments in decode(message[COMMAND_HEAD.size :]):
                self._operations[code](*arguments)
        except (KeyError, StopIteration):
            status = _ERROR
        head = ANSWER_HEAD.pack(ANSWER_HEAD.size - 2 + size, counter, status)
        return head + self._globals if kind == protocol.WITH_ANSWER else b""

    def _put(self, place: int, layout: str, *values: Any) -> None:
        struct.pack_into("<" + layout, self._globals, place, *values)

    def _program_info(self, subcode: int, slot: int, place: int) -> None:
        self._put(place, "B", _RUNNING if self.program_runs else protocol.STOPPED)

    def _ui_read(self, subcode: int, *arguments: int) -> None:
        volts = self._board.battery_v()
        if subcode == protocol.GET_VBATT:
            self._put(arguments[0], "f", volts)
        elif subcode == protocol.GET_LBATT:
            empty_v = EMPTY_LI_ION_V if self._board.battery.values["technology"] == "Li-ion" else EMPTY_AA_V
            self._put(arguments[0], "B", max(0, min(100, int(100 * (volts - empty_v) / (FULL_V - empty_v)))))
        else:
            self._put(arguments[1], f"{arguments[0]}s", b"emulated")

    def _button(self, subcode: int, number: int, place: int) -> None:
        self._globals[place] = self._now < self._released_at[BUTTON_CODES[protocol.BUTTONS[number - 1]]]

    def _keep_alive(self, place: int) -> None:
        self._globals[place], self.kept_awake_at = _SLEEP_MINUTES, self._now

    def _sound(self, subcode: int, volume: int, hertz: int, ms: int) -> None:
        self.tones += 1

    def _device_list(self, length: int, place: int, changed_place: int) -> None:
        self._globals[place : place + length] = [protocol.NO_DEVICE] * length
        for address, device in self._plugged.items():
            self._globals[place + _ADDRESSES.index(address)] = _TYPE_OF_DRIVER[device.values["driver_name"]]

    def _read_sensor(self, layer: int, port: int, kind: int, mode: int, units: int, count: int, *places: int) -> None:
        sensor = self._plugged.get(_ADDRESSES[port])
        ready = sensor is not None and not sensor.error and self._is_in_mode(sensor, mode)
        for index, place in enumerate(places):
            value: Any = sensor.read(f"value{index}") if sensor and ready and f"value{index}" in sensor.values else None
            self._put(place, "f", value / 10 ** sensor.values["decimals"] if sensor and value is not None else math.nan)

    def _is_in_mode(self, sensor: SysfsDevice, mode: int) -> bool:
        """If not, it will be for the next command."""
        if mode in (protocol.KEEP_MODE, MODES.get(sensor.values["mode"])):
            return True
        for name in sensor.values["modes"].split():
            if MODES.get(name) == mode:
                sensor.write("mode", name, self._now)
        return False

    def _count(self, layer: int, port: int, place: int) -> None:
        motor = self._plugged.get("out" + MOTOR_PORTS[port])
        self._put(place, "i", motor.read("position") if motor else 0)

    def _regulators_on(self, ports: int) -> list[Regulator]:
        named = [port for bit, port in enumerate(MOTOR_PORTS) if ports >> bit & 1]
        return [self._regulators[port] for port in named if "out" + port in self._plugged]

    def _stop(self, layer: int, ports: int, brakes: int) -> None:
        for regulator in self._regulators_on(ports):
            regulator.stop(bool(brakes))

    def _run(
        self, is_speed: bool, layer: int, ports: int, percent: int, up: int, ms: int, down: int, hold: int
    ) -> None:
        for regulator in self._regulators_on(ports):
            regulator.run(self._now, percent, ms, bool(hold), is_speed)
