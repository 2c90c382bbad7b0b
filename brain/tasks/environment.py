"""The task gymnasium:ID, which has no robot: the environment's observations, actions and rewards are the task's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from brain.core.bodies import Body, as_it_is
from brain.core.spec import TaskSpec
from brain.core.task import MAX_CELLS, TOO_MANY_CELLS, Advice, Task
from brain.tasks.stepwise import stepwise_spec
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot.client import Command
from sim.environment import EnvironmentConfig, Outcome, spaces_of
from sim.rules import rule

_DEFAULTS = {"gamma": 0.99, "steps": 20_000, "flow": False, "advisor": "terminal"}


@rule
def _no_bump(outcome: Outcome) -> bool:
    return False


class NoBody(Body):
    reading_type, sensed_names = Outcome, Outcome._fields
    sense, bumped = staticmethod(as_it_is), staticmethod(_no_bump)  # type: ignore[assignment]

    def __init__(self) -> None:
        self.fields, self.columns = Outcome._fields, ("episode",)
        self.places, self.scales = [Outcome._fields.index("episode")], [1]

    def problem_with(self, values: Sequence[float], robot: Settings) -> str:
        return ""

    def command(self, values: Sequence[float], seconds: float, flowing: bool) -> Command:
        return ("act", *values)


@rule
def _state(step: Any) -> int:
    return step.observation


@rule
def _reward(step: Any) -> float:
    return step.points


@rule
def _ended(step: Any) -> bool:
    return step.terminated


@rule
def _cut_off(step: Any) -> bool:
    return step.truncated


def _make_task(settings: Settings, programs: object) -> Task:
    environment = fill(EnvironmentConfig, settings)
    spaces = spaces_of(environment)
    if spaces.states * spaces.actions > MAX_CELLS:
        raise UserError(TOO_MANY_CELLS + " Set bins lower." * spaces.is_continuous)
    return Task(
        title=environment.environment,
        body=NoBody(),
        states=spaces.state_names(),
        actions=[str(spaces.first_action + action) for action in range(spaces.actions)],
        motor_values=[(float(action),) for action in range(spaces.actions)],
        advice=Advice(["anywhere"], [0] * spaces.states, ()),
        state=_state,
        reward=_reward,
        ended=_ended,
        cut_off=_cut_off,
    )


def spec_of_environment(environment: str) -> TaskSpec:
    robot = {"body": "none", "environment": environment}
    return stepwise_spec(_make_task, (), ("options", "bins", "bins_from", "bins_to"), robot, _DEFAULTS)
