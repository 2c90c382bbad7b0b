"""A study of assistance on the rover itself, on any backend: timed drives, as in `brain.teleop`."""

from __future__ import annotations

import math
import time
from pathlib import Path
from typing import NamedTuple

from brain.assist.settings import ASSISTANT
from brain.assist.teleop import open_filter
from brain.console.mappings import TeleopConfig
from brain.core.settings import RunConfig, RunSettings
from brain.session import adopt_robot_settings
from brain.store.folder import create_folder
from brain.study.activity import PUT_AT_START, WINDOW_TITLE, Activity, RoundLog
from brain.study.design import ASSISTED, MAX_EPISODES, Round
from brain.sweep import on_robot
from brain.teleop import SETTINGS as CONSOLE_SETTINGS
from brain.teleop import session_settings
from hw.support.config import config, fill, setting, settings_in, shared
from hw.support.errors import Stopped, UserError
from hw.support.files import write_json
from hw.support.settings import Settings, pick, resolve
from hw.support.tables import Table
from robot.backends import is_real, kind_of
from robot.open import open_robot


@config
class DrivingConfig(NamedTuple):
    assisted: bool = shared(ASSISTED)
    drives: int = setting(3, "In a study of driving: the episodes of a round.", 1, MAX_EPISODES)
    drive_s: float = setting(60.0, "In a study of driving: how long an episode lasts.", 0.1, 3600)
    assistant: str = shared(ASSISTANT)


_OWN = settings_in(DrivingConfig)
SETTINGS = [each for each in _OWN if each != ASSISTANT]


class Driving(Activity):
    columns = ("bumps", "forward_m", "correction_mm_s")
    scripted = False

    def __init__(self, given: Settings, host: str | None, key: str | None) -> None:
        self._host, self._key = host, key
        self.lay_out(given, self._resolve)

    def prepare(self) -> list[str]:
        for settings in self.conditions:
            with open_robot(settings, self._host, self._key, claim=False) as robot:
                open_filter(fill(DrivingConfig, settings).assistant, robot.settings)
                self.real = is_real(robot.settings)
        return []

    def play(self, round_: Round, log: RoundLog) -> None:
        condition = self.conditions[round_.condition]
        drives = round_.practice or fill(DrivingConfig, condition).drives
        for number in range(len(log.episodes) + 1, drives + 1):
            settings, folder = condition | {"seed": round_.seed}, log.new_folder("drive")
            if self.real:
                on_robot.await_start(settings, self._host, self._key, PUT_AT_START, self.go_word)
            log.start_clock()
            self._drive(settings, folder)
            log.end_episode(number, **_scores(folder))

    def _drive(self, settings: RunSettings, folder: Path) -> None:
        from brain.console.window import Window
        from brain.study.driving_view import ParticipantTeleop

        driving = fill(DrivingConfig, settings)
        with (
            Window(WINDOW_TITLE, fill(TeleopConfig, settings).dead_zone) as window,
            open_robot(settings, self._host, self._key) as robot,
        ):
            settings = adopt_robot_settings(settings, robot)
            assistant = open_filter(driving.assistant, robot.settings) if driving.assisted else None
            robot.reset(fill(RunConfig, settings).seed)
            own = pick(settings, (*_OWN, *CONSOLE_SETTINGS))
            shared = {name: value for name, value in settings.items() if name not in own}
            origin = {"host": self._host, "assist": driving.assistant if assistant else None, **own}
            teleop = ParticipantTeleop(
                window, robot, settings, create_folder(folder, "teleop", shared, origin), assistant
            )
            ends_at = time.monotonic() + driving.drive_s
            write_json(folder / "summary.json", teleop.run(driving.drive_s))
            if window.closed or time.monotonic() < ends_at:
                raise Stopped("The participant stopped the round.")

    def _resolve(self, given: Settings) -> RunSettings:
        own = resolve(_OWN, pick(given, _OWN))
        settings = session_settings({name: value for name, value in given.items() if name not in own}, self._host)
        if kind_of(settings) != "rover":
            raise UserError("A study of driving needs a rover. Choose another task or backend.")
        return settings | own


def _scores(folder: Path) -> dict[str, float]:
    sides = [f"{side}_{wheel}_mm_s" for side in ("operator", "executed") for wheel in ("left", "right")]
    bumps, forward_mm, corrections, was_bumped = 0, 0.0, [], False
    for _, row in Table(folder / "steps.csv", sides).rows():
        bumped = row["bumped"] == "1"
        bumps += bumped and not was_bumped
        was_bumped = bumped
        if not bumped:  # wheels may spin against a wall
            forward_mm += max(0.0, float(row["left_mm"]) + float(row["right_mm"])) / 2
        if row["held"] == "1":
            speeds = [float(row[name]) for name in sides]
            corrections.append(math.dist(speeds[:2], speeds[2:]))
    correction = math.fsum(corrections) / max(1, len(corrections))
    return {"bumps": bumps, "forward_m": forward_mm / 1000, "correction_mm_s": correction}
