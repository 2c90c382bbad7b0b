"""A run of `dock`, told again."""

from __future__ import annotations

from collections.abc import Iterator

from brain.console.recording import Recording, ReplayedStep
from brain.plan.dock.trial import DockTrial
from hw.support.settings import Settings
from robot.client import Step


class DockRecording(Recording):
    trial: DockTrial

    def __init__(self, folder: str, settings: Settings) -> None:
        super().__init__(folder)
        self.trial = DockTrial(self.harmless_settings(settings, "dock"))

    def replay_log(self) -> Iterator[ReplayedStep]:
        trial, episode = self.trial, "1"
        for line, row in self.rows():
            reading, pose = self.rover_reading(line, row)
            if row["episode"] != episode:
                episode = row["episode"]
                yield self.learned(Step(("reset", 0), reading, pose))
            command = trial.commands[self.place_of(row["action"], trial.actions, line)]
            yield self.learned(Step(command, reading, pose), row["by"])
