"""Puts emulated devices where ev3dev2 looks for /sys/class.

The library finds devices by listing real folders. Only its opening of attribute files is replaced, because plain
files cannot refuse a value or vanish while open. That replacement is global, so a process has one emulated brick.
"""

from __future__ import annotations

import errno
import os
import tempfile
import threading
from collections.abc import Callable
from typing import Any

import ev3dev2

from sim.ev3.devices import SysfsDevice

_FOUND_BY = ("address", "driver_name")


class Sysfs:
    """`catch_up` runs before each access: it brings the world up to the present and returns the time."""

    def __init__(self, catch_up: Callable[[], float]) -> None:
        self.catch_up = catch_up
        self.lock = threading.RLock()
        self.plugged: dict[str, SysfsDevice] = {}
        self._root = tempfile.TemporaryDirectory(prefix="tandem-sysfs-")
        self._plug_ins = 0
        self.silent_pipe = list(os.pipe())
        self._replaced = ev3dev2.Device.DEVICE_ROOT_PATH, ev3dev2.Device._attribute_file_open
        ev3dev2.Device.DEVICE_ROOT_PATH = self._root.name
        ev3dev2.Device._attribute_file_open = lambda found, name: _Attribute(self, os.path.basename(found._path), name)

    def plug(self, device: SysfsDevice) -> None:
        # As in the kernel, the number counts plug-ins, so a replugged device has a new path.
        name = device.stem + (str(self._plug_ins) if "address" in device.values else "")
        self._plug_ins += 1
        self.plugged[name] = device
        folder = os.path.join(self._root.name, device.class_name, name)
        os.makedirs(folder)
        for attribute in set(_FOUND_BY).intersection(device.values):
            with open(os.path.join(folder, attribute), "w", encoding="utf-8") as file:
                file.write(device.values[attribute] + "\n")

    def unplug(self, device: SysfsDevice) -> None:
        import shutil

        (name,) = [name for name, plugged in self.plugged.items() if plugged is device]
        shutil.rmtree(os.path.join(self._root.name, device.class_name, name))
        del self.plugged[name]

    def close(self) -> None:
        ev3dev2.Device.DEVICE_ROOT_PATH, ev3dev2.Device._attribute_file_open = self._replaced
        self._root.cleanup()
        while self.silent_pipe:
            os.close(self.silent_pipe.pop())


class _Attribute:
    """An open attribute file, with the methods that ev3dev2 calls."""

    def __init__(self, sysfs: Sysfs, device_name: str, name: str) -> None:
        self._sysfs, self._device_name, self._name = sysfs, device_name, name
        if name not in self._device().values:
            raise OSError(errno.ENOENT, "No such file or directory")

    def read(self) -> bytes:
        with self._sysfs.lock:
            self._sysfs.catch_up()
            return str(self._device().read(self._name)).encode()

    def write(self, data: bytes) -> None:
        with self._sysfs.lock:
            now = self._sysfs.catch_up()
            self._device().write(self._name, data.decode(), now)

    def fileno(self) -> int:
        """For a motor's `wait`. Unlike the kernel's files this one never signals, so a wait polls every 0.1 s."""
        return self._sysfs.silent_pipe[0]

    def seek(self, offset: int) -> None:
        pass

    def flush(self) -> None:
        pass

    def _device(self) -> Any:
        device = self._sysfs.plugged.get(self._device_name)
        number = errno.ENODEV if device is None else device.error
        if number:
            raise OSError(number, os.strerror(number))
        return device
