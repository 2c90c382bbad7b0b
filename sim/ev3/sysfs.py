"""The emulated /sys/class. It is held in memory, since plain files cannot refuse a value or vanish while open.

ev3dev2's own `Device` reads and writes the attributes, and turns the kernel's errors into its own.
"""

from __future__ import annotations

import errno
import fnmatch
import os
import threading
from collections.abc import Callable

import ev3dev2

from hw.ev3.parts import has_values
from sim.ev3.devices import SysfsDevice


class Sysfs:
    """`catch_up` runs before each access: it brings the world up to the present and returns the time.

    `take_time` runs after each.
    """

    def __init__(self, catch_up: Callable[[], float], take_time: Callable[[], None]) -> None:
        self.catch_up, self.take_time = catch_up, take_time
        self.lock = threading.RLock()
        self.plugged: dict[str, SysfsDevice] = {}
        self._plug_ins = 0

    def plug(self, device: SysfsDevice) -> None:
        # As in the kernel, the number counts plug-ins, so a replugged device has a new name.
        name = device.stem + (str(self._plug_ins) if "address" in device.values else "")
        self._plug_ins += 1
        self.plugged[name] = device

    def unplug(self, device: SysfsDevice) -> None:
        self.plugged = {name: other for name, other in self.plugged.items() if other is not device}

    def list_device_names(self, class_path: str, name_pattern: str, **wanted: str | list[str]) -> list[str]:
        """As ev3dev2's function of this name, but sorted, so that a seed gives the same run."""
        return sorted(
            name
            for name, device in list(self.plugged.items())
            if device.class_name == os.path.basename(class_path)
            and fnmatch.fnmatchcase(name, name_pattern)
            and has_values(device.values, wanted)
        )

    def list_devices(self, class_name: str, name_pattern: str, **wanted: str | list[str]) -> list[ev3dev2.Device]:
        return [_Device(self, class_name, name) for name in self.list_device_names(class_name, name_pattern, **wanted)]

    def open(self, device: ev3dev2.Device, attribute: str) -> AttributeFile:
        return AttributeFile(self, os.path.basename(device._path), attribute)


class _Device(ev3dev2.Device):
    def __init__(self, sysfs: Sysfs, class_name: str, name: str) -> None:
        super().__init__(class_name, name, name_exact=True)
        self._sysfs = sysfs

    def _attribute_file_open(self, name: str) -> AttributeFile:
        return self._sysfs.open(self, name)


class AttributeFile:
    """An open attribute, with the methods that ev3dev2 calls."""

    def __init__(self, sysfs: Sysfs, device_name: str, name: str) -> None:
        self._sysfs, self._device_name, self._name = sysfs, device_name, name
        if name not in self._device().values:
            raise OSError(errno.ENOENT, "No such file or directory")

    def read(self) -> bytes:
        with self._sysfs.lock:
            self._sysfs.catch_up()
            value = self._device().read(self._name)
        self._sysfs.take_time()
        return str(value).encode()

    def write(self, data: bytes) -> None:
        with self._sysfs.lock:
            now = self._sysfs.catch_up()
            self._device().write(self._name, data.decode(), now)
        self._sysfs.take_time()

    def seek(self, offset: int) -> None:
        pass

    def flush(self) -> None:
        pass

    def _device(self) -> SysfsDevice:
        device = self._sysfs.plugged.get(self._device_name)
        if device and not device.error:
            return device
        number = device.error if device else errno.ENODEV
        raise OSError(number, os.strerror(number))
