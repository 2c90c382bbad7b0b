"""What the simulated devices share: pacing, stopping, and a world that can be saved and put back."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

from hw.device import Device
from hw.support.config import config, fill, shared
from hw.support.errors import Stopped
from hw.support.settings import SEED, Setting, Settings
from sim import rules

REAL_TIME = Setting("real_time", False, "Makes a simulated or emulated robot take as long as a real one.")


@config
class SimulatedConfig(NamedTuple):
    seed: int | None = shared(SEED)
    real_time: bool = shared(REAL_TIME)


class Simulated(Device):
    world: dict[str, Any]  # checkpoints save it by these names

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        seed, self._real_time = fill(SimulatedConfig, settings)
        self._stopped = threading.Event()
        self.reset(seed or 0)

    def stop(self) -> None:
        self._stopped.set()

    def allow(self) -> None:
        self._stopped.clear()

    def snapshot(self) -> Any:
        return rules.snapshot(self.world)

    def restore(self, snapshot: Any) -> None:
        rules.restore(self.world, snapshot)

    def spend(self, seconds: float) -> None:
        """Lets a motion's time pass, unless it is stopped."""
        if self._stopped.wait(seconds) if self._real_time else self._stopped.is_set():
            raise Stopped("The robot was stopped.")
