"""What the window shows of each kind of task."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from brain.console.scene import Scene
from brain.console.scenes.dock import DockScene
from brain.console.scenes.shake import ShakeScene
from brain.console.scenes.task import TaskScene
from brain.core.trial import Trial
from brain.tasks.catalogue import kind_of_task

_SCENES: dict[str, Callable[[Any], Scene]] = {"task": TaskScene, "shake": ShakeScene, "dock": DockScene}


def open_scene(trial: Trial) -> Scene:
    return _SCENES[kind_of_task(trial.settings.run.task)](trial)
