"""The figures of docs/gymnasium.md: the vector environment's speed, and Stable-Baselines3 on `avoid`.

Each reward is the mean of three trainings, which differ widely, driven frozen from four other starts.
Stable-Baselines3 gets a discount of 0.9 and small batches, and is not otherwise tuned.
"""

from __future__ import annotations

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import gymnasium

from benchmarks.measure import scratch
from brain.gym import save_table
from brain.new import examples
from brain.session import start_run
from brain.tasks import run_settings
from hw.support.cli import Parser, require_extra, run_command, text_table

COPIES = 256
TRAININGS = 3
TEST_SEEDS, TEST_STEPS = range(7001, 7005), 500
OPTIONS: dict[str, dict[str, float]] = {
    "PPO": {"gamma": 0.9, "n_steps": 128, "batch_size": 64},
    "DQN": {"gamma": 0.9, "learning_rate": 1e-3, "target_update_interval": 100},
}
OWN = "Tandem's default learner"


def vector() -> None:
    for task in ("avoid", str(examples()["episodes"])):
        ours, theirs = (_steps_per_s(task, mode, calls) for mode, calls in ((None, 200), ("sync", 3)))
        print(f"{task}: {ours / 1e6:.2f} million steps a CPU second; SyncVectorEnv {theirs:,.0f}; {ours / theirs:.0f}x")


def _steps_per_s(task: str, mode: str | None, calls: int) -> float:
    env, best_s = gymnasium.make_vec("Tandem/Task-v0", COPIES, mode, task=task), float("inf")
    env.reset(seed=1)
    for _ in range(5):
        actions, started = [env.action_space.sample() for _ in range(calls)], time.thread_time()
        for each in actions:
            env.step(each)
        best_s = min(best_s, time.thread_time() - started)
    return calls * COPIES / best_s


def agents(robot_steps: list[int]) -> None:
    require_extra("bench", "stable_baselines3")
    with ProcessPoolExecutor() as pool:
        pending = {
            name: [pool.map(partial(_score_after_training, name, steps), range(TRAININGS)) for steps in robot_steps]
            for name in (OWN, *OPTIONS)
        }
        rows = [[name, *[_mean_and_each(list(scores)) for scores in row]] for name, row in pending.items()]
    print(text_table([["Reward a step, frozen", *[f"{steps} steps" for steps in robot_steps]], *rows]))
    with scratch(), gymnasium.make("Tandem/Avoid-v0") as env:
        print(f"The rule careful, with no learning: {_score(save_table(_careful, env, 'table')):.2f}")


def _careful(state: int) -> int:
    return 0 if state in (2, 3, 4) else 3


def _score_after_training(name: str, steps: int, seed: int) -> float:
    with scratch():
        if name == OWN:
            return _score(start_run(run_settings({"steps": steps, "seed": seed}), "learned").folder)
        import stable_baselines3
        import torch

        torch.set_num_threads(1)
        with gymnasium.make("Tandem/Avoid-v0") as env:
            model = getattr(stable_baselines3, name)("MlpPolicy", env, seed=seed, **OPTIONS[name]).learn(steps)
            return _score(save_table(model, env, "table"))


def _score(policy: str) -> float:
    """Reward a step, frozen, on other seeds."""
    given = {"policy": policy, "frozen": True, "steps": TEST_STEPS}
    totals = [start_run(run_settings({**given, "seed": seed})).summary["total_reward"] for seed in TEST_SEEDS]
    return statistics.fmean(totals) / TEST_STEPS


def _mean_and_each(scores: list[float]) -> str:
    return f"{statistics.fmean(scores):.2f} ({', '.join(f'{score:.2f}' for score in scores)})"


def main() -> None:
    parser = Parser("benchmarks.gym", "Measure Tandem's Gymnasium environments, and outside agents on one.")
    parser.add_argument("--steps", type=int, nargs="+", default=[500, 2000, 10_000], help="Lengths of the trainings.")
    agents(parser.parse_args().steps)
    vector()


if __name__ == "__main__":
    run_command(main)
