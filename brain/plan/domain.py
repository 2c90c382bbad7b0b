"""The interface through which every domain, built in or a user's, describes itself."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from brain.plan.model import ENDED, OUTCOME, SIGNAL, Model, make_model
from brain.plan.settings import MAX_STEPS
from hw.support.errors import UserError

MAX_PAIRS = 200_000  # of a state and an action
MAX_ACTIONS = 64
MAX_AXES = 8


class Outcome(NamedTuple):
    """One thing that an action can lead to. A `state` of None ends the episode."""

    chance: float
    state: Any
    reward: float


class Signal(NamedTuple):
    """One number of an observation: Gaussian around `mean`, or exactly `mean` if `sigma` is 0.

    With chance `blank` there is no reading, which is written as infinity. Of the other readings a share `wild` lies
    anywhere from 0 to `span`.
    """

    mean: float
    sigma: float
    wild: float = 0.0
    span: float = 1.0
    blank: float = 0.0


class Domain(NamedTuple):
    states: Sequence[Hashable]
    actions: Sequence[str]
    start: Mapping[Any, float]  # the first belief, in any proportions
    step: Callable[[Any, str], Iterable[Outcome]]  # (state, action)
    sense: Callable[[Any, str], Sequence[Signal]]  # (state reached, action that led there)
    discount: float = 0.95
    horizon: int = 50
    search_depth: int = 40
    grid: Sequence[str] = ()  # rows of a map, if the states are its (row, column) cells


def tabulate(domain: Domain, noise: float = 1.0, horizon: int | None = None) -> Model:
    """The domain's tables, checked, with every σ multiplied by `noise`."""
    _require(0 < len(domain.actions) <= MAX_ACTIONS, f"needs 1 to {MAX_ACTIONS} actions")
    _require(0 < len(domain.states) * len(domain.actions) <= MAX_PAIRS, f"needs 1 to {MAX_PAIRS} state-action pairs")
    _require(0 < domain.discount <= 1, "needs a discount above 0 and at most 1")
    _require(1 <= domain.horizon <= MAX_STEPS, f"needs a horizon of 1 to {MAX_STEPS} steps")
    _require(domain.search_depth >= 1, "needs a search depth of 1 or more")
    numbers = {state: number for number, state in enumerate(domain.states)}
    _require(len(numbers) == len(domain.states) and None not in numbers, "lists a state twice, or None as a state")
    pairs = [(state, action) for action in domain.actions for state in domain.states]
    shape = len(domain.actions), len(domain.states)

    outcomes = [_outcomes(domain, numbers, *pair) for pair in pairs]
    counts = np.array([len(each) for each in outcomes]).reshape(shape)
    table = np.array([outcome for each in outcomes for outcome in each], OUTCOME)
    signals = _signals([domain.sense(*pair) for pair in pairs]).reshape(*shape, -1)
    signals["sigma"] *= noise

    start = np.array([domain.start.get(state, 0.0) for state in domain.states], float)
    _require(all(state in numbers for state in domain.start), "starts in a state that it does not list")
    _require(start.min() >= 0 and 0 < start.sum() < np.inf, "needs start chances of 0 or more, not all 0")
    return make_model(counts, table, signals, start, domain.discount, horizon or domain.horizon, domain.search_depth)


def _outcomes(domain: Domain, numbers: Mapping[Any, int], state: Any, action: str) -> list[tuple[float, int, float]]:
    found, where = [], f"for '{action}' in state {state!r}"
    for chance, reached, reward in domain.step(state, action):
        _require(reached is None or reached in numbers, f"leads to the unlisted state {reached!r} {where}")
        _require(chance >= 0 and abs(reward) < 1e12, f"gives a negative chance or no usable reward {where}")
        if chance > 0:
            found.append((chance, ENDED if reached is None else numbers[reached], reward))
    _require(abs(sum(chance for chance, _, _ in found) - 1) < 1e-6, f"gives chances that do not add up to 1 {where}")
    return found


def _signals(observations: list[Sequence[Signal]]) -> Any:
    axes = len(observations[0])
    alike = all(len(each) == axes and all(isinstance(signal, Signal) for signal in each) for each in observations)
    _require(alike and 1 <= axes <= MAX_AXES, f"must always sense a list of equally many Signals, 1 to {MAX_AXES}")
    numbers = np.array(observations, float)
    _, sigma, wild, span, blank = numbers.T
    in_range = (sigma >= 0) & (span > 0) & (np.minimum(wild, blank) >= 0) & (np.maximum(wild, blank) <= 1)
    _require(np.isfinite(numbers).all() and in_range.all(), "needs finite signals, σ ≥ 0, span > 0 and chances in 0..1")
    return numbers.view(SIGNAL)


def _require(holds: Any, complaint: str) -> None:
    if not holds:
        raise UserError(f"The domain {complaint}. Mend its definition.")
