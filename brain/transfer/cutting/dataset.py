"""The layout of Hathaway, Rastegarpanah and Stolkin's cutting data set: a CSV file for each episode, in SI units.

`train/` and `val/` each hold `sim/` and `real/`. The columns are `obs_0` to `obs_17` and `action_0` to `action_4`.
Actions are taken to go from 0 to 1, and rows to come 50 a second unless `log_rate_hz` says otherwise.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brain.neural.network import Array
from brain.transfer.cutting import plant
from brain.transfer.cutting.cuts import ACTIONS, OBSERVATIONS, SENSED, Episode
from brain.transfer.cutting.pickles import read_trajectories
from brain.transfer.logs import MAX_LOG_BYTES, Logs, require_few_enough
from hw.support.errors import UserError
from hw.support.files import write_atomically
from hw.support.tables import Table, csv_text

PICKLE_ENDINGS = (".pkl", ".pickle")
_OBSERVED = [f"obs_{number}" for number in range(OBSERVATIONS)]
_DONE = [f"action_{number}" for number in range(ACTIONS)]
_HEADER = [
    *(f"ee_pos_{axis}" for axis in range(3)),
    *(f"ee_quat_{part}" for part in range(4)),
    *(f"{term}_reward" for term in plant.REWARD_TERMS),
    *_OBSERVED,
    *_DONE,
    *(f"terminal_observation_{number}" for number in range(OBSERVATIONS)),
]
_TO_SI = np.array([1e-3] * 7 + [1.0] * 7 + [1e-3] + [1e3] * 3)


def logs_of(episodes: Sequence[tuple[Array, Array]]) -> Logs:
    """From each episode's observations and actions. The controls are the echoing observations, then the actions."""
    traces = [observations[: len(actions), :SENSED] for observations, actions in episodes]
    controls = [np.column_stack([observations[: len(actions), SENSED:], actions]) for observations, actions in episodes]
    return Logs(traces, list(range(SENSED)), plant.RATE_HZ, controls)


def read_episodes(files: Sequence[Path], rate_hz: float) -> Logs:
    """The layout has no times, so `rate_hz` says how fast the rows came."""
    if rate_hz < plant.RATE_HZ / 2:
        raise UserError(f"Episodes logged below {plant.RATE_HZ / 2:g} Hz cannot be replayed. Use --column on forces.")
    episodes, steps = [], 0
    for file in files:
        read = read_trajectories if file.suffix.lower() in PICKLE_ENDINGS else _read_csv
        for observations, actions in read(file):
            if (observations.shape[1], actions.shape[1]) != (OBSERVATIONS, ACTIONS):
                raise UserError(f"{file} does not hold cuts, which have {OBSERVATIONS} observations a step.")
            rows = np.arange(0, len(actions), rate_hz / plant.RATE_HZ).astype(int)
            episodes.append((observations[rows] / _TO_SI, 2 * actions[rows] - 1))
            steps += len(rows)
        require_few_enough(steps)
    return logs_of(episodes)


def write_episodes(folder: Path, domain: str, strategy: str, episodes: Sequence[Episode]) -> None:
    """Every fifth goes to val/ and the rest to train/. `domain` is sim or real; real episodes get no rewards."""
    for number, (observations, states, actions, terms) in enumerate(episodes):
        steps, seen = len(actions), observations * _TO_SI
        pose = np.column_stack([states[:-1, plant.POSITION : plant.POSITION + 3] / 1000, [[1, 0, 0, 0]] * steps])
        rewards = terms if domain == "sim" else np.zeros_like(terms)
        rows = np.column_stack([pose, rewards, seen[:-1], (actions + 1) / 2, [seen[-1]] * steps])
        path = folder / ("val" if number % 5 == 4 else "train") / domain / f"{number:04d}_{strategy}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, csv_text([_HEADER, *rows.round(9).tolist()]))


def _read_csv(file: Path) -> list[tuple[Array, Array]]:
    try:
        table = Table(file, _OBSERVED[:1], MAX_LOG_BYTES)
    except UserError as error:
        raise UserError(
            f"{error} For a file of forces, name them with --column." if file.is_file() else error
        ) from None
    if missing := [name for name in _OBSERVED + _DONE if table.columns.count(name) != 1]:
        raise UserError(f"{file} needs exactly one column called {missing[0]}. Or name its forces with --column.")
    numbers = np.transpose(table.arrays(_OBSERVED + _DONE, required=_OBSERVED + _DONE))
    return [(numbers[:, :OBSERVATIONS], numbers[:, OBSERVATIONS:])]
