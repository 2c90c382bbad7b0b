"""A run of `dock`, told again."""

from __future__ import annotations

from collections.abc import Iterator

from brain.console.recording import Recording, ReplayedStep, checked
from brain.core.settings import RunSettings
from brain.plan.dock import SETTINGS
from brain.plan.dock.trial import DockTrial
from robot.client import Step


class DockRecording(Recording):
    trial: DockTrial

    def __init__(self, folder: str, settings: RunSettings) -> None:
        super().__init__(folder)
        self.trial = DockTrial(checked(settings, SETTINGS))

    def replay_log(self) -> Iterator[ReplayedStep]:
        trial, episode = self.trial, "1"
        for line, row in self.rows():
            reading, pose = self.reading_in(line, row)
            if row["episode"] != episode:
                episode = row["episode"]
                yield self.learned(Step(("reset", 0), reading, pose))
            command = trial.commands[self.place_of(row["action"], trial.actions, line)]
            yield self.learned(Step(command, reading, pose), row["by"])
