"""Dyna-Q: Q-learning that also plans, on a model counted from its own steps.

The model holds, for each cell, the rewards seen and the states that followed. Planning recomputes cells from it in
turn, so one step's news spreads through the table without the robot moving again. Three things save robot time:

- Each cell starts with a little made-up good news, which real steps outweigh. That is what makes it explore.
- States that the task calls alike share their experience.
- A plan that takes a move straight back is charged for it. Counts alone cannot tell that backing off and driving on
  meets the same wall again, or that a left turn and a right turn cancel, because the state does not show it.
"""

from __future__ import annotations

from typing import NamedTuple

from brain.learners.agent import OPTIMISM, Agent, Shape
from hw.support.config import config, fill, setting, shared
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.rules import Floats, Ints, Variables, rule


@config
class DynaConfig(NamedTuple):
    planning_steps: int = setting(20, "dyna-q: cells recomputed from the model after each real step.", 0, 10000)
    optimism: float = shared(OPTIMISM)
    dither_cost: float = setting(5.0, "dyna-q: what a plan is charged for taking its last move back.", 0, 1e6)


_MOST_COUNTS = 33_000_000  # of a state, an action and a next state; a checkpoint of more could not be read again


class Planning(Variables):
    cells_seen = 0
    last_planned = 0  # an index into `Model.seen`


class Model(NamedTuple):
    visits: Ints  # by cell
    reward_sums: Floats  # with the made-up steps' worth
    successor_counts: Ints  # how many different states have followed each cell
    successors: Ints  # those of a cell start at cell * states
    arrivals: Ints  # how often each of them followed
    best_cells: Ints  # by state
    seen: Ints  # the cells in the model, in the order first seen
    planning: Planning
    stands_for: Ints  # by state: the first of the states like it, which holds their model
    dither_costs: Floats  # by action * actions + next action
    planning_steps: int
    optimism: float


def make_model(settings: Settings, shape: Shape) -> Model:
    dyna = fill(DynaConfig, settings)
    states, cells = len(shape.open_actions), len(shape.open_actions) * shape.actions
    if max(cells * states, shape.actions**2) > _MOST_COUNTS:
        raise UserError("This task has too many states or actions for dyna-q's model. Use fewer, or use q-replay.")
    return Model(
        visits=[0] * cells,
        reward_sums=[0.0] * cells,
        successor_counts=[0] * cells,
        successors=[0] * (cells * states),
        arrivals=[0] * (cells * states),
        best_cells=[state * shape.actions + allowed[0] for state, allowed in enumerate(shape.open_actions)],
        seen=[0] * cells,
        planning=Planning(),
        stands_for=list(shape.stands_for or range(states)),
        dither_costs=[dyna.dither_cost * undoes for undoes in shape.undoes or [False] * shape.actions**2],
        planning_steps=dyna.planning_steps,
        optimism=dyna.optimism,
    )


@rule
def learn_dyna(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    model = agent.memory
    cell = model.stands_for[state] * agent.actions + action
    if model.visits[cell] == 0:
        model.reward_sums[cell] = model.optimism * agent.q[cell]
    _count(model, cell, reward, model.stands_for[next_state])
    _find_best(agent, model.stands_for[next_state])
    planning = model.planning
    for _ in range(min(model.planning_steps, planning.cells_seen)):
        planning.last_planned = planning.last_planned + 1 if planning.last_planned + 1 < planning.cells_seen else 0
        _recompute(agent, model.seen[planning.last_planned])
    _recompute(agent, cell)
    for alike in range(len(model.stands_for)):
        if model.stands_for[alike] == alike and alike != model.stands_for[state]:
            continue
        for each in range(agent.actions):
            shared, own = model.stands_for[alike] * agent.actions + each, alike * agent.actions + each
            if model.visits[shared]:
                agent.q[own], agent.tries[own] = agent.q[shared], max(1, agent.tries[own])


@rule
def _count(model: Model, cell: int, reward: float, next_state: int) -> None:
    if model.visits[cell] == 0:
        model.seen[model.planning.cells_seen] = cell
        model.planning.cells_seen += 1
    model.visits[cell] += 1
    model.reward_sums[cell] += reward
    slot = first = cell * len(model.stands_for)
    while slot < first + model.successor_counts[cell] and model.successors[slot] != next_state:
        slot += 1
    if model.arrivals[slot] == 0:
        model.successors[slot] = next_state
        model.successor_counts[cell] += 1
    model.arrivals[slot] += 1


@rule
def _recompute(agent: Agent, cell: int) -> None:
    """The Q-learning target, averaged over everything that has followed this cell."""
    model, q, actions = agent.memory, agent.q, agent.actions
    state, first, future = cell // actions, cell * len(model.stands_for), 0.0
    costs = (cell - state * actions) * actions
    for slot in range(first, first + model.successor_counts[cell]):
        following = model.successors[slot]
        best = model.best_cells[following]
        future += model.arrivals[slot] * (q[best] - model.dither_costs[costs + best - following * actions])
    q[cell] = (model.reward_sums[cell] + agent.gamma * future) / (model.visits[cell] + model.optimism)
    if cell == model.best_cells[state] or q[cell] > q[model.best_cells[state]]:
        _find_best(agent, state)


@rule
def _find_best(agent: Agent, state: int) -> None:
    best = agent.memory.best_cells[state]
    for cell in range(state * agent.actions, (state + 1) * agent.actions):
        best = cell if agent.q[cell] > agent.q[best] else best
    agent.memory.best_cells[state] = best
