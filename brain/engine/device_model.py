"""Worlds that are no rules: rigid bodies, the arm, and a file's own physics. Sweeps drive the device itself."""

from __future__ import annotations

import functools
from random import Random
from typing import Any

from brain.core.settings import RunSettings
from brain.core.step import StepConfig
from brain.core.task import Task
from brain.engine import rover_worlds, track_worlds
from brain.engine.model import Model, simulated
from hw.support.settings import Settings
from robot.backends import backend_module, kind_module, kind_of
from robot.client import Command
from sim.arena import ARENA, with_weight


def _commands(task: Task, config: StepConfig, settings: Settings, logging: bool) -> list[Command]:
    return [task.body.command(values, config.step_s, config.flow) for values in task.moves]


def _open(settings: RunSettings, seed: int) -> Any:
    settings, kind = simulated(settings, seed), kind_of(settings)
    return kind_module(kind).Limits(settings).equip(backend_module("sim", kind).open_device(settings))


def _own_arena(settings: Settings) -> Settings:
    """Cans, ramps and edges are what such a task is about, so no other arena stands in for it."""
    return {ARENA.name: settings[ARENA.name]} if with_weight(settings[ARENA.name]) else {}


def _varied(settings: RunSettings, rng: Random) -> RunSettings:
    like = track_worlds.varied(settings, rng) | _own_arena(settings) if kind_of(settings) == "rover" else settings
    return like | {"varied_robot": True}


def _standard_worlds(settings: Settings) -> list[Settings]:
    if kind_of(settings) != "rover":
        return [{}]
    return [{**world, **_own_arena(settings)} for world in rover_worlds.standard_worlds(settings)]


OWN = Model(
    make_rig=_commands,
    world_maker=lambda settings: functools.partial(_open, settings),
    look=lambda device, commands: device.read(),
    move=lambda device, commands, move: getattr(device, commands[move][0])(*commands[move][1:]),
    put_back=lambda device: device.put_back(),
    pose=lambda device: device.truth()[:3],
    slow_because="the task brings its own physics",
)
RIGID = OWN._replace(varied=_varied, standard_worlds=_standard_worlds, slow_because="its physics is 3d")
ARM = OWN._replace(slow_because="the arm's steps are made in Python")
