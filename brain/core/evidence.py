"""What a learner with a table has tried, in words for its advisor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from brain.advice import UNTRIED
from brain.learners.agent import Agent
from hw.support.cli import counted
from sim.rules import Ints

if TYPE_CHECKING:
    from brain.core.task import Advice


def by_place_and_action(agent: Agent, crashes: Ints, advice: Advice) -> list[str]:
    """A line for each topic. `crashes` are by cell."""
    lines = []
    for place in range(len(advice.places)):
        states = [state for state, own in enumerate(advice.place_of) if own == place]
        for action in range(agent.actions):
            cells = [state * agent.actions + action for state in states]
            tries, crashed = sum(agent.tries[cell] for cell in cells), sum(crashes[cell] for cell in cells)
            if not tries:
                lines.append(UNTRIED)
                continue
            value = sum(agent.tries[cell] * agent.q[cell] for cell in cells) / tries
            parts = [counted(tries, "try", "tries"), f"value {value:.3g}"]
            if any(crashes):
                parts.insert(1, counted(crashed, "crash", "crashes"))
            lines.append(", ".join(parts))
    return lines
