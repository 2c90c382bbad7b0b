"""The interface through which every domain, built in or a user's, describes itself."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from brain.plan.model import ENDED, OUTCOME, SIGNAL, Model, make_model, with_noise
from brain.plan.settings import MAX_STEPS
from hw.support.errors import UserError

MAX_PAIRS = 200_000  # of a state and an action
MAX_ACTIONS = 64
MAX_AXES = 8
MAX_ENTRIES = 5_000_000  # in the table of discrete observations: states × actions × observations
MAX_REWARD = 1e12
_ROUNDING = 1e-6
USUAL_HORIZON, USUAL_SEARCH_DEPTH = 50, 40


class Outcome(NamedTuple):
    """One thing that an action can lead to. A `state` of None ends the episode."""

    chance: float
    state: Hashable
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
    # (state reached, action that led there) gives Signals, or the chances of some of the `observations`
    sense: Callable[[Any, str], Sequence[Signal] | Mapping[Any, float]]
    discount: float = 0.95
    horizon: int = USUAL_HORIZON
    search_depth: int = USUAL_SEARCH_DEPTH
    grid: Sequence[str] = ()  # rows of a map, if the states are its (row, column) cells
    observations: Sequence[Hashable] = ()  # if they are discrete


class Names(NamedTuple):
    """What a model's numbers stand for."""

    states: Sequence[Any]
    actions: Sequence[str]
    observations: Sequence[Any]
    grid: Sequence[str] = ()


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
    sensor = (_emissions if len(domain.observations) else _signals)(domain, pairs).reshape(*shape, -1)

    start = np.array([domain.start.get(state, 0.0) for state in domain.states], float)
    _require(all(state in numbers for state in domain.start), "starts in a state that it does not list")
    _require(start.min() >= 0 and 0 < start.sum() < np.inf, "needs start chances of 0 or more, not all 0")
    model = make_model(counts, table, sensor, start, domain.discount, horizon or domain.horizon, domain.search_depth)
    return with_noise(model, noise)


def _outcomes(
    domain: Domain, numbers: Mapping[Hashable, int], state: Hashable, action: str
) -> list[tuple[float, int, float]]:
    found, total = [], 0.0
    for chance, reached, reward in domain.step(state, action):
        if reached is not None and reached not in numbers:
            raise _fault(f"leads to the unlisted state {reached!r}", state, action)
        if not (chance >= 0 and abs(reward) < MAX_REWARD):
            raise _fault("gives a negative chance or no usable reward", state, action)
        if chance > 0:
            found.append((chance, ENDED if reached is None else numbers[reached], reward))
            total += chance
    if abs(total - 1) > _ROUNDING:
        raise _fault("gives chances that do not add up to 1", state, action)
    return found


def _emissions(domain: Domain, pairs: list[tuple[Hashable, str]]) -> np.ndarray:
    count = len(domain.observations)
    _require(len(pairs) * count <= MAX_ENTRIES, f"may have at most {MAX_ENTRIES} states × actions × observations")
    numbers = {observation: number for number, observation in enumerate(domain.observations)}
    _require(len(numbers) == count, "lists an observation twice")
    table = np.zeros((len(pairs), count))
    for row, pair in enumerate(pairs):
        chances = domain.sense(*pair)
        if not isinstance(chances, Mapping):
            raise _fault("lists observations, so it must sense a dictionary of their chances", *pair)
        for observation, chance in chances.items():
            if observation not in numbers:
                raise _fault(f"senses the unlisted observation {observation!r}", *pair)
            table[row, numbers[observation]] = chance
    sound = (table.min(axis=1) >= 0) & (abs(table.sum(axis=1) - 1) <= _ROUNDING)
    if not sound.all():
        raise _fault("senses chances that are negative or do not add up to 1", *pairs[sound.argmin()])
    return table


def _signals(domain: Domain, pairs: list[tuple[Hashable, str]]) -> np.ndarray:
    observations = [domain.sense(*pair) for pair in pairs]
    _require(not isinstance(observations[0], Mapping), "senses discrete observations, so it must list `observations`")
    axes = len(observations[0])
    alike = all(len(each) == axes and all(isinstance(signal, Signal) for signal in each) for each in observations)
    _require(alike and 1 <= axes <= MAX_AXES, f"must always sense a list of equally many Signals, 1 to {MAX_AXES}")
    numbers = np.array(observations, float)
    _, sigma, wild, span, blank = numbers.T
    in_range = (sigma >= 0) & (span > 0) & (np.minimum(wild, blank) >= 0) & (np.maximum(wild, blank) <= 1)
    _require(np.isfinite(numbers).all() and in_range.all(), "needs finite signals, σ ≥ 0, span > 0 and chances in 0..1")
    return numbers.view(SIGNAL)


def _require(holds: bool | np.bool, complaint: str) -> None:
    if not holds:
        raise UserError(f"The domain {complaint}. Mend its definition.")


def _fault(complaint: str, state: Hashable, action: str) -> UserError:
    return UserError(f"The domain {complaint} for '{action}' in state {state!r}. Mend its definition.")
