"""A run of `shake`, told again."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from brain.console.recording import Recording, ReplayedStep, checked
from brain.core.settings import RunSettings
from brain.shake import SETTINGS
from brain.shake.trial import REFILL, ShakeTrial
from hw.arm import ArmReading
from robot.client import Step


class ShakeRecording(Recording):
    action_column = "a_id"
    trial: ShakeTrial

    def __init__(self, folder: str, settings: RunSettings) -> None:
        super().__init__(folder)
        self.trial = ShakeTrial(checked(settings, SETTINGS))
        self.trial.load_policy()

    def replay_log(self) -> Iterator[ReplayedStep]:
        trial, objects = self.trial, self.trial.params.objects
        for _, group in itertools.groupby(self.rows(), lambda numbered: numbered[1]["episode_id"]):
            rows = list(group)
            self.advise()
            yield self.learned(Step(REFILL, ArmReading(objects, (0.0, 0.0, 0.0)), ()))
            actions = [self.place_of(row["a_id"], trial.actions, line) for line, row in rows]
            trial.plan()  # draws the random numbers that the run drew
            trial.follow_plan(actions)
            falls = tuple(int(self.log.number(row["objects_dropped"], line)) for line, row in rows)
            times_s = tuple(self.log.number(row["t_seconds"], line) for line, row in rows)
            reading = ArmReading(objects - sum(falls), trial.moves.arm_moves[actions[-1]][:3], falls, times_s)
            yield self.learned(Step(trial.moves.shake_command(actions), reading, ()))
