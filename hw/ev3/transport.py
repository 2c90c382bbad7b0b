"""How the driver reaches a brick. Every rule about motion and failing parts lies above this."""

from __future__ import annotations

import sys

import ev3dev2

from hw.ev3.buttons import Buttons
from hw.ev3.clock import Clock
from hw.ev3.parts import ListDevices
from hw.support.errors import Fault

BEEP_HZ, BEEP_MS = 880, 400


class Transport:
    """That of ev3dev, on the brick that this program runs on. `hw.ev3.lego` has the other."""

    round_trip_s = 0.0  # of a question to the brick

    def __init__(self, list_devices: ListDevices, buttons: Buttons, clock: Clock) -> None:
        self.list_devices, self.buttons, self.clock = list_devices, buttons, clock

    def versions(self) -> dict[str, str]:
        return {"python": sys.version.split()[0], "ev3dev2": ev3dev2.__version__}

    def beep(self) -> None:
        import subprocess

        # The program that ev3dev2.sound runs; that module is slow to import.
        try:
            subprocess.run(["/usr/bin/beep", "-f", str(BEEP_HZ), "-l", str(BEEP_MS)], check=True, timeout=2)
        except (OSError, subprocess.SubprocessError) as error:
            raise Fault(f"The brick could not beep ({error}).") from None

    def close(self) -> None:
        self.buttons.close()
