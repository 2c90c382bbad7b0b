"""The planner's model of docking, made by trying each move from many poses within each cell.

A state is a pose, or a pose just reached by a bump. An observation is the range in centimetres and the bump flag.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from brain.plan.dock import DockConfig
from brain.plan.dock.floor import HEADING_RAD, HEADINGS, SAMPLES, SPREAD, Floor
from brain.plan.model import ENDED, OUTCOME, SIGNAL, Model, Records, compiled, make_model, records
from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM
from sim.ranging import seeming_mm
from sim.rover_world import HEADING, PRESSED, World, X, Y, echo_mm, ir_brightness, put, roll
from sim.rules import Floats, Ints, rule

# Each move's travel in cells, and its turn to the left in degrees.
MOVES = {
    "forward": (2.4, 0),
    "back": (-1.2, 0),
    "left": (0, 30),
    "right": (0, -30),
    "quarter_left": (0, 90),
    "quarter_right": (0, -90),
}
ACTIONS = (*MOVES, "declare")
DECLARE = len(MOVES)
STEP_REWARD, BUMP_REWARD, RIGHT_REWARD, WRONG_REWARD = -1.0, -5.0, 100.0, -200.0
FEARED_REWARD = -400.0  # it plans with this for a wrong declaration: a real room makes it surer than it should be
DISCOUNT, USUAL_HORIZON, SEARCH_DEPTH = 0.95, 150, 60


class RangeSensor(NamedTuple):
    reach_cm: float  # a reading this far or farther is no reading
    blank_rate: float  # how often there is none although a wall is in reach


SENSORS = {"ir": RangeSensor(100 * IR_CM_PER_PERCENT, 0.02), "ultrasonic": RangeSensor(NO_ECHO_CM, 0.15)}
_WILD_RATE = 0.08  # generous, so that one odd reading cannot erase the true pose
_LEAST_RANGE_ERROR_CM = 2.0
_USUAL_CORNER = 0.63  # half the width of a bumper, as a share of the track
_END = np.dtype([("x", "f8"), ("y", "f8"), ("heading", "f8"), ("bumped", "?"), ("blocked", "?")], align=True)


def wheel_travel_mm(floor: Floor) -> Floats:
    """[move, left or right]."""
    cells, degrees = np.transpose(list(MOVES.values()))
    ahead, around = cells * floor.cell_mm, np.radians(degrees) * floor.world.track_mm / 2
    return np.stack([ahead - around, ahead + around], axis=1)


def docking_model(floor: Floor, config: DockConfig) -> tuple[Model, Ints]:
    """The model, and each state's pose."""
    poses = len(floor.cells) * HEADINGS
    place, heading, sample = np.nonzero(np.broadcast_to(floor.room[:, None], (len(floor.cells), HEADINGS, SAMPLES)))
    pose = place * HEADINGS + heading
    starts = np.column_stack([floor.points[place, sample], (heading + SPREAD[sample, 2] - 0.5) * HEADING_RAD])
    samples = np.bincount(pose)

    # Wheels err mostly together, as on a slippery floor, and a little against each other.
    together, against = (config.assumed_wheel_error * ndtri(SPREAD[:, 3:]) * [1.0, 0.5]).T
    errors = 1 + np.column_stack([together - against, together + against])[sample]
    tables = [_tally(pose, *_try_move(floor, starts, wheels * errors), poses) for wheels in wheel_travel_mm(floor)]
    declared = np.where(floor.in_dock(starts[:, :2]), RIGHT_REWARD, FEARED_REWARD)
    tables.append(_tally(pose, np.full(len(pose), ENDED), declared, poses))

    # Bumped states come after the plain ones, and only those that some move reaches.
    reached = np.unique(np.concatenate([outcomes["next"] for _, outcomes in tables]))
    codes = np.concatenate([np.arange(poses), reached[reached >= poses]])
    pose_of = codes % poses
    counts, blocks = [], []
    for pose_before, outcomes in tables:
        outcomes["chance"] /= samples[pose_before]
        outcomes["next"] = np.where(outcomes["next"] == ENDED, ENDED, np.searchsorted(codes, outcomes["next"]))
        counts.append(np.bincount(pose_before)[pose_of])
        blocks += [outcomes, outcomes[np.isin(pose_before, pose_of[poses:])]]

    signals = np.zeros((len(ACTIONS), len(codes), 2), SIGNAL)
    signals[:, :, 0] = _range_signals(floor, config, starts, pose)[pose_of]
    signals[:, :, 1] = 0.0, 0.1, 0.02, 1.0, 0.0  # a flag that is seldom wrong
    signals["centre"][:, poses:, 1] = 1.0
    start = np.concatenate([samples, np.zeros(len(codes) - poses)])
    horizon = config.horizon or USUAL_HORIZON
    return make_model(
        np.array(counts), np.concatenate(blocks), signals, start, DISCOUNT, horizon, SEARCH_DEPTH
    ), pose_of


def _try_move(floor: Floor, starts: Floats, wheels_mm: Floats) -> tuple[Ints, Floats]:
    """Where each start leads, counting a bumped pose as that many poses further on, and the reward."""
    ends = records(len(starts), _END)
    # Unless the bumper's shape is given, every other try has a straight one.
    cornered = floor.world._replace(corner_aside_mm=floor.world.corner_aside_mm or _USUAL_CORNER * floor.world.track_mm)
    for first, world in enumerate((floor.world, cornered)):
        compiled(_roll_all)(world, starts[first::2], wheels_mm[first::2], ends[first::2])
    code = floor.pose_at(ends.x, ends.y, ends.heading) + ends.bumped * len(floor.cells) * HEADINGS
    # Backing into a wall presses no bumper, but is as bad.
    return code, np.where(ends.blocked, BUMP_REWARD, STEP_REWARD)


def _tally(pose: Ints, code: Ints, reward: Floats, poses: int) -> tuple[Ints, np.ndarray]:
    """The distinct outcomes by rising pose, with how often each came up in place of its chance."""
    keys = pose * (2 * poses + 1) + code + 1
    _, example, kind, times = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    outcomes = np.zeros(len(times), OUTCOME)
    outcomes["chance"], outcomes["next"] = times, code[example]
    outcomes["reward"] = np.bincount(kind, reward) / times
    return pose[example], outcomes


def _range_signals(floor: Floor, config: DockConfig, starts: Floats, pose: Ints) -> np.ndarray:
    """Each pose's reading: Gaussian around what its samples see, wider with distance, or blank beyond reach."""
    world, sensor, seen_cm = floor.world, SENSORS[config.sensor], np.zeros(len(starts))
    compiled(_look_from_all)(world, starts, config.sensor == "ir", seen_cm)
    seen_cm = np.minimum(seen_cm, 2 * sensor.reach_cm)
    error_cm = np.hypot(_LEAST_RANGE_ERROR_CM, config.assumed_range_error * seen_cm)
    in_reach = ndtr((sensor.reach_cm - seen_cm) / error_cm) + 1e-9
    seen_cm = np.minimum(seen_cm, sensor.reach_cm)

    def mean(values: Floats) -> Floats:
        return np.bincount(pose, in_reach * values) / np.bincount(pose, in_reach)

    centre, share_in_reach = mean(seen_cm), np.bincount(pose, in_reach) / np.bincount(pose)
    signals = np.zeros(len(centre), SIGNAL)
    signals["centre"], signals["span"] = centre, sensor.reach_cm
    signals["sigma"] = np.sqrt(mean(error_cm**2 + (seen_cm - centre[pose]) ** 2))
    true_readings = share_in_reach * (1 - _WILD_RATE - sensor.blank_rate)
    signals["blank"] = 1 - true_readings - _WILD_RATE
    signals["wild"] = _WILD_RATE / (true_readings + _WILD_RATE)
    return signals


def observation_of(sensor: str, range_cm: float, bumped: bool) -> tuple[float, float]:
    return range_cm if range_cm < SENSORS[sensor].reach_cm else math.inf, float(bumped)


@rule
def _roll_all(world: World, starts: Floats, wheels_mm: Floats, ends: Records) -> None:
    for i in range(len(starts)):
        put(world, starts[i, 0], starts[i, 1], starts[i, 2])
        end, body = ends[i], world.body
        end.blocked = roll(world, wheels_mm[i, 0], wheels_mm[i, 1], 1.0) < 0.999 or body[PRESSED] > 0.0
        end.x, end.y, end.heading, end.bumped = body[X], body[Y], body[HEADING], body[PRESSED] > 0.0


@rule
def _look_from_all(world: World, starts: Floats, by_ir: bool, seen_cm: Floats) -> None:
    for i in range(len(starts)):
        put(world, starts[i, 0], starts[i, 1], starts[i, 2])
        seen_cm[i] = (seeming_mm(world.ir, ir_brightness(world)) if by_ir else echo_mm(world)) / 10.0
