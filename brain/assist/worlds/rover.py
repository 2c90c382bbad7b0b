"""Driving the EV3 about its arena for half a minute. The motion and the sensors are those of `sim.rover_world`."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from brain.assist.worlds import rover_controls
from brain.assist.worlds.base import CRASH, RUNNING, SUCCESS, Pilot, WorldBatch, lengths
from brain.assist.worlds.rover_controls import OBSERVATION_NAMES, STEP_S, observe, wheels_of
from brain.assist.worlds.rover_shield import (
    ELAPSED_S,
    IR_PERCENT,
    LEFT_MM,
    READING_ITEMS,
    RIGHT_MM,
    ULTRASONIC_CM,
    RoverShield,
)
from brain.jit.compiler import as_arrays, compile_rule
from brain.neural.network import Array
from hw.rover import Reading
from hw.support.config import fill
from hw.support.settings import Settings
from sim import rover_world
from sim.geometry import nearest_in_cone
from sim.rover_world import HEADING, PRESSED, WorldConfig, X, Y, new_world, run_step, sense_ir, sense_ultrasonic
from sim.rules import Floats

_RANGES = slice(IR_PERCENT, ULTRASONIC_CM + 1)
_FITTED = {"both": (1, 1), "ir": (1, np.nan), "ultrasonic": (np.nan, 1)}
_STEPS_PER_LEG = 10  # distance is measured in straight legs of a second, so that circling on the spot earns little


class Wanderer(Pilot):
    """Wanders in stretches of 1 to 3 s, and backs and turns after a bump. `attention` is the share of stretches in
    which it watches for walls."""

    def __init__(self, world: WorldBatch, rng: np.random.Generator, attention: float) -> None:
        super().__init__(world, rng)
        self._attention = attention
        self._plan = np.zeros((world.count, 2))
        self._steps_left, self._escape_steps, self._way_out = np.zeros((3, world.count))
        self._watching = np.zeros(world.count, bool)

    def reset(self, which: Array) -> None:
        self._steps_left[which] = self._escape_steps[which] = self._way_out[which] = 0

    def sticks(self) -> Array:
        self._plan_stretches(np.flatnonzero(self._steps_left <= 0))
        left, ahead, right = self.world.privileged().T
        touching = self.world.observations[:, 0] > 0
        wary = self._watching & (np.minimum(ahead, np.minimum(left, right) + 0.05) < 0.25)
        turning = touching | wary | (self._escape_steps > 0)
        self._way_out = np.where(self._way_out == 0, np.where(left > right, 1, -1), self._way_out) * turning
        self._escape_steps = np.where(touching, 9, self._escape_steps - 1)
        self._steps_left -= 1
        spin = np.stack([0 * self._way_out, 0.8 * self._way_out], axis=1)
        return np.where(self._escape_steps[:, None] > 5, [-0.5, 0], np.where(turning[:, None], spin, self._plan))

    def _plan_stretches(self, which: Array) -> None:
        speed, steering, steps, watch = self.rng.random((4, len(which)))
        self._plan[which, 0], self._plan[which, 1] = 0.3 + 0.7 * speed, 0.8 * (2 * steering - 1) ** 5
        self._steps_left[which], self._watching[which] = 10 + 20 * steps, watch < self._attention


class Rover(WorldBatch):
    """An episode runs its whole time. It is a success if the robot hit nothing, and else a crash."""

    axes = ("forward", "left")
    observation_names = OBSERVATION_NAMES
    privileged_names = ("room_left_m", "room_ahead_m", "room_right_m")
    step_s = STEP_S
    max_steps = 300
    scripts = {"clean": partial(Wanderer, attention=1), "careless": partial(Wanderer, attention=1 / 3)}
    key_threshold = 0.25
    blend = staticmethod(rover_controls.blend)

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        super().__init__(settings, count, rng)
        self.settings, self._robot = settings, fill(WorldConfig, settings)
        self._simulator = as_arrays(new_world(self._robot, int(rng.integers(2**31))))
        self.bodies = np.zeros((count, len(self._simulator.body)))
        self._fitted = np.tile(np.array(_FITTED[self.config.range_sensors], float), (count, 1))
        self._readings = np.zeros((count, len(READING_ITEMS)))
        self._room_m = np.zeros((count, len(self.privileged_names)))
        self._steps, self._hits, self._distance_mm = np.zeros((3, count))
        self._leg_start = np.zeros((count, 2))

    def reset(self, which: Array) -> None:
        walls = self._simulator.walls.tolist()
        for copy in which:
            self.bodies[copy] = new_world(self._robot, int(self.rng.integers(2**31)), walls).body
        for counter in self.observations, self._steps, self._hits, self._distance_mm:
            counter[which] = 0
        self._leg_start[which] = self.bodies[which, X : Y + 1]
        self._drive(which, np.zeros((len(which), 2)))

    def step(self, actions: Array, sticks: Array) -> tuple[Array, Array]:
        top_speed, was_free = self._robot.wheels.top_speed_mm_s, self.bodies[:, PRESSED] == 0
        self._drive(slice(None), wheels_of(actions).clip(-top_speed, top_speed))
        hit = was_free & (self.bodies[:, PRESSED] > 0)
        self._steps += 1
        self._hits += hit
        leg_done, place = self._steps % _STEPS_PER_LEG == 0, self.bodies[:, X : Y + 1]
        self._distance_mm += leg_done * lengths(place - self._leg_start)
        self._leg_start[leg_done] = place[leg_done]
        outcomes = np.where(self._steps < self.max_steps, RUNNING, np.where(self._hits, CRASH, SUCCESS))
        return hit + self.config.costs.braking_cost * (sticks[:, 0] - actions[:, 0]), outcomes

    def privileged(self) -> Array:
        return self._room_m

    def new_shield(self) -> RoverShield:
        return RoverShield(self._robot, self._readings)

    def measures(self) -> dict[str, Array]:
        return {"hits": self._hits, "distance_m": self._distance_mm / 1000}

    def pose(self, copy: int) -> tuple[float, ...]:
        return tuple(self.bodies[copy, [X, Y, HEADING]].tolist())

    def reading(self, copy: int) -> Reading:
        """As much of a reading as it takes to draw the robot."""
        ir_percent, ultrasonic_cm = (None if np.isnan(value) else value for value in self._readings[copy, _RANGES])
        pressed = bool(self.bodies[copy, PRESSED])
        return Reading(pressed, pressed, ir_percent, ultrasonic_cm, 0.0, 0.0, 0.0, "")

    def _drive(self, which: Array | slice, wheels: Array) -> None:
        bodies, readings, room_m = self.bodies[which], self._readings[which], self._room_m[which]
        _drive_all(self._simulator, bodies, wheels, readings, room_m)
        readings[:, _RANGES] *= self._fitted[which]
        self.bodies[which], self._readings[which], self._room_m[which] = bodies, readings, room_m
        self.observations[which] = observe(self.observations[which], bodies[:, PRESSED], *readings[:, _RANGES].T)


class TrainingRover(Rover):
    """Each episode has one range sensor, the other, or both, so that the assistant suits any EV3."""

    def reset(self, which: Array) -> None:
        self._fitted[which] = self.rng.choice(list(_FITTED.values()), len(which))
        super().reset(which)


def drive_all(world: rover_world.World, bodies: Floats, wheels: Floats, readings: Floats, room_m: Floats) -> None:
    """Lends the one world to each robot in turn. `room_m` gets what a person would see: left, ahead and right."""
    body = world.body
    for copy in range(len(bodies)):
        for item in range(len(body)):
            body[item] = bodies[copy, item]
        reading = readings[copy]
        _, reading[LEFT_MM], reading[RIGHT_MM] = run_step(world, wheels[copy, 0], wheels[copy, 1], STEP_S, True)
        reading[IR_PERCENT], reading[ULTRASONIC_CM] = sense_ir(world), sense_ultrasonic(world, STEP_S)
        reading[ELAPSED_S] = STEP_S
        for look in range(3):
            heading = body[HEADING] + (1 - look) * math.pi / 4
            room_mm = nearest_in_cone(world.walls, body[X], body[Y], math.cos(heading), math.sin(heading), 0.42, -1.0)
            room_m[copy, look] = min(room_mm / 1000, 1.0)
        for item in range(len(body)):
            bodies[copy, item] = body[item]


_drive_all = compile_rule(drive_all)
