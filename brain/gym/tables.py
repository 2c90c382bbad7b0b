"""From an outside agent to a Q table, which is all that a brick can drive by."""

from __future__ import annotations

from typing import Any

import gymnasium

from brain.store.folder import create_folder
from brain.store.q_table import QTable, write_table
from hw.support.errors import UserError
from hw.support.files import FilePath


def save_table(agent: Any, env: gymnasium.Env[Any, Any], out: FilePath) -> str:
    """Writes a folder for `--policy`, in which the agent's action in each state is worth 1 and the others 0.

    `agent` is a function from a state to an action, or has Stable-Baselines3's `predict`.
    """
    inner: Any = env.unwrapped
    spaces = inner.observation_space, inner.action_space
    if not (hasattr(inner, "trial") and all(isinstance(space, gymnasium.spaces.Discrete) for space in spaces)):
        raise UserError("Only an agent on one of Tandem's tasks, with discrete states and actions, makes a table.")
    states, actions = inner.trial.table()[:2]
    rows: list[list[float | None]] = []
    for state in range(len(states)):
        answer = agent.predict(state, deterministic=True)[0] if hasattr(agent, "predict") else agent(state)
        inner.require_action(answer)
        chosen = inner.action_made(state, int(answer))
        rows.append([float(action == chosen) for action in range(len(actions))])
    folder = create_folder(out, "table", inner.settings)
    write_table(folder, QTable(states, actions, rows))
    return folder
