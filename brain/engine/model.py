"""What whole simulated runs need of a body: its physics as rules."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from brain.core.settings import RunSettings
from brain.core.step import StepConfig
from brain.core.task import Task
from hw.senses import TABLE, Reading
from hw.support.settings import Settings
from sim.rover import BATTERY_V
from sim.rules import generated

# Compiled code has no None and no text. A task's step hides the fields that are not measured.
_ZEROS = [0 if TABLE[name].kind is str else TABLE[name].kind() for name in Reading._fields]
BLANK = Reading._make(_ZEROS)._replace(battery_v=BATTERY_V)


def _unvaried(settings: RunSettings, rng: Random) -> RunSettings:
    return settings


def _as_it_is(settings: Settings) -> list[Settings]:
    return [{}]


class Model(NamedTuple):
    """A world is what changes in a run, and a rig how the task drives and senses it."""

    make_rig: Callable[[Task, StepConfig, Settings, bool], Any]  # the flag asks for every sense, to be logged
    world_maker: Callable[[RunSettings], Callable[[int], Any]]  # of a world for each seed
    look: Callable[[Any, Any], Any]  # these four are rules, unless it is slow; the first two give a reading
    move: Callable[[Any, Any, int], Any]
    put_back: Callable[[Any], None]
    pose: Callable[[Any], tuple[float, ...]]  # x and y in millimetres, and the heading in radians
    varied: Callable[[RunSettings, Random], RunSettings] = _unvaried  # a world like this one, for pretraining
    standard_worlds: Callable[[Settings], list[Settings]] = _as_it_is  # how each of the test drive's differs
    slow_because: str = ""  # why it cannot be compiled

    @property
    def rules(self) -> tuple[Any, ...]:
        return self.look, self.move, self.put_back, self.pose


def setter(*names: str) -> Callable[[Reading, Any], Reading]:
    """A rule that gives a reading these fields' values, which it takes from a sequence in the same order."""
    parts = [
        f"{TABLE[name].kind.__name__}(values[{names.index(name)}])" if name in names else f"reading.{name}"
        for name in Reading._fields
    ]
    return generated("reading, values", f"Reading({', '.join(parts)})", Reading=Reading)


def simulated(settings: RunSettings, seed: int) -> RunSettings:
    """These settings for a run that nobody watches: in the simulator, and as fast as it goes."""
    return settings | {"backend": "sim", "emulate": False, "real_time": False, "seed": seed}
