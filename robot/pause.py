"""How long a robot has stood, and so whether anyone still expects it to move."""

from __future__ import annotations

import time

from hw.support.errors import Unattended

MAX_PAUSE_S = 30.0


class Pause:
    """The time since the robot's last step or a person's last word, whatever has held the run up."""

    def __init__(self) -> None:
        self._began_at, self._restarted = time.monotonic(), False
        self.all_clear = False  # a person has been asked, and nothing has sent anyone near since

    def note_step(self) -> None:
        self._began_at = time.monotonic()

    def note_word(self, given_at: float) -> None:
        self._began_at, self._restarted = max(self._began_at, given_at), False

    def note_restart(self) -> None:
        self._restarted = True

    def require_brief(self, needs_all_clear: bool = False) -> None:
        if needs_all_clear and not self.all_clear:
            raise Unattended("The robot waits for your word. It will then move by itself.")
        if self._restarted:
            raise Unattended("The robot waits for your word. Its server restarted.")
        if time.monotonic() - self._began_at > MAX_PAUSE_S:
            raise Unattended(f"The robot waits for your word. It stood for over {MAX_PAUSE_S:.0f} s.")
