"""`play` and `record`: episodes played one at a time, by a person in the console or by a scripted pilot."""

from __future__ import annotations

import contextlib
from typing import Any

from brain.assist.recordings import Session, control_for_session
from brain.assist.settings import AssistConfig
from brain.assist.store import load_assistant, ships_assistant
from brain.store.folder import create_folder
from hw.support.cli import Progress
from hw.support.config import fill
from hw.support.settings import Settings


def play(settings: Settings, command: str, out: str | None) -> dict[str, Any]:
    """`record` gives no help unless an assistant is named, and needs no window for a scripted pilot."""
    config = fill(AssistConfig, settings)
    control = control_for_session(settings, [config.seed])
    helped = (command == "play" and ships_assistant(config.world)) or config.assistant
    assistant = load_assistant(config.world, config.assistant, config.shield) if helped else None

    def begin() -> Session:
        folder = create_folder(out, "assist", settings, {"command": command}) if out or command == "record" else None
        return Session(control, assistant, folder)

    if command == "play" or config.by_person:
        from brain.console.assist.screen import Screen
        from brain.console.window import Window

        with Window(config.world, config.dead_zone) as window, contextlib.suppress(KeyboardInterrupt):
            session = begin()
            Screen(window, session, config).run()
    else:
        session = begin()
        with Progress("Recording, episode", config.episodes) as progress, contextlib.suppress(KeyboardInterrupt):
            while len(session.episodes) < config.episodes:
                session.step()
                progress.update(len(session.episodes))
    return session.close()
