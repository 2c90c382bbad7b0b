"""Counts of what followed each cell, from which its value can be worked out again at any time.

A cell's value is (reward_sums[cell] + the sum of weight * value over the states that followed) / counts[cell].
A step adds its reward, and the weight gamma to the state that it led to. A trace then lets the next steps stand in
for the share lambda of that weight, so that the counts hold lambda-returns whose values never go stale.
"""

from __future__ import annotations

from typing import NamedTuple

from sim.rules import Floats, Ints, Variables, rule

_LONGEST_AVERAGE = 400  # in tries; at that a cell's counts are halved, in case the world has changed
_NEVER_FORGOTTEN = 3  # tries, so that what went very badly is not tried again and again
_FAINTEST_TRACE = 0.1
_MOST_TRACES = 32
# A cell has a slot for each state that followed it. A large table gets fewer, since a brick has little memory.
_FEWEST_SLOTS, _MOST_SLOTS, _SLOTS_IN_ALL = 4, 12, 24_000


class Lengths(Variables):
    traces = 0
    tried = 0


class Model(NamedTuple):
    counts: Ints  # by cell
    reward_sums: Floats
    slots_used: Ints
    successors: Ints  # by slot; those of a cell start at cell * slots
    weights: Floats
    trace_slots: Ints  # where the weight of each recent cell now lies
    traces: Floats  # and how much of it
    tried: Ints  # the cells that have a slot, in the order first tried
    lengths: Lengths
    slots: int


def make_model(states: int, actions: int) -> Model:
    cells = states * actions
    slots = min(states, _MOST_SLOTS, max(_FEWEST_SLOTS, _SLOTS_IN_ALL // cells))
    return Model(
        counts=[0] * cells,
        reward_sums=[0.0] * cells,
        slots_used=[0] * cells,
        successors=[0] * (cells * slots),
        weights=[0.0] * (cells * slots),
        trace_slots=[0] * _MOST_TRACES,
        traces=[0.0] * _MOST_TRACES,
        tried=[0] * cells,
        lengths=Lengths(),
        slots=slots,
    )


@rule
def slot_for(model: Model, cell: int, state: int) -> int:
    """If the cell has no slot left for a new state, that takes over the one with the least weight."""
    successors, first = model.successors, cell * model.slots
    end = first + model.slots_used[cell]
    for slot in range(first, end):
        if successors[slot] == state:
            return slot
    if end == first:
        model.tried[model.lengths.tried] = cell
        model.lengths.tried += 1
    if end < first + model.slots:
        model.slots_used[cell] += 1
        successors[end] = state
        return end
    lightest = first
    for slot in range(first, end):
        if model.weights[slot] < model.weights[lightest]:
            lightest = slot
    successors[lightest] = state
    return lightest


@rule
def count_step(model: Model, cell: int, reward: float, next_state: int, gamma: float, lambda_: float) -> None:
    """With lambda_ 0, the step counts for no cell but its own."""
    weights, traces, trace_slots = model.weights, model.traces, model.trace_slots
    kept, own_trace = 0, 0.0
    for index in range(model.lengths.traces):
        slot, share = trace_slots[index], lambda_ * traces[index]
        if share < _FAINTEST_TRACE:
            continue
        earlier = slot // model.slots
        weights[slot] -= share
        model.reward_sums[earlier] += share * reward
        if earlier == cell:
            own_trace = gamma * share
            continue
        if model.successors[slot] != next_state:
            slot = slot_for(model, earlier, next_state)
        weights[slot] += gamma * share
        trace_slots[kept], traces[kept] = slot, gamma * share
        kept += 1
    slot, trace = slot_for(model, cell, next_state), own_trace + gamma
    model.counts[cell] += 1
    model.reward_sums[cell] += reward
    weights[slot] += trace
    kept = min(kept, _MOST_TRACES - 1)
    trace_slots[kept], traces[kept] = slot, trace
    model.lengths.traces = kept + 1
    if model.counts[cell] >= _LONGEST_AVERAGE:
        halve(model, cell)


@rule
def halve(model: Model, cell: int) -> None:
    """The cell keeps its value, but as if from half as many tries, so new ones weigh more."""
    tries = model.counts[cell]
    if tries <= _NEVER_FORGOTTEN:
        return
    model.counts[cell] = max(_NEVER_FORGOTTEN, tries // 2)
    share = model.counts[cell] / tries
    model.reward_sums[cell] *= share
    for slot in range(cell * model.slots, (cell + 1) * model.slots):
        model.weights[slot] *= share
    for index in range(model.lengths.traces):
        if model.trace_slots[index] // model.slots == cell:
            model.traces[index] *= share
