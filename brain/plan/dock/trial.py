"""One run of `dock` on any rover: episodes that each end with a declaration, or with giving up."""

from __future__ import annotations

import math
import time
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from brain.core.bodies import RoverBody
from brain.core.senses import distance_cm
from brain.core.settings import EPISODES, RunConfig, RunSettings
from brain.core.trial import Rows, Trial
from brain.plan.dock import DockConfig, model
from brain.plan.dock.locator import Locator
from brain.plan.dock.model import ACTIONS, DECLARE
from brain.plan.planners import planner_from
from brain.plan.settings import PlannerConfig
from hw.rover import MAX_DRIVE_S, Reading, WheelConfig
from hw.support.cli import text_table
from hw.support.config import config, fill, shared
from hw.support.errors import UserError
from hw.support.settings import SEED
from robot.client import Command, Step
from sim.rng import below, generator
from sim.rules import Floats, Ints

ROVER = RoverBody()
STEP_COLUMNS = (
    *("episode", "step", "action", "by", "reward", "range_cm"),
    *("chance_docked", "believed_x_mm", "believed_y_mm", "believed_heading_deg"),
    *ROVER.columns,
)
EPISODE_COLUMNS = ("episode", "result", "steps", "bumps", "chance_docked", "miss_cm")
RESULTS = ("right", "wrong", "gave_up", "declared")  # the last on a real robot, whose true place nobody measures
SPEED_MM_S = 200.0
_SHORTEST_S = 0.5  # of a move. In a quicker one, starting and stopping make much of its travel
PUT_DOWN = "Put the robot down anywhere in the arena."


@config
class DockTrialConfig(NamedTuple):
    run: RunConfig = RunConfig()
    episodes: int = shared(EPISODES)
    dock: DockConfig = DockConfig()
    planner: PlannerConfig = PlannerConfig()
    wheels: WheelConfig = WheelConfig()


def commands_for(travel_mm: Floats, wheels: WheelConfig) -> list[Command]:
    """The command of each action. To declare is to stand still."""
    commands: list[Command] = []
    for left, right in travel_mm.tolist():
        speed = min(SPEED_MM_S, wheels.top_speed_mm_s, abs(left) / _SHORTEST_S)
        if abs(left) / speed > MAX_DRIVE_S:
            raise UserError("max_speed_mm_s is too low for a docking move to fit in one step. Raise it.")
        commands.append(("drive", math.copysign(speed, left), math.copysign(speed, right), abs(left) / speed))
    return [*commands, ("drive", 0.0, 0.0, 0.1)]


class DockTrial(Trial):
    columns = {"steps.csv": STEP_COLUMNS, "episodes.csv": EPISODE_COLUMNS}
    unit = "episode"
    actions = ACTIONS

    def __init__(self, settings: RunSettings) -> None:
        super().__init__(settings)
        self.config = fill(DockTrialConfig, settings)
        self.total = self.config.episodes
        self.locator = Locator(settings)
        self.commands = commands_for(model.wheel_travel_mm(self.locator.floor), self.config.wheels)
        self.planner = planner_from(self.locator.model, self.config.planner._replace(name=self.config.run.learner))
        self.planner.choose(self.locator.belief, 1, self._rng("first"))  # so that compiling is not timed as planning
        self.totals: Counter[str] = Counter()  # of each result, and of steps and bumps
        self.this_episode: Counter[str] = Counter()  # steps and bumps
        self.verdict = ""  # of this episode, once it is over
        self.reward: float | None = None  # of the last step; unknown for a real robot's declaration
        self._planned: Command | None = None
        self._planning_ms: list[float] = []

    @property
    def done(self) -> int:
        return sum(self.totals[result] for result in RESULTS)

    def begin_episode(self) -> None:
        self.this_episode, self.verdict = Counter(), ""
        self.locator.forget()

    def observe(self, reading: Reading) -> None:
        """A reading without a move repeats the last one's error, so the belief does not count it."""
        self.range_cm(reading)

    def plan(self) -> Command:
        if self.verdict:
            return "reset", below(generator(self.config.run.seed, f"start {self.done}"), int(SEED.high))
        if self._planned is None:
            steps, began = self.this_episode["steps"], time.thread_time()
            steps_left, rng = self.locator.model.horizon - steps, self._rng(f"{self.done} {steps}")
            self._planned = self.commands[self.planner.choose(self.locator.belief, steps_left, rng)]
            self._planning_ms.append(1000 * (time.thread_time() - began))
        return self._planned

    def instruction(self, command: Command) -> str:
        return PUT_DOWN if command[0] == "reset" else ""

    def learn(self, step: Step, by: str) -> Rows:
        if step.command[0] == "reset":
            self.begin_episode()
            return {}
        action, reading, range_cm = self._action_of(step.command), step.reading, self.range_cm(step.reading)
        self._planned = None
        for counts in (self.this_episode, self.totals):
            counts.update(steps=1, bumps=int(reading.bumped))
        if action == DECLARE:
            result = self._judge(step.truth)
            self.reward = {"right": model.RIGHT_REWARD, "wrong": model.WRONG_REWARD}.get(result)
        else:
            self.locator.moved(action, range_cm, reading.bumped)
            result = "gave_up" if self.this_episode["steps"] >= self.locator.model.horizon else ""
            self.reward = model.BUMP_REWARD if reading.bumped else model.STEP_REWARD

        episode, steps, chance = self.done + 1, self.this_episode["steps"], round(self.locator.chance_docked(), 4)
        x, y, heading = self.locator.likeliest_pose()
        believed = chance, round(x), round(y), round(math.degrees(heading))
        row = [episode, steps, ACTIONS[action], by, self.reward, round(range_cm, 1), *believed]
        rows = {"steps.csv": [[*row, *ROVER.cells(reading, step.truth)]]}
        if result:
            self.totals[result] += 1
            self.verdict = result
            miss_cm = round(math.dist(step.truth[:2], self.locator.floor.dock_mm) / 10, 1) if step.truth else None
            rows["episodes.csv"] = [[episode, result, steps, self.this_episode["bumps"], chance, miss_cm]]
        return rows

    def scores(self) -> dict[str, Any]:
        episodes, scored = max(self.done, 1), self.done and not self.totals["declared"]
        return {
            "episodes": self.done,
            **{result: self.totals[result] for result in RESULTS},
            "right_rate": self.totals["right"] / episodes if scored else None,
            "mean_steps": self.totals["steps"] / episodes,
            "mean_bumps": self.totals["bumps"] / episodes,
            "planning_ms_per_step": float(np.mean(self._planning_ms or 0)),
            "longest_planning_ms": max(self._planning_ms, default=0.0),
            "dock_cm": (self.locator.floor.dock_mm / 10).tolist(),
        }

    def describe(self) -> str:
        scores = self.scores()
        x, y = scores["dock_cm"]
        shown = ["episodes", *(("declared",) if scores["declared"] else ("right", "wrong")), "gave_up"]
        rows = [(name, scores[name]) for name in shown]
        rows += [(name, f"{scores[name]:.1f}") for name in ("mean_steps", "mean_bumps", "planning_ms_per_step")]
        note = "\nOnly you can see whether the robot really stands on the dock." if scores["declared"] else ""
        return f"Docking at x {x:g} cm, y {y:g} cm with {self.config.run.learner}.\n\n{text_table(rows)}{note}"

    def snapshot(self) -> dict[str, Any]:
        belief = self.locator.belief
        parts = [part.tolist() for part in (belief.size, belief.states, belief.weights)]
        return {"totals": self.totals, "this_episode": self.this_episode, "verdict": self.verdict, "belief": parts}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.totals, self.this_episode = Counter(snapshot["totals"]), Counter(snapshot["this_episode"])
        self.verdict, belief = snapshot["verdict"], self.locator.belief
        size, states, weights = snapshot["belief"]
        if len(states) == len(belief.states):  # else an earlier release's model had other states, and it looks anew
            belief.size[:], belief.states[:], belief.weights[:] = size, states, weights

    def _action_of(self, command: Command) -> int:
        """By the wheels' travel, since an earlier release made the same moves at other speeds."""
        mm = np.array([(left * seconds, right * seconds) for _, left, right, seconds in (command, *self.commands)])
        return int(abs(mm[1:] - mm[0]).sum(axis=1).argmin())

    def _judge(self, truth: tuple[float, ...]) -> str:
        if not truth:
            return "declared"
        return "right" if self.locator.floor.in_dock(np.array(truth[:2])) else "wrong"

    def range_cm(self, reading: Reading) -> float:
        return distance_cm(reading, self.config.dock.sensor)

    def _rng(self, name: str) -> Ints:
        return np.array(generator(self.config.run.seed, "planner " + name))
