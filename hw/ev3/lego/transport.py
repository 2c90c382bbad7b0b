"""The transport to a brick with LEGO's firmware."""

from __future__ import annotations

import contextlib
import functools
from collections import deque
from collections.abc import Callable, Collection
from typing import Any

from hw.ev3 import FirmwareConfig, buttons, parts
from hw.ev3.clock import Clock
from hw.ev3.lego import devices, protocol
from hw.ev3.lego.link import SPEAKER, Link, Order, Port
from hw.ev3.transport import BEEP_HZ, BEEP_MS, Transport
from hw.support.errors import Fault, UserError

BUTTON_CODES = {"centre": buttons.CENTRE, "back": buttons.BACK, **{name: code for code, name in buttons.ARROWS.items()}}
_JOINT_ROUND_TRIP_S = 0.02  # a joint's loop swings if it is slower


class PolledButtons(buttons.Buttons):
    """Presses are seen in the link's answers. The brick's menu sees them too."""

    def __init__(self) -> None:
        self._down: frozenset[str] | None = None
        self._presses: deque[str] = deque()

    def notice(self, inputs: protocol.Inputs) -> None:
        if self._down is not None:
            self._presses.extend(sorted(inputs.pressed - self._down))
        self._down = inputs.pressed

    def deliver(self) -> None:
        """Back stops the robot, so the caller must hold none of the driver's locks."""
        while self._presses:
            self._handle(buttons.EVENT.pack(0, 0, buttons.EV_KEY, BUTTON_CODES[self._presses.popleft()], 1))

    def grab(self, grabbed: bool) -> None:
        pass

    def close(self) -> None:
        self.on_back = self.on_arrow = None


class LegoTransport(Transport):
    buttons: PolledButtons

    def __init__(self, open_port: Callable[[], Port], clock: Clock, name: str, joint_ports: Collection[str]) -> None:
        """`name` is the brick's, or empty for any."""
        super().__init__(self._list_devices, PolledButtons(), clock)
        self.link, self._joint_ports, self._closed = Link(open_port, clock, self.buttons.notice), joint_ports, False
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            try:
                self.link.connect()
            except Fault as fault:
                raise UserError(str(fault)) from None
            self.round_trip_s = self.link.round_trip_s
            if name and name.casefold() != self.link.identity.name.casefold():
                raise UserError(f"The brick on that port is called {self.link.identity.name}, not {name}.")
            if joint_ports and self.round_trip_s > _JOINT_ROUND_TRIP_S:
                raise UserError("Bluetooth is too slow to control a joint. Use the USB cable, or an ev3dev card.")
            on_failure.pop_all()
        clock.poll(self._tend)

    def versions(self) -> dict[str, str]:
        return {f"LEGO's firmware on {self.link.identity.name}": self.link.identity.firmware}

    def beep(self) -> None:
        self.link.drain()
        self.link.stage(SPEAKER, Order(protocol.tone(BEEP_HZ, BEEP_MS), False))
        self.link.flush()

    def close(self) -> None:
        self._closed = True
        with contextlib.suppress(Fault):
            self.link.drain()  # to close a port may drop what it has not sent
        self.link.close("The link to the brick is closed.")
        super().close()

    def _list_devices(self, class_name: str, name_pattern: str, **wanted: str | list[str]) -> list[Any]:
        if not self._closed:
            self.link.connect()
        found = devices.plugged_in(self.link, class_name, self._joint_ports)
        return [device for device in found if parts.has_values(device.values, wanted)]

    def _tend(self) -> bool:
        with contextlib.suppress(Fault):  # whoever asks next is told
            self.link.tend()
        self.buttons.deliver()
        return not self._closed


def connect(config: FirmwareConfig, joint_ports: Collection[str]) -> LegoTransport:
    from hw.ev3.lego import ports

    if config.bluetooth:
        return LegoTransport(functools.partial(ports.SerialPort, config.bluetooth), Clock(), config.brick, joint_ports)
    return LegoTransport(ports.find_on_usb(config.brick), Clock(), config.brick, joint_ports)
