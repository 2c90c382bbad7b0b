"""A Gymnasium environment, behind the same guard as a robot."""

from __future__ import annotations

from typing import Any

from hw.device import Device
from hw.support.config import fill, settings_in
from hw.support.settings import SEED, Settings
from sim import text_game
from sim.environment import EnvironmentConfig, Episodes, Outcome, spaces_of
from sim.rules import restore, snapshot

SETTINGS = settings_in(EnvironmentConfig)
EMULATOR_SETTINGS = ()


class _Motionless(Device):
    def __init__(self, environment: EnvironmentConfig, seed: int) -> None:
        self._environment = environment
        self.reset(seed)

    def stop(self) -> None:
        pass

    def allow(self) -> None:
        pass


class AnyEnvironment(_Motionless):
    def reset(self, seed: int) -> None:
        self._episodes = Episodes(self._environment, seed)

    def read(self) -> Outcome:
        return self._episodes.last

    def act(self, action: float) -> Outcome:
        return self._episodes.act(int(action))

    def put_back(self) -> Outcome:
        return self._episodes.begin(self.read().episode + 1)

    def snapshot(self) -> Any:
        return {"episode": self.read().episode, "actions": list(self._episodes.actions)}

    def restore(self, saved: Any) -> None:
        self._episodes.begin(saved["episode"])
        for action in saved["actions"]:
            self._episodes.act(action)


class TextGame(_Motionless):
    def reset(self, seed: int) -> None:
        self._game = text_game.make_game(spaces_of(self._environment), seed)

    def read(self) -> Outcome:
        return text_game.look(self._game)

    def act(self, action: float) -> Outcome:
        return text_game.act(self._game, int(action))

    def put_back(self) -> Outcome:
        text_game.put_back(self._game)
        return self.read()

    def snapshot(self) -> Any:
        return snapshot({"position": self._game.position, "rng": self._game.rng})

    def restore(self, saved: Any) -> None:
        restore(self._game, saved)


def open_device(settings: Settings) -> Device:
    environment = fill(EnvironmentConfig, settings)
    return (TextGame if spaces_of(environment).game else AnyEnvironment)(environment, settings[SEED.name] or 0)
