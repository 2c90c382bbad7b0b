"""`play` and `record`: episodes played one at a time, by a person in the console or by a scripted pilot."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from brain.assist.control import SharedControl
from brain.assist.pilots import Person, PilotMix
from brain.assist.recordings import Session
from brain.assist.settings import PERSON, AssistConfig
from brain.assist.store import load_assistant
from brain.assist.worlds import world_class
from brain.store.folder import create_folder
from hw.support.cli import Progress
from hw.support.config import fill
from hw.support.settings import Settings, fold


def play(settings: Settings, command: str, out: str | None) -> dict[str, Any]:
    """`record` gives no help unless an assistant is named, and needs no window for a scripted pilot."""
    config = fill(AssistConfig, settings)
    world_rng, pilot_rng = np.random.default_rng(config.seed).spawn(2)
    world = world_class(config.world)(settings, 1, world_rng)
    by_person = fold(config.pilot) == PERSON
    pilot = Person(world, pilot_rng) if by_person else PilotMix(world, pilot_rng, [config.pilot])
    helped = command == "play" or config.assistant
    assistant = load_assistant(config.world, config.assistant, config.shield) if helped else None
    control = SharedControl(world, pilot, shielded=False)

    def begin() -> Session:
        folder = create_folder(out, "assist", settings, {"command": command}) if out or command == "record" else None
        return Session(control, assistant, folder)

    if command == "play" or by_person:
        from brain.console.assist.screen import Screen
        from brain.console.window import Window

        with Window(config.world, config.dead_zone) as window, contextlib.suppress(KeyboardInterrupt):
            session = begin()
            Screen(window, session, settings).run()
    else:
        session = begin()
        with Progress("Recording, episode", config.episodes) as progress, contextlib.suppress(KeyboardInterrupt):
            while len(session.episodes) < config.episodes:
                session.step()
                progress.update(len(session.episodes))
    return session.close()
