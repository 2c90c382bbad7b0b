"""From a policy to a Q table that drives by it, and that a learner can go on from."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from brain.engine.simulator import LOGGED, Simulated
from brain.pretrain.roll_outs import Actions, RollOuts
from brain.pretrain.search import Found
from brain.store.q_table import QTable

_DRIVES = 12
_EPSILON = 0.03
# The other actions are put at least this far behind, in standard deviations of a return. A learner then leaves the
# policy only where it does clearly worse than it did in the simulator.
_LEAD = 1.0


def table_for(roll_outs: RollOuts, found: Found, rng: Generator) -> QTable:
    """A value is the mean discounted reward that followed its action. States that were never met stay untried."""
    task, states = roll_outs.engine.task, np.arange(roll_outs.shape[0])
    drives = roll_outs.logged(found.policy, _EPSILON, rng.integers(2**31, size=_DRIVES).tolist())
    cells, returns = np.concatenate([_returns(roll_outs, drive) for drive in drives], axis=1)
    counts, sums = (
        np.bincount(cells.astype(int), weights, found.tries.size).reshape(roll_outs.shape)
        for weights in (None, returns)
    )
    means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    lead = _LEAD * (returns.std() or abs(returns.mean()) or 1.0)
    own = np.nan_to_num(means[states, found.policy], nan=returns.mean())
    values = np.fmin(means, own[:, None] - lead)
    values[states, found.policy] = own
    met = found.tries.sum(axis=1, keepdims=True) > 0
    rows = np.where(met, values, np.array(None)).tolist()
    crashing = (found.tries > 0) & (found.crashes >= found.tries)
    crashing[states, found.policy] = False
    return QTable(
        task.states, task.actions, rows, {(state, action) for state, action in np.argwhere(crashing).tolist()}
    )


def policy_of(table: QTable) -> Actions:
    return np.array([table.choices(state)[0] for state in range(len(table.states))])


def _returns(roll_outs: RollOuts, drive: Simulated) -> NDArray[np.float64]:
    """The cell of each step, and its return. The last steps count as if the drive went on at its mean reward."""
    log, gamma = dict(zip(LOGGED, drive.log.T)), roll_outs.engine.agent_config.gamma
    returns, following = [], drive.rewards.mean() / (1 - gamma)
    for reward, ended in zip(drive.rewards[::-1], log["ended"][::-1]):
        following = reward if ended else reward + gamma * following
        returns.append(following)
    return np.array([log["state"] * roll_outs.shape[1] + log["action"], returns[::-1]])
