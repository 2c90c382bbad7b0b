"""Many simulated copies of a task, stepped in one compiled call by the engine's own rules."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from brain.core import step as rules
from brain.engine.model import Model
from brain.engine.simulator import Simulator
from brain.jit.compiler import as_arrays, compile_rule
from brain.jit.stacked import copy_number, stacked
from brain.learners.q import forget_nothing
from hw.support.errors import UserError
from hw.support.settings import SEED

_LOOK, _MOVE, _PUT_BACK = range(3)  # what a copy does in its next step


class TaskVectorEnv(VectorEnv[Any, Any, Any]):
    """Copy n's first episode is that of a single environment with the seed plus n. `info` is empty."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(self, simulator: Simulator, copies: int) -> None:
        task = simulator.engine.task
        self._simulator, self.num_envs = simulator, copies
        self.single_observation_space, self.single_action_space = (
            Discrete(len(task.states)),
            Discrete(len(task.actions)),
        )
        self.observation_space = batch_space(self.single_observation_space, copies)
        self.action_space = batch_space(self.single_action_space, copies)
        self._step_all = _compiled_step(simulator.model, simulator.rules[:3])
        self._first_seed: int | None = simulator.settings["seed"]

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        super().reset(seed=seed if isinstance(seed, int) else None)
        limit, simulator = int(SEED.high) + 1, self._simulator
        seeds = self.np_random.integers(limit, size=self.num_envs) if seed is None else np.asarray(seed)
        seeds = seeds if seeds.ndim else seeds + np.arange(self.num_envs)
        first = simulator.fresh_run(0)
        self._fixed = (
            stacked([as_arrays(simulator.make_world(int(each) % limit)) for each in seeds]),
            stacked([first] * self.num_envs, shared=("agent.q", "agent.tries", "crashes", "travel.last_visits")),
            simulator.rig,
            simulator.terms,
            first.memory,
            simulator.settings["steps"],
            np.full(self.num_envs, _LOOK),
        )
        return self.step(np.zeros(self.num_envs, np.int64))[0], {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        actions, copies = np.asarray(actions), self.num_envs
        whole = actions.shape == (copies,) and actions.dtype.kind in "iu"
        if not (whole and actions.min() >= 0 and actions.max() < self.single_action_space.n):  # type: ignore[attr-defined]
            raise UserError(f"The actions are not in the action space {self.action_space}.")
        results = np.empty(copies, np.int64), np.zeros(copies), np.zeros(copies, bool), np.zeros(copies, bool)
        try:
            self._step_all(*self._fixed, actions.astype(np.int64), *results)
        except (IndexError, ValueError, ArithmeticError):
            raise UserError("The task's file has a mistake. To see its line, use gymnasium.make instead.") from None
        return *results, {}


@functools.cache
def _compiled_step(model: Model, task_rules: tuple[Any, ...]) -> Callable[..., None]:
    look, move, put_back = model.look, model.move, model.put_back
    state_of, reward_of, has_ended = task_rules

    def step_all(
        worlds: Any,
        runs: Any,
        rig: Any,
        terms: rules.Terms,
        first_memory: Any,
        most_steps: int,
        due: Any,
        actions: Any,
        states: Any,
        rewards: Any,
        ended: Any,
        cut_off: Any,
    ) -> None:
        for number in range(len(actions)):
            world, run = copy_number(worlds, number), copy_number(runs, number)
            if due[number] == _MOVE:
                sensed = move(world, rig, actions[number])
                rules.perceive(state_of, terms, run, actions[number], sensed)
                rules.judge(reward_of, has_ended, terms, run, sensed)
                rewards[number], ended[number] = run.now.reward, run.now.ended
                cut_off[number] = run.now.number >= most_steps
            else:
                if due[number] == _PUT_BACK:
                    put_back(world)
                for place in range(len(first_memory)):
                    run.memory[place] = first_memory[place]
                rules.begin_episode(state_of, forget_nothing, terms, run, look(world, rig))
            due[number] = _PUT_BACK if ended[number] or cut_off[number] else _MOVE
            states[number] = run.now.state

    return compile_rule(step_all)
