"""Finds out whether a task's states hide something, as when a slanted wall and open floor look the same.

They do if the step before helps to foretell where a step leads. Two forecasts are therefore compared: one from the
cell's counts, and one from the counts of the same cell after the same cell as now, which is its context.
"""

from __future__ import annotations

from typing import NamedTuple

from brain.learners.model import Model
from sim.rules import Ints, Variables, rule

_CONVINCING_ODDS = 100.0
_PRIOR_COUNT = 8.0  # a context starts with this many steps that went as the cell's usually do
_CONTEXTS = 509  # a prime; a context takes the place of another with the same remainder


class Verdict(Variables):
    odds = 1.0  # that the context helps
    aliased = False


class Contexts(NamedTuple):
    verdict: Verdict
    owners: Ints  # by place: the context that is counted there
    counts: Ints  # by place, and by slot of the context's cell


def make_contexts(model: Model) -> Contexts:
    return Contexts(Verdict(), [-1] * _CONTEXTS, [0] * (_CONTEXTS * model.slots))


@rule
def weigh_step(contexts: Contexts, model: Model, last_cell: int, cell: int, next_state: int) -> None:
    """For a step that `model`, which holds single steps, has yet to count."""
    used, counts, context = model.slots_used[cell], contexts.counts, last_cell * len(model.counts) + cell
    if used < 2 or model.counts[cell] < _PRIOR_COUNT:  # any context would beat a forecast from so few
        return
    place = context % _CONTEXTS
    first, first_count = cell * model.slots, place * model.slots
    if contexts.owners[place] != context:
        contexts.owners[place] = context
        for index in range(model.slots):
            counts[first_count + index] = 0
    outcome, all_weight, all_counts = -1, 0.0, 0
    for index in range(used):
        all_weight += model.weights[first + index]
        all_counts += counts[first_count + index]
        if model.successors[first + index] == next_state:
            outcome = index
    if outcome < 0 or model.weights[first + outcome] <= 0.0:
        return
    chance = model.weights[first + outcome] / all_weight
    chance_in_context = (counts[first_count + outcome] + _PRIOR_COUNT * chance) / (all_counts + _PRIOR_COUNT)
    counts[first_count + outcome] += 1
    verdict = contexts.verdict
    verdict.odds *= chance_in_context / chance
    verdict.aliased = verdict.odds > _CONVINCING_ODDS
