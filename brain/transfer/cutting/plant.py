"""The arm, reduced to a mass on an adjustable spring, and what a step of cutting earns. Units: mm, N and s.

x runs along the path, y along the saw's axle, and z out of the workpiece. A slitting saw cuts a 100 mm slot, with a
force that is linear in chip thickness. The arm is 5 kg on a critically damped spring. A cut ends at 50 N or 45 s, and
fails if it stops short or is under 0.5 mm deep on average.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from brain.transfer.cutting.forces import SIMULATED_SAW, Saw, material_of, mean_load
from sim.rules import Floats, rule

RATE_HZ = 50
SUBSTEPS = 10
PATH_MM = 100.0
ENTRY_MM = 5.0  # over which the saw goes from touching the workpiece to full depth
NOMINAL_DEPTH_MM = 1.0
MAX_DEPTH_OFFSET_MM = 3.0
MAX_DEPTH_RATE_MM_S = 2.0
FEED_RANGE = (0.1, 2.0)  # times the nominal feed
STIFFNESS_RANGE = (0.5, 5.0)  # N/mm
MAX_STIFFNESS_RATE = 10.0  # N/mm a second; stiffening a stretched spring adds energy
MASS = 0.005  # 5 kg, in N·s²/mm
MAX_FORCE_N = 50.0
MAX_SECONDS = 45.0
SURFACE_WAVES = 3

REWARD_TERMS = ("time", "dev", "productivity", "force")
TIME_COST, ERROR_COST, VOLUME_GAIN, FORCE_COST = 0.1, 0.02, 0.02, 0.005
# Without a price on shallow cuts, the best way through a hard material is through the air above it.
SHALLOW_MM, SHALLOW_COST = 0.7, 0.1
OVERLOAD_COST = 10.0

# Items of one cut's state. Those from POSITION on are x, y and z.
SECONDS, PATH, DEPTH_OFFSET, VOLUME, POSITION, VELOCITY, ERROR, FORCE, STIFFNESS, STATE_SIZE = (
    0, 1, 2, 3, 4, 7, 10, 13, 16, 19
)  # fmt: skip


class Mechanics(NamedTuple):
    """The saw and the arm's flaws. The defaults are the training simulator's."""

    saw: Saw = SIMULATED_SAW
    friction_n: float = 0.0
    backlash_mm: float = 0.0


@rule
def scaled(action: float, limits: tuple[float, float]) -> float:
    """What an action from -1 to 1 stands for."""
    return limits[0] + 0.5 * (action + 1.0) * (limits[1] - limits[0])


@rule
def productivity(saw: Saw, depth_mm: float) -> float:
    """The reward for a millimetre of path."""
    return VOLUME_GAIN * saw.width_mm * max(depth_mm, 0.0) - SHALLOW_COST * max(SHALLOW_MM - max(depth_mm, 0.0), 0.0)


@rule
def surface_mm(workpiece: Floats, x_mm: float) -> float:
    """A workpiece is the logarithm of its hardness, and then a sine's and a cosine's height for each wave."""
    height = 0.0
    for wave in range(1, SURFACE_WAVES + 1):
        angle = wave * math.pi * x_mm / PATH_MM
        height += workpiece[2 * wave - 1] * math.sin(angle) + workpiece[2 * wave] * math.cos(angle)
    return height


@rule
def step(mechanics: Mechanics, workpiece: Floats, state: Floats, action: Floats, terms: Floats) -> None:
    """One step of the policy: feed, depth rate and three stiffnesses in, and the reward's four terms out."""
    saw, step_s, substep_s = mechanics.saw, 1.0 / RATE_HZ, 1.0 / (RATE_HZ * SUBSTEPS)
    feed = scaled(action[0], FEED_RANGE) * saw.nominal_feed_mm_s
    offset = state[DEPTH_OFFSET] + action[1] * MAX_DEPTH_RATE_MM_S * step_s
    sinking = (min(max(offset, -MAX_DEPTH_OFFSET_MM), MAX_DEPTH_OFFSET_MM) - state[DEPTH_OFFSET]) / step_s
    for axis in range(3):
        change = scaled(action[2 + axis], STIFFNESS_RANGE) - state[STIFFNESS + axis]
        state[STIFFNESS + axis] += min(max(change, -MAX_STIFFNESS_RATE * step_s), MAX_STIFFNESS_RATE * step_s)

    material, surface = material_of(math.exp(workpiece[0])), surface_mm(workpiece, state[POSITION])
    start_mm, depth = state[PATH], 0.0
    for _ in range(SUBSTEPS):
        state[PATH] += feed * substep_s
        state[DEPTH_OFFSET] += sinking * substep_s
        depth = (surface - state[POSITION + 2]) * min(max(state[POSITION], 0.0) / ENTRY_MM, 1.0)
        along, into, _ = mean_load(saw, material, state[VELOCITY], depth)
        _follow(mechanics, state, 0, state[PATH], feed, along)
        _follow(mechanics, state, 2, -NOMINAL_DEPTH_MM - state[DEPTH_OFFSET], -sinking, -into)

    travel_mm = state[PATH] - start_mm
    state[SECONDS] += step_s
    state[VOLUME] += saw.width_mm * max(depth, 0.0) * travel_mm
    force_squared = state[FORCE] * state[FORCE] + state[FORCE + 2] * state[FORCE + 2]
    terms[0] = -TIME_COST * step_s
    terms[1] = -ERROR_COST * step_s * (state[ERROR] * state[ERROR] + state[ERROR + 2] * state[ERROR + 2])
    terms[2] = productivity(saw, depth) * travel_mm
    terms[3] = -FORCE_COST * step_s * force_squared - OVERLOAD_COST * (force_squared >= MAX_FORCE_N * MAX_FORCE_N)


@rule
def _follow(mechanics: Mechanics, state: Floats, axis: int, target: float, target_speed: float, load: float) -> None:
    """A substep of semi-implicit Euler along one axis, with a critically damped spring pulling towards the target."""
    substep_s, stiffness, speed = 1.0 / (RATE_HZ * SUBSTEPS), state[STIFFNESS + axis], state[VELOCITY + axis]
    error = target - target_speed * substep_s - state[POSITION + axis]
    stretch = error - min(max(error, -mechanics.backlash_mm), mechanics.backlash_mm)
    pull = stiffness * stretch + 2.0 * math.sqrt(stiffness * MASS) * (target_speed - speed)
    friction = mechanics.friction_n * min(max(speed, -1.0), 1.0)
    state[VELOCITY + axis] += (pull + load - friction) / MASS * substep_s
    state[POSITION + axis] += state[VELOCITY + axis] * substep_s
    state[ERROR + axis], state[FORCE + axis] = target - state[POSITION + axis], load


def step_all(mechanics: Mechanics, workpieces: Floats, states: Floats, actions: Floats, terms: Floats) -> None:
    for cut in range(len(states)):
        step(mechanics, workpieces[cut], states[cut], actions[cut], terms[cut])
