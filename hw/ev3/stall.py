"""Tells when a motor is driven but does not turn, because it is jammed or its encoder is broken.

The kernel's speed loop adds 3% of full power for each degree that a motor falls behind, at any speed. So it soon gives
full power to either kind: the jammed motor overheats, and the other runs away.
"""

from __future__ import annotations

_BEHIND_DEG = 6.0  # a sound motor overcomes its friction at 2


class Stall:
    """How long one motor has been stalled in each direction. To turn by `play_deg` or more clears that."""

    def __init__(self, play_deg: float) -> None:
        self._play_deg = play_deg
        self.clear()

    def clear(self) -> None:
        self._turned_deg = self._behind_deg = self.forward_s = self.backward_s = 0.0

    def note_turn(self, degrees: float) -> bool:
        """Takes in what the encoder counted, and says whether the motor has turned."""
        self._turned_deg += degrees
        self._behind_deg -= degrees
        turned = abs(self._turned_deg) >= self._play_deg
        if turned:
            self.clear()
        return turned

    def note_drive(self, deg_s: float, seconds: float) -> bool:
        """Takes in a drive in which it did not turn, and says whether it should have."""
        self._behind_deg = max(-_BEHIND_DEG, min(_BEHIND_DEG, self._behind_deg + deg_s * seconds))
        stalled = deg_s * self._behind_deg > 0 and abs(self._behind_deg) >= _BEHIND_DEG
        if stalled:
            self.note_stall(deg_s, seconds)
        return stalled

    def note_stall(self, deg_s: float, seconds: float) -> None:
        if deg_s > 0:
            self.forward_s += seconds
        else:
            self.backward_s += seconds

    def note_brake(self) -> None:
        """That makes the speed loop start afresh, so a short, slow drive may be too weak to turn a sound motor."""
        self._behind_deg = 0.0

    def seconds_towards(self, speed: float) -> float:
        if not speed:
            return 0.0
        return self.forward_s if speed > 0 else self.backward_s
