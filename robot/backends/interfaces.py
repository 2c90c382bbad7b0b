"""What a backend's module and a kind of robot's module must hold. For type checkers alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from hw.device import Device
from hw.support.settings import Setting, Settings
from robot import limits
from robot.client import Robot


class Backend(Protocol):
    @property
    def SETTINGS(self) -> Sequence[Setting]: ...

    @property
    def EMULATOR_SETTINGS(self) -> Sequence[Setting]:
        """These apply with `--emulate`."""

    @property
    def open_device(self) -> Callable[[Any], Device]:
        """Takes the flat settings."""


class Kind(Protocol):
    @property
    def SETTINGS(self) -> Sequence[Setting]: ...

    @property
    def Interface(self) -> type[Device]:
        """What a device of this kind inherits from."""

    @property
    def Limits(self) -> Callable[[Settings], limits.Limits]: ...

    @property
    def Client(self) -> type[Robot]: ...
