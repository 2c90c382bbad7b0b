"""Many simulated copies of a task, stepped in one compiled call by the engine's own rules.

Compiled code checks no index, so everything is checked before it goes in.
"""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from brain.core.recovery import PUT_BACK
from brain.core.step import Params, Parts
from brain.engine.simulator import Simulator, compiled_step
from brain.jit.compiler import as_arrays, compile_rule
from brain.jit.stacked import copy_number, stacked
from hw.support.errors import UserError
from hw.support.settings import SEED

_LOOK, _MOVE, _PUT_BACK, _WAIT = range(4)  # what a copy does in its next step
_SEEDS = int(SEED.high) + 1
_UNUSED = ("agent.q", "agent.tries", "crashes", "travel.last_visits", "recent_rewards")  # since the agent learns


class TaskVectorEnv(VectorEnv[Any, Any, Any]):
    """Copy n's first episode is that of a single environment with the seed plus n. `info` is empty."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(self, simulator: Simulator, copies: int, max_episode_steps: int | None = None) -> None:
        engine = simulator.engine
        self._simulator, self.num_envs = simulator, copies
        self._actions, steps = len(engine.task.actions), engine.config.step.steps
        self._most_steps = min(steps, max_episode_steps or steps)
        self.single_observation_space = Discrete(len(engine.task.states))
        self.single_action_space = Discrete(self._actions)
        self.observation_space = batch_space(self.single_observation_space, copies)
        self.action_space = batch_space(self.single_action_space, copies)
        # The agent chooses, and a simulated robot is put back instead of recovering.
        self._step_all = _compiled_step_all(simulator.model.rules, simulator.parts._replace(recover=None))
        self._params = simulator.params._replace(flowing=False)
        self._first_run = simulator.fresh_run(0)
        self._first_seed: int | None = engine.seed
        self._worlds: Any = None

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """With the option `reset_mask`, only those copies begin again, in the worlds that they have."""
        options = dict(options or {})
        mask = options.pop("reset_mask", None)
        if options:
            raise UserError(f"reset has no option {', '.join(map(str, options))}.")
        if mask is not None:
            return self._reset_some(np.asarray(mask), seed), {}
        seeds = self._seeds(self._first_seed if seed is None else seed)
        self._first_seed = None
        self._worlds = stacked([as_arrays(self._simulator.make_world(each)) for each in seeds])
        self._runs = stacked([self._first_run] * self.num_envs, shared=_UNUSED)
        self._due = np.full(self.num_envs, _LOOK)
        return self.step(np.zeros(self.num_envs, np.int64))[0], {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        actions, copies = np.asarray(actions), self.num_envs
        if self._worlds is None:
            raise ResetNeeded("Call reset before step.")
        whole = actions.shape == (copies,) and actions.dtype.kind in "iu"
        if not (whole and actions.min() >= 0 and actions.max() < self._actions):
            raise UserError(f"The actions are not in the action space {self.action_space}.")
        fixed = self._simulator.rigs[False], self._params, self._first_run.memory, self._most_steps
        results = np.empty(copies, np.int64), np.zeros(copies), np.zeros(copies, bool), np.zeros(copies, bool)
        try:
            self._step_all(self._worlds, self._runs, *fixed, self._due, actions.astype(np.int64), *results)
        except (IndexError, ValueError, ArithmeticError):
            raise UserError(
                "The task's file has a mistake, or too large a number. Use gymnasium.make instead."
            ) from None
        return *results, {}

    def _seeds(self, seed: Any) -> list[int]:
        """One for each copy, from none, the first, or a list in which None stands for any."""
        if isinstance(seed, numbers.Integral):
            seed = [int(seed) + copy for copy in range(self.num_envs)]
        seeds = [None] * self.num_envs if seed is None else seed
        is_list = isinstance(seeds, list | tuple | np.ndarray) and len(seeds) == self.num_envs
        if not (is_list and all(each is None or (isinstance(each, numbers.Integral) and each >= 0) for each in seeds)):  # type: ignore[operator]
            raise UserError(f"seed must be a whole number of 0 or more, or a list of {self.num_envs} of those.")
        super().reset(seed=next((int(each) for each in seeds if each is not None), None))
        drawn = self.np_random.integers(_SEEDS, size=self.num_envs).tolist()
        return [any_seed if each is None else int(each) % _SEEDS for each, any_seed in zip(seeds, drawn)]

    def _reset_some(self, mask: Any, seed: Any) -> Any:
        if self._worlds is None or seed is not None or mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise UserError(f"reset_mask takes {self.num_envs} truth values and no seed, after a whole reset.")
        due, self._due = self._due, np.where(mask, _PUT_BACK, _WAIT)
        states = self.step(np.zeros(self.num_envs, np.int64))[0]
        self._due = np.where(mask, self._due, due)
        return states


@functools.cache
def _compiled_step_all(physics: tuple[Any, ...], parts: Parts) -> Callable[..., None]:
    (look, make_move, put_back, _), before_command = physics, compiled_step(parts).before_command

    def step_all(
        worlds: Any,
        runs: Any,
        rig: Any,
        params: Params,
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
            if due[number] != _WAIT:
                move = actions[number] if due[number] == _MOVE else PUT_BACK
                if due[number] == _PUT_BACK:
                    put_back(world)
                if move == PUT_BACK:
                    for place in range(len(first_memory)):
                        run.memory[place] = first_memory[place]
                reading = look(world, rig) if move == PUT_BACK else make_move(world, rig, move)
                if before_command(run, params, move, reading):
                    rewards[number], ended[number] = run.now.reward, run.now.ended
                    cut_off[number] = run.now.cut_off or run.now.number >= most_steps
                due[number] = _PUT_BACK if ended[number] or cut_off[number] else _MOVE
            states[number] = run.now.state

    return compile_rule(step_all)
