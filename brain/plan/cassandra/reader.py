"""From a file to a model."""

from __future__ import annotations

import math

import numpy as np

from brain.plan.cassandra.parser import TOLERANCE, Specification
from brain.plan.cassandra.syntax import FormatError, quoted
from brain.plan.cassandra.table import ANY, WildcardTable
from brain.plan.domain import USUAL_HORIZON, USUAL_SEARCH_DEPTH, Names
from brain.plan.model import OUTCOME, Model, make_model
from brain.plan.settings import MAX_STEPS
from hw.support.errors import UserError
from hw.support.files import FilePath, read_text
from sim.rules import Floats, Ints

MAX_FILE_BYTES = 30_000_000
MAX_REWARD_CELLS = 10_000_000  # possible transitions × observations, if rewards depend on the observation
_NEGLIGIBLE_WEIGHT = 1e-4  # the format has no horizon, so an episode lasts until the discount leaves this much


def read_pomdp(path: FilePath, horizon: int | None = None) -> tuple[Names, Model]:
    try:
        file = Specification(read_text(path, MAX_FILE_BYTES))
        return Names(file.states.names, file.actions.names, file.observations.names), _model(file, horizon)
    except FormatError as error:
        raise UserError(f"{path}, {error}") from None


def _model(file: Specification, horizon: int | None) -> Model:
    actions, states, _ = file.tables["t"].shape
    moves, chances = _distributions(file, "t")
    sensor = np.zeros((actions, states, len(file.observations.names)))
    if "o" in file.tables:
        cells, values = _distributions(file, "o")
        sensor[cells] = values
    else:
        sensor[:] = np.eye(states)
    action, state, reached = moves
    rewards = _mean_rewards(file.tables["r"], moves, sensor)
    outcomes = np.zeros(len(chances), OUTCOME)
    outcomes["chance"], outcomes["next"] = chances, reached
    outcomes["reward"] = 0.0 - rewards if file.has_costs else rewards
    counts = np.bincount(action * states + state).reshape(actions, states)
    horizon = horizon or _effective_horizon(file.discount)
    return make_model(counts, outcomes, sensor, file.start, file.discount, horizon, USUAL_SEARCH_DEPTH)


def _distributions(file: Specification, name: str) -> tuple[tuple[Ints, ...], Floats]:
    """The possible cells of T or O, with their chances, checked and rid of the file's rounding."""
    table = file.tables[name]
    actions, states, _ = table.shape
    cells, chances = table.nonzero()
    rows = cells[0] * states + cells[1]
    totals = np.bincount(rows, chances, actions * states)
    is_wrong = abs(totals - 1) > TOLERANCE
    if is_wrong.any():
        row = int(is_wrong.argmax())
        action, state = divmod(row, states)
        pair = f"action {quoted(file.actions.names[action])} and state {quoted(file.states.names[state])}"
        line = table.last_line_for((action, state))
        if line is None:
            raise FormatError(file.last_line, f"The file ends without giving {name.upper()} for {pair}.")
        raise FormatError(line, f"The chances in {name.upper()} for {pair} add up to {totals[row]:g}, not 1.")
    return cells, chances / totals[rows]


def _mean_rewards(table: WildcardTable, moves: tuple[Ints, ...], sensor: Floats) -> Floats:
    """Each transition's reward, averaged over the observations that may follow it."""
    action, _, reached = moves
    if (table.indexes[:, 3:] == ANY).all():
        return table.values_at([*moves, np.zeros_like(action)])
    if len(action) * sensor.shape[2] > MAX_REWARD_CELLS:
        limit = f"possible transitions × observations may be at most {MAX_REWARD_CELLS:,}"
        raise FormatError(table.last_line_for(()) or 1, f"Where rewards depend on the observation, {limit}.")
    move, observation = np.nonzero(sensor[action, reached])
    rewards = table.values_at([*(axis[move] for axis in moves), observation])
    return np.bincount(move, rewards * sensor[action[move], reached[move], observation])


def _effective_horizon(discount: float) -> int:
    if discount == 1:
        return USUAL_HORIZON
    return min(math.ceil(math.log(_NEGLIGIBLE_WEIGHT, max(discount, _NEGLIGIBLE_WEIGHT))), MAX_STEPS)
