"""A data set like the published one: simulated cuts by its four strategies, and the expert's cuts in a stand-in."""

from __future__ import annotations

from pathlib import Path

from numpy.random import Generator

from brain.transfer.cutting.cuts import ACTIONS, Cuts, draw_workpieces, play, steady
from brain.transfer.cutting.dataset import write_episodes
from brain.transfer.cutting.plant import FEED_RANGE, MAX_DEPTH_OFFSET_MM
from brain.transfer.cutting.realities import SIMULATOR
from brain.transfer.cutting.world import CuttingWorld

NOMINAL_FEED = 2 * (1 - FEED_RANGE[0]) / (FEED_RANGE[1] - FEED_RANGE[0]) - 1  # as an action


def write_data_set(world: CuttingWorld, folder: Path, rng: Generator) -> dict[str, int]:
    """About as many simulated cuts as stand-in ones. Returns how many of each."""
    real = world.real_episodes(rng)
    write_episodes(folder, "real", "origpolicy", real)
    count = -(-len(real) // 4)
    feed, depth, stiffness = rng.uniform(-1, 1, (3, count))
    strategies = {
        "rand_baseline": steady(NOMINAL_FEED, 0.0, 0.0),
        "rand_dummy": steady(feed, MAX_DEPTH_OFFSET_MM * abs(depth), stiffness),
        "rand_policy": world.expert.mean,
        "rand_randX": lambda observations: rng.uniform(-1, 1, (count, ACTIONS)),
    }
    for name, act in strategies.items():
        write_episodes(folder, "sim", name, play(Cuts(SIMULATOR, draw_workpieces(SIMULATOR, count, rng), rng), act))
    return {"real_episodes": len(real), "simulated_episodes": count * len(strategies)}
