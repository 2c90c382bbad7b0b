"""A frozen table does the same thing wherever things look the same, for ever. This notices, and breaks the loop.

It goes by the wheels and the bumper alone, so it works on a real robot. Most loops come from a table that turns or
backs away wherever its sensor sees nothing. A random move leaves such a robot where it was, so a detour drives on.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from brain.core.travel import reckon
from brain.learners.agent import Agent
from robot.navigation import Odometer
from sim.rng import below
from sim.rules import Variables, rule

_WATCH_S = 5.0
_LEAST_PROGRESS = 0.15  # in a watch, as a share of what the wheels rolled
_LEAST_ROLLED_MM = 100.0  # a robot that stands still means to
_MOST_BUMPS = 2
_LONGEST_TURN_S, _ONWARD_S = 1.5, 4.0


class Watch(Variables):
    steps = 0
    bumps = 0
    rolled_mm = 0.0
    reversed_mm = 0.0  # wheels that back against a wall slip, and the odometer takes that for travel


class Detour(Variables):
    turn = 0
    turning_steps = 0  # these two are still to go
    onward_steps = 0
    least_value = 0.0  # of driving on: that in the state where the loop was noticed


class Detours(NamedTuple):
    watch: Watch
    odometer: Odometer  # since the watch began
    detour: Detour
    onward: int  # these three are actions
    left: int
    right: int
    watch_steps: int
    longest_turn: int
    onward_steps: int
    track_mm: float


def make_detours(motor_values: Sequence[Sequence[float]], step_s: float, track_mm: float) -> Detours:
    slower_wheel = [min(values) for values in motor_values]
    leftwards = [values[-1] - values[0] for values in motor_values]
    return Detours(
        watch=Watch(),
        odometer=Odometer(),
        detour=Detour(),
        onward=slower_wheel.index(max(slower_wheel)),
        left=leftwards.index(max(leftwards)),
        right=leftwards.index(min(leftwards)),
        watch_steps=round(_WATCH_S / step_s),
        longest_turn=round(_LONGEST_TURN_S / step_s),
        onward_steps=round(_ONWARD_S / step_s),
        track_mm=track_mm,
    )


@rule
def watch_for_loops(detours: Detours, agent: Agent, state: int, crashed: bool, left_mm: float, right_mm: float) -> None:
    """After each step. While a detour lasts, it chooses the agent's next action."""
    watch, detour = detours.watch, detours.detour
    reckon(detours.odometer, left_mm, right_mm, detours.track_mm)
    watch.steps += 1
    watch.rolled_mm += 0.5 * (abs(left_mm) + abs(right_mm))
    if left_mm < 0.0 or right_mm < 0.0:
        watch.reversed_mm -= 0.5 * (min(left_mm, 0.0) + min(right_mm, 0.0))
    if crashed:
        watch.bumps += 1
        detour.onward_steps = 0
    if watch.steps >= detours.watch_steps or watch.bumps >= _MOST_BUMPS:
        _end_watch(detours, agent, state)
    if detour.turning_steps > 0:
        detour.turning_steps -= 1
        _take_if_open(agent, state, detour.turn)
    elif detour.onward_steps > 0:
        detour.onward_steps -= 1
        if agent.q[state * agent.actions + detours.onward] >= detour.least_value:  # else the table sees an obstacle
            _take_if_open(agent, state, detours.onward)


@rule
def _end_watch(detours: Detours, agent: Agent, state: int) -> None:
    watch, odometer, detour = detours.watch, detours.odometer, detours.detour
    least_mm = _LEAST_PROGRESS * watch.rolled_mm
    near_its_start = odometer.x * odometer.x + odometer.y * odometer.y < least_mm * least_mm
    forward_mm = watch.rolled_mm - 2.0 * watch.reversed_mm
    looping = watch.rolled_mm > _LEAST_ROLLED_MM and (near_its_start or forward_mm < least_mm)
    bumping = watch.bumps >= _MOST_BUMPS
    if looping or bumping:
        detour.turn = detours.right if below(agent.rng, 2) else detours.left
        detour.turning_steps = 1 + below(agent.rng, detours.longest_turn)
        detour.onward_steps = 0 if bumping else detours.onward_steps
        detour.least_value = agent.q[state * agent.actions + detours.onward]
    watch.steps = watch.bumps = 0
    watch.rolled_mm = watch.reversed_mm = odometer.x = odometer.y = 0.0


@rule
def _take_if_open(agent: Agent, state: int, action: int) -> None:
    """A frozen agent has closed the actions that are known only to crash."""
    for i in range(agent.first_open[state], agent.first_open[state + 1]):
        if agent.open_actions[i] == action:
            agent.choice.action, agent.choice.explored = action, True
