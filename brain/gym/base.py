"""What the environments of all tasks share: the robot, a trial that is told each step, a picture and a record."""

from __future__ import annotations

import atexit
import contextlib
import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import gymnasium

from brain.core.settings import RunSettings
from brain.core.step import StepConfig
from brain.core.trial import Trial
from brain.gym.recorder import Recorder
from brain.runs.operator import Operator
from brain.session import adopt_robot_settings
from brain.tasks import run_settings, with_deployed
from brain.tasks.effects import name_those_without_effect, without_effect
from hw.support.cli import say_once
from hw.support.config import fill
from hw.support.errors import Unattended, UserError
from hw.support.files import FilePath
from hw.support.settings import SEED, match
from robot.client import Command, Step
from robot.open import open_robot

if TYPE_CHECKING:
    from brain.console.viewer import Viewer

OwnTrial = TypeVar("OwnTrial", bound=Trial)

AGENT_LEARNS = "in an environment, whose agent does the learning"


class RobotEnv(gymnasium.Env[Any, Any], ABC, Generic[OwnTrial]):
    """Takes any setting as a keyword, and `host` and `key` as `brain.run` does.

    With `out`, every step goes into that run folder, where `agent` stands as the learner's name.
    A lost link or sensor, a pause or an empty battery raises `Fault` from `step`; once that is over, `reset` goes on.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array", "human"], "render_fps": 4}
    resets_each_episode = True

    def __init__(
        self,
        host: str | None = None,
        key: str | None = None,
        render_mode: str | None = None,
        out: FilePath | None = None,
        agent: str = "agent",
        **given: Any,
    ) -> None:
        self.render_mode = render_mode and match(render_mode, self.metadata["render_modes"], "render_mode")
        if "learner" in given:
            say_once(f"learner has no effect {AGENT_LEARNS}.")
        # The agent does the learning, so the trial's own learner is one that does nothing.
        settings = run_settings(with_deployed({**given, "learner": "random"}, host), "ev3" if host else "sim")
        self._viewer: Viewer | None = None
        self._measured: list[str] = []
        self._recorder: Recorder | None = None
        with contextlib.ExitStack() as opened:
            self.robot = opened.enter_context(open_robot(settings, host, key))
            self.settings = adopt_robot_settings(settings, self.robot)
            name_those_without_effect(self.settings, without_effect(self.settings, AGENT_LEARNS))
            self.trial = self.open_trial(self.settings)
            if out:
                self._recorder = opened.enter_context(contextlib.closing(Recorder(out, self.trial, agent)))
            if self.render_mode:
                self._viewer = opened.enter_context(contextlib.closing(self._open_viewer()))
            self._opened = opened.pop_all()
        atexit.register(self._opened.close)  # few agents close their environment, and an arm must be tidied
        self._operator = Operator()
        self._operator.robot = self.robot  # so that a stop ends its wait
        self._first_seed: int | None = self.settings.run.seed

    @abstractmethod
    def open_trial(self, settings: RunSettings) -> OwnTrial: ...

    @abstractmethod
    def begin_episode(self) -> tuple[Any, dict[str, Any]]:
        """The first observation and its info, after the robot's own reset."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        super().reset(seed=seed)
        self.robot.claim(returning=True)
        while self.robot.recover():
            pass
        seeds = int(SEED.high) + 1
        if seed is not None or self.resets_each_episode:
            self.execute(("reset", int(self.np_random.integers(seeds)) if seed is None else seed % seeds))
        return self.begin_episode()

    def render(self) -> Any:
        return self._viewer.pixels() if self._viewer and self.render_mode == "rgb_array" else None

    def close(self) -> None:
        atexit.unregister(self._opened.close)
        self._opened.close()

    def info_of(self, reading: Any) -> dict[str, Any]:
        """What the first reading had a value for, since recorders want one shape. If it loses that, it is NaN."""
        fields = reading._asdict()
        if not self._measured:
            self._measured = [name for name, value in fields.items() if not isinstance(value, tuple | None)]
        return {name: math.nan if fields[name] is None else fields[name] for name in self._measured}

    def require_action(self, action: Any) -> None:
        if action not in self.action_space:
            raise UserError(f"{action!r} is not in the action space {self.action_space}.")

    def execute(self, command: Command) -> Step:
        """A real robot that has stood for long moves again only once a person has said so."""
        while True:
            try:
                return self.robot.execute(command)
            except Unattended as cause:
                self._operator.await_word(str(cause))
                self.robot.go_on()

    def tell(self, step: Step) -> None:
        rows = self.trial.learn(step, "learner")
        if self._recorder:
            self._recorder.write(rows)
        if self._viewer:
            self._scene.note(step, 0.0)
            self._viewer.show(0.0 if self.robot.real else self._scene.seconds_of(step))

    def confirm(self, instruction: str) -> None:
        if self.robot.real:
            self.robot.secure()
            self._operator.confirm(instruction)
            self.robot.go_on()

    def _open_viewer(self) -> Viewer:
        from brain.console.scenes import open_scene
        from brain.console.viewer import Viewer

        self._scene = open_scene(self.trial)
        self.metadata = {**self.metadata, "render_fps": max(1, round(1 / fill(StepConfig, self.settings).step_s))}
        return Viewer(self._scene.title, self._scene.world.draw, on_screen=self.render_mode == "human")
