"""What every robot has in common, real or simulated. `hw.rover` and `hw.arm` add the motions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any


class Device(ABC):
    """A call that cannot give true values raises `Fault`; it never invents them."""

    round_trip_s = 0.0  # of a question to the hardware, where that is at the end of a cable or a radio

    @abstractmethod
    def read(self) -> Any:
        """The present reading. Moves nothing, and looks again for anything that was unplugged."""

    @abstractmethod
    def stop(self) -> None:
        """Ends the motion in flight and refuses later ones until `allow`. Any thread may call it at any time."""

    @abstractmethod
    def allow(self) -> None:
        """Undoes `stop`. Moves nothing."""

    def on_stop_button(self, callback: Callable[[str], None]) -> None:  # noqa: B027
        """From now on the robot's own stop button calls `callback` with a reason, at once and from any thread."""

    def on_arrow_button(self, callback: Callable[[str], None]) -> None:  # noqa: B027
        """From now on the robot's arrows call `callback` with "up", "down", "left" or "right", from any thread."""

    def new_driver(self) -> None:  # noqa: B027
        """A person has started a run. Forgets earlier button presses, and gives failed parts another try."""

    def secure(self) -> None:  # noqa: B027
        """Returns once the hardware has just confirmed that a person may come near. Otherwise raises `Fault`."""

    def reset(self, seed: int) -> None:  # noqa: B027
        """A simulated world starts afresh from `seed`. A real robot stays as it is, and so do its failed parts."""

    def diagnose(self) -> tuple[dict[str, Any], list[str]]:
        """Facts about the hardware, and what is wrong with it, each problem with its remedy. Moves nothing."""
        return {}, []

    def truth(self) -> tuple[float, ...]:
        """A simulator's hidden state, to be logged and drawn but never learned from. Empty on a real robot."""
        return ()

    def snapshot(self) -> Any:
        """What `restore` needs to put a simulated world back, as JSON values. None where that cannot be done."""
        return None

    def restore(self, snapshot: Any) -> None:  # noqa: B027
        """Puts a simulated world back as it was at `snapshot`."""

    def close(self) -> None:
        self.stop()
