"""The emulated controller's signals, wired to the bench as the rig's settings say."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hw.motoman.settings import RigConfig
from sim.bench import Bench


class Signals:
    """A group is eight signals in a byte, and its address that of the first."""

    def __init__(self, rig: RigConfig, bench: Bench, pose: Callable[[], Sequence[float]]) -> None:
        self._wiring, self._centre, self._bench, self._pose = rig.signals, rig.centre_pose[:3], bench, pose
        self._written: dict[int, int] = {}

    def read(self, address: int) -> int:
        tool_mm, (inputs, probe, gripper) = self._tool_mm(), self._wiring
        wired = dict(enumerate(self._bench.inputs_at(tool_mm), inputs - inputs % 10))
        wired[abs(probe)] = self._bench.is_touched_at(tool_mm) == (probe > 0)
        wired[gripper] = self._bench.now.closed
        written = self._written.get(address, 0)
        return sum(wired.get(address + place, written >> place & 1) << place for place in range(8))

    def write(self, address: int, group: int) -> None:
        self._written[address], place = group, self._wiring.gripper_signal - address
        if 0 <= place < 8:
            self._bench.grip(bool(group >> place & 1), self._tool_mm())

    def _tool_mm(self) -> list[float]:
        return [round(mm - centre, 3) for mm, centre in zip(self._pose(), self._centre)]
