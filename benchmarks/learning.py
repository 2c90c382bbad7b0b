"""The learners of `avoid`, beside the best-tuned q and the best fixed table that a search finds."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from brain.avoid.fast import Simulator
from brain.tasks import run_settings

SEEDS = range(5001, 5101)  # none of them used for tuning
SEARCH_SEEDS = range(20)
ARENAS = ("boxes", "posts", "rooms", "corner")  # dyna-q was tuned on boxes and empty only
Q_GRID = {
    "alpha": (0.05, 0.1, 0.2, 0.4),
    "epsilon_decay": (0.9, 0.98, 0.99, 0.9976),
    "initial_q": (0, 4, 8),
    "gamma": (0.7, 0.9),
}
# Actions for the five free states and the five bump states, from which the search climbs.
STARTING_TABLES = (
    [3, 3, 0, 0, 0] + [3] * 5,
    [4, 2, 2, 0, 0] + [4] * 5,
    [3, 1, 1, 1, 1] + [3] * 5,
    [4, 4, 4, 4, 0] + [4] * 5,
)


def rewards(seeds: range, **given: Any) -> Any:
    simulator = Simulator(run_settings(given))
    return np.array([simulator.run(seed).rewards for seed in seeds])


def best_tuned_q(**given: Any) -> dict[str, Any]:
    grid = [dict(zip(Q_GRID, values)) for values in itertools.product(*Q_GRID.values())]
    return max(grid, key=lambda tuning: rewards(SEARCH_SEEDS, **given, **tuning).sum())


def best_fixed_table(**given: Any) -> float:
    """Hill climbing, one cell at a time; the result is scored on other seeds."""
    simulator = Simulator({**run_settings(given), "frozen": True})

    def worth(table: list[int], seeds: range) -> float:
        total = 0.0
        for seed in seeds:
            agent = simulator.fresh_agent(seed)
            agent.q[np.arange(len(table)) * agent.actions + table] = 1
            total += simulator.run(seed, agent).rewards.mean()
        return total / len(seeds)

    def climb(table: list[int]) -> tuple[float, list[int]]:
        best, improved = worth(table, SEARCH_SEEDS[:8]), True
        while improved:
            improved = False
            for state, action in itertools.product(range(len(table)), range(6)):
                changed = [*table[:state], action, *table[state + 1 :]]
                if (value := worth(changed, SEARCH_SEEDS[:8])) > best:
                    table, best, improved = changed, value, True
        return best, table

    return worth(max(map(climb, STARTING_TABLES))[1], SEEDS)


def line(name: str, runs: Any) -> str:
    at = ", ".join(f"{runs[:, step - 100 : step].mean():.2f} at {step}" for step in (200, 1000, 2000))
    return f"  {name:10} total {runs.sum(axis=1).mean():6.0f}; last 100: {at}"


def main() -> None:
    for arena, sensor in itertools.product(ARENAS, ("ir", "ultrasonic")):
        given = {"arena": arena, "sensor": sensor}
        others = ("random", "sarsa", "q-lambda", "cq-lambda") if arena == "boxes" else ()
        runs = {name: rewards(SEEDS, learner=name, **given) for name in (*others, "q", "dyna-q")}
        tuning, best = best_tuned_q(**given), best_fixed_table(**given)
        print(f"{arena}, {sensor}:", *map(line, runs, runs.values()), sep="\n")
        print(line("tuned q", rewards(SEEDS, **given, **tuning)), tuning)
        print(f"  best fixed table {best:.2f}; dyna-q ends at {runs['dyna-q'][:, -100:].mean() / best:.0%}", flush=True)


if __name__ == "__main__":
    main()
