"""The ports that a brick may be on. On USB it is found by itself; Bluetooth is a serial port that the user names."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import math
import os
import sys
from collections.abc import Callable
from typing import Any

import hid
import serial

from hw.ev3.clock import Clock
from hw.ev3.lego import protocol
from hw.ev3.lego.link import LATE_S, Channel, Port
from hw.support.errors import UserError
from hw.support.files import cache_folder, lock_for_this_process

USB_ROUND_TRIP_S, BLUETOOTH_ROUND_TRIP_S = 0.008, 0.061  # medians of published logs
VENDOR, PRODUCT = 0x0694, 0x0005
REPORT_BYTES = 1024
_GRANT = (
    f"""echo 'ATTRS{{idVendor}}=="{VENDOR:04x}", ATTRS{{idProduct}}=="{PRODUCT:04x}", MODE="0666"' """
    "| sudo tee /etc/udev/rules.d/70-ev3.rules"
)
NO_BRICK = (
    "No EV3 was found. Switch it on, and plug its small USB socket into this computer. For Bluetooth, give its serial "
    "port, like --set bluetooth=COM5. Reach a brick that has an ev3dev card with --host, or pretend with --emulate."
)


class UsbPort:
    round_trip_s, queues = USB_ROUND_TRIP_S, False

    def __init__(self, path: bytes) -> None:
        with contextlib.ExitStack() as opened:
            # Windows would let two programs talk to one brick.
            os.makedirs(cache_folder(), exist_ok=True)
            lock_path = os.path.join(cache_folder(), f"ev3-{hashlib.sha256(path).hexdigest()[:16]}.lock")
            if not lock_for_this_process(opened.enter_context(open(lock_path, "wb"))):
                raise UserError("Another Tandem program has this brick's motors. End it, or reach it with --host.")
            self._device = opened.enter_context(contextlib.closing(hid.device()))
            try:
                self._device.open_path(path)
            except OSError:
                if sys.platform == "linux":
                    raise UserError(
                        f"Linux does not let you use the brick. Type this line, and plug it in again: {_GRANT}"
                    ) from None
                raise UserError("Another program has the brick. Close LEGO's app, and try again.") from None
            self._device.set_nonblocking(True)  # or a time limit of 0 would be none
            self._opened = opened.pop_all()

    def write(self, message: bytes) -> None:
        if self._device.write(b"\0" + message.ljust(REPORT_BYTES, b"\0")) < 0:  # the 0 is the report's number
            raise OSError("it cannot be written to")

    def read(self, timeout_s: float) -> bytes:
        report = bytes(self._device.read(REPORT_BYTES, math.ceil(1000 * timeout_s)))
        return report[: protocol.message_bytes(report)]

    def close(self) -> None:
        self._opened.close()


class SerialPort:
    round_trip_s, queues = BLUETOOTH_ROUND_TRIP_S, True

    def __init__(self, name: str) -> None:
        try:
            # To change the time limit would set the port up again, which is slow by Bluetooth.
            self._serial = serial.Serial(name, timeout=0, write_timeout=LATE_S, exclusive=True)
        except (OSError, ValueError) as error:
            raise UserError(
                f"The brick's Bluetooth port cannot be opened ({error}). Switch the brick on, pair it, "
                "and end any other program that uses it."
            ) from None

    def write(self, message: bytes) -> None:
        self._serial.write(message)

    def read(self, timeout_s: float) -> bytes:
        clock = Clock()
        deadline = clock.monotonic() + timeout_s
        while not (data := self._serial.read(REPORT_BYTES)) and clock.monotonic() < deadline:
            clock.sleep(0.001)
        return data

    def close(self) -> None:
        self._serial.close()


def find_on_usb(name: str) -> Callable[[], Port]:
    """What opens the brick of that name, or the only free one, also after it has been plugged in again."""
    found: list[tuple[str, str]] = []
    problems = []
    for device in _plugged_in():
        try:
            with contextlib.closing(UsbPort(device["path"])) as port:
                found.append((Channel(port, Clock()).greet().name, device["serial_number"]))
        except UserError as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(f"A brick is plugged in, but {error}. Wait until it has started, or start it again.")
    wanted = [number for its_name, number in found if not name or its_name.casefold() == name.casefold()]
    names = ", ".join(sorted(its_name for its_name, _ in found))
    if len(wanted) > 1:
        raise UserError(
            f"Several bricks are plugged in: {names}. Choose one with --set brick=NAME. "
            "Those of one name can be renamed in their settings menu."
        )
    if not wanted:
        others = f"No brick called {name} was found, only {names}. " if found else ""
        raise UserError((others + " ".join(problems[:1])).strip() or NO_BRICK)
    return functools.partial(_open_usb, wanted[0])


def _plugged_in() -> list[dict[str, Any]]:
    return hid.enumerate(VENDOR, PRODUCT)


def _open_usb(serial_number: str) -> UsbPort:
    for device in _plugged_in():
        if device["serial_number"] == serial_number:
            return UsbPort(device["path"])
    raise OSError("it is not plugged in")
