"""A study of assistance in a simulated world of `brain.assist`."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

import numpy as np

from brain.assist.control import SharedControl, Transition
from brain.assist.recordings import Session, control_for_session
from brain.assist.settings import PERSON, AssistConfig, idle_settings, resolve_for_world
from brain.assist.store import load_assistant
from brain.core.settings import RunSettings
from brain.neural.network import GaussianPolicy
from brain.store.folder import create_folder
from brain.study.activity import WINDOW_TITLE, Activity, RoundLog, require_short
from brain.study.design import ASSISTED, Round
from hw.support.config import config, fill, shared
from hw.support.errors import Stopped, UserError
from hw.support.settings import Settings, check


@config
class ConditionConfig(NamedTuple):
    assisted: bool = shared(ASSISTED)
    play: AssistConfig = AssistConfig()

    def assistant(self) -> GaussianPolicy | None:
        return load_assistant(self.play.world, self.play.assistant, self.play.shield) if self.assisted else None


class Assistance(Activity):
    columns = ("success", "crash", "seconds", "intervention")

    def __init__(self, given: Settings, host: str | None, key: str | None) -> None:
        if host:
            raise UserError('These worlds are simulated. To study assistance on a robot, set of = "driving".')
        self.lay_out(given, _resolve)
        self._configs = [fill(ConditionConfig, settings) for settings in self.conditions]
        self.scripted = not any(each.play.by_person for each in self._configs)
        for each in self._configs:
            require_short(each.play.episodes)

    def prepare(self) -> list[str]:
        remarks = set()
        for settings, each in zip(self.conditions, self._configs):
            each.assistant()
            control_for_session(settings, [self.seed])
            remarks |= {f"{name} has no effect in the world {each.play.world}." for name in idle_settings(settings)}
        return sorted(remarks)

    def play(self, round_: Round, log: RoundLog) -> None:
        settings, condition = self.conditions[round_.condition], self._configs[round_.condition]
        left = (round_.practice or condition.play.episodes) - len(log.episodes)
        if not left:
            return
        settings = settings | {"seed": round_.seed, "episodes": left}
        control, assistant = control_for_session(settings, [round_.seed, len(log.episodes)]), condition.assistant()
        recorded = {name: value for name, value in settings.items() if name != ASSISTED.name}
        origin = {"command": "play", "assisted": condition.assisted}
        folder = create_folder(log.new_folder("sitting"), "assist", recorded, origin)
        with contextlib.closing(_LoggedSession(control, assistant, folder, log)) as session:
            if condition.play.by_person:
                _play_in_window(session, fill(AssistConfig, settings))
            else:
                while len(session.episodes) < left:
                    session.step()
        if len(session.episodes) < left:
            raise Stopped("The participant stopped the round.")


class _LoggedSession(Session):
    def __init__(self, control: SharedControl, assistant: GaussianPolicy | None, folder: str, log: RoundLog) -> None:
        super().__init__(control, assistant, folder)
        self._round = log
        self._interventions: list[float] = []  # of this episode's steps

    def step(self) -> Transition:
        if not self._interventions:
            self._round.start_clock()
        step = super().step()
        self._interventions.append(float(step.interventions()[0]))
        if not self.control.running[0]:
            outcome = self.episodes[-1].outcome
            self._round.end_episode(
                len(self._round.episodes) + 1,
                success=int(outcome == "success"),
                crash=int(outcome == "crash"),
                seconds=len(self._interventions) * self.control.world.step_s,
                intervention=float(np.mean(self._interventions)),
            )
            self._interventions = []
        return step


def _play_in_window(session: Session, config: AssistConfig) -> None:
    from brain.console.assist.screen import Screen
    from brain.console.window import Window

    with Window(WINDOW_TITLE, config.dead_zone) as window:
        Screen(window, session, config, blind=True).run()


def _resolve(given: Settings) -> RunSettings:
    rest = {name: value for name, value in given.items() if name != ASSISTED.name}
    assisted = check(ASSISTED, given.get(ASSISTED.name, ASSISTED.default))
    return RunSettings({**resolve_for_world({"pilot": PERSON, "episodes": 10, **rest}), ASSISTED.name: assisted})
