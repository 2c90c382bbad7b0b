"""The console's window for a participant who gives advice."""

from __future__ import annotations

from brain.console.scene import Scene
from brain.console.view import View
from brain.core.trial import Trial
from brain.study.advice import StudyOperator
from brain.teaching import NO_WAY
from robot.client import Robot, Step


class _WithoutTable(Scene):
    """The Q table would give the learner away."""

    def __init__(self, whole: Scene) -> None:
        super().__init__(whole.title, whole.world, whole.curve)
        self._whole = whole

    def note(self, step: Step, show_s: float) -> None:
        self._whole.note(step, show_s)
        self.warning = self._whole.warning

    def look(self, step: Step) -> None:
        self._whole.look(step)

    def seconds_of(self, step: Step) -> float:
        return self._whole.seconds_of(step)


class ParticipantView(StudyOperator, View):
    def begin(self, trial: Trial, robot: Robot) -> None:
        super().begin(trial, robot)
        if not self.trainer.config.teacher:
            self.trainer.way = NO_WAY  # it would be help that the condition does not allow
        self.scene = _WithoutTable(self.scene)
        self._may_clear_stops = not robot.real

    def confirm(self, instruction: str) -> None:
        """The participant's Enter or A must not start a real robot."""
        if not self._robot.real:
            View.confirm(self, instruction)
            return
        self._pause_cause = "Please wait for the experimenter."
        try:
            super().confirm(instruction)
        finally:
            self._pause_cause = ""
        self.trainer.drop_moves()
        self._raise_if_ending()

    def end(self) -> None:
        self._finished, self._stop_cause = False, ""  # so that the window closes by itself
        super().end()
