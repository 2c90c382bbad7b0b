"""What the compiled loop needs of a simulated body."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from brain.core.bodies import Sensed
from brain.core.task import Task
from hw.support.settings import Settings


class Model(NamedTuple):
    """A world is what changes in a run, and a rig how the task drives and senses it. All but two are rules."""

    make_rig: Callable[[Task, Settings, bool], Any]  # the flag asks for every sense, to be logged
    world_maker: Callable[[Settings], Callable[[int], Any]]  # of a world for each seed
    look: Callable[[Any, Any], Sensed]
    move: Callable[[Any, Any, int], Sensed]
    put_back: Callable[[Any], None]
    place: Callable[[Any], tuple[float, float]]  # in millimetres
    logged: Callable[[Any, Sensed], tuple[float, ...]]
    columns: Sequence[str]  # of what that gives: the body's, and perhaps more
    decimals: Sequence[int]  # of each of those
