"""The figures of docs/bag-shaking.md: the learners' scores, and the speed of making the data set."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import cost_of, scratch
from benchmarks.random_bags import random_bag
from brain.analysis.stats import mean_interval
from brain.shake.baselines import BagPlayer
from brain.shake.episode import scores_of
from brain.shake.records import EPISODE_COLUMNS
from brain.shake.simulator import ShakeSimulator
from brain.tasks import run_settings
from hw.support.cli import Parser, run_command, text_table
from hw.support.settings import Settings

FIRST_SEED = 7001  # tuning used lower ones, and the random bags from 1000 on
LEARNERS: dict[str, Settings] = {
    "q-lambda": {"learner": "q-lambda"},
    "cq-lambda": {"learner": "cq-lambda"},
    "bandit": {"learner": "bandit"},
    "cq-bayes, with no advisor": {"learner": "cq-bayes", "advisor": "none"},
    "cq-bayes": {"learner": "cq-bayes"},
}
ON_RANDOM_BAGS = list(LEARNERS)[1:]
ON_PARTICULAR_BAGS = ("cq-bayes", "bandit", "cq-lambda")
SCORES = {
    "mean_time_s": "Seconds an episode",
    "mean_time_first_50_s": "In the first 50",
    "success_rate": "Success",
    "interventions": "Times advised",
}
PARTICULAR_BAGS: dict[str, Settings] = {
    "Along X": {"axis_effectiveness": {"X": 1.0, "Y": 0.5}},
    "Along Z": {"axis_effectiveness": {"Z": 1.0, "Y": 0.35}},
    "At level 1": {"magnitude_effectiveness": {"1": 1.0, "3": 0.4}},
    "At level 2": {"magnitude_effectiveness": {"2": 1.0, "3": 0.6}},
    "At 1000 mm/s": {"speed_effectiveness": {"1000": 1.0, "1500": 0.7}},
    "A resonance": {"swing_effectiveness": {"Y3": 0.3, "X2": 3.0}},
    "A resonance at a weak point": {"swing_effectiveness": {"X1": 8.0}},
}
MORE, LESS = "significantly_increase", "significantly_decrease"
ADVICE: dict[str, Settings] = {
    "the expert's": {},
    **{
        f"much more {best}, much less of the others": dict.fromkeys(
            ("center_control", "swing_control"), {axis: MORE if axis == best else LESS for axis in "XYZ"}
        )
        for best in "YXZ"
    },
}
SECONDS = list(EPISODE_COLUMNS).index("time_seconds")
# The program's Q condition alone, with its rows and figures left out so that only its loop is timed.
ITS_Q_LOOP = """
import runpy, sys, time
program = runpy.run_path(sys.argv[1])
config, rng, steps = program["CONFIG"], program["random"].Random(1), 0
states = program["build_states"](config)
agent = program["QLambdaAgent"](config, rng, states, program["build_actions_by_state"](config, states))
bag, started = program["BagShakeEnv"](config, rng), time.process_time()
for episode in range(1, 501):
    agent.reset_traces()
    state = bag.reset()
    for _ in range(160):
        action = agent.select_action(state.to_id(), agent.epsilon_for_episode(episode))
        following, reward, _, done = bag.step(state, action)
        agent.update(state.to_id(), action.to_id(), reward, following.to_id())
        state, steps = following, steps + 1
        if done:
            break
open("rate", "w").write(str(steps / (time.process_time() - started)))
"""


def settings_with(given: Settings) -> Settings:
    return run_settings({"task": "shake", **given})


def seeds(runs: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + runs)


def seconds(its_seeds: Iterable[int], given: Settings) -> np.ndarray:
    """Runs by episodes."""
    simulator = ShakeSimulator(settings_with(given))
    return np.array([simulator.run(seed).episode_rows[:, SECONDS] for seed in its_seeds])


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n{text_table([header, *rows])}", flush=True)


def learner_row(runs: int, name: str) -> list[str]:
    simulator = ShakeSimulator(settings_with(LEARNERS[name]))
    scores = [scores_of(run.coach, run.episode) for run in map(simulator.run, seeds(runs))]
    return [name, *["{:.3f} ± {:.3f}".format(*mean_interval([each[score] for each in scores])) for score in SCORES]]


def baseline_rows(episodes: int) -> list[list[str]]:
    player, rows = BagPlayer(settings_with({})), []
    for name, times_s, rewards in (player.best_swing(episodes), player.at_random(episodes // 2)):
        success = np.mean(np.array(rewards) > player.moves.config.coach.success.success_reward_threshold_R)
        rows.append([name, f"{np.mean(times_s):.2f}", "", f"{success:.3f}", ""])
    return rows


def show_worth_of_advice(pool: ProcessPoolExecutor, runs: int) -> None:
    conditions = [{"learner": "cq-bayes", "episodes": 20, **given} for given in ({"advisor": "none"}, *ADVICE.values())]
    alone, *advised = (each.mean(axis=1) for each in pool.map(partial(seconds, seeds(runs)), conditions))
    rows = [[name, "{:+.2f} ± {:.2f}".format(*mean_interval(own - alone))] for name, own in zip(ADVICE, advised)]
    title = f"What advice is worth, in {runs} runs; with no advisor an episode takes {alone.mean():.2f} s"
    show(title, ["Scripted advice", "Seconds an episode"], rows)


def excess_on_random_bag(number: int) -> list[np.ndarray]:
    """For each learner, by episode: the share by which it is slower than the best swing."""
    bag = random_bag(number)
    best_s = np.mean(BagPlayer(settings_with(bag)).best_swing(600).seconds)
    return [seconds([number], {**bag, **LEARNERS[name]})[0] / best_s - 1 for name in ON_RANDOM_BAGS]


def show_random_bags(pool: ProcessPoolExecutor, bags: int) -> None:
    by_learner = np.array(list(pool.map(excess_on_random_bag, range(bags)))).swapaxes(0, 1)
    rows = [
        [name, (excess[:, -100:].mean(axis=1) > 0.15).sum(), f"{excess.mean():.1%}", f"{excess[:, :50].mean():.1%}"]
        for name, excess in zip(ON_RANDOM_BAGS, by_learner)
    ]
    header = ["Slower than the best swing", "Runs that end over 15% slower", "All episodes", "The first 50"]
    show(f"On {bags} random bags", header, rows)


def particular_bag_row(runs: int, name: str) -> list[str]:
    bag = PARTICULAR_BAGS[name]
    best = BagPlayer(settings_with(bag)).best_swing(100 * runs).seconds
    learned = [seconds(seeds(runs), {**bag, "learner": learner}) for learner in ON_PARTICULAR_BAGS]
    return [name, *[f"{np.mean(each):.2f}" for each in (best, *learned)]]


def show_speed(runs: int, program: Path | None) -> None:
    simulator = ShakeSimulator(settings_with(LEARNERS["q-lambda"]))
    simulator.run(0)
    started = time.process_time()
    rate = sum(simulator.run(seed).episode.totals.moves for seed in seeds(runs)) / (time.process_time() - started)
    with scratch():
        data_set_s = min(cost_of(sys.executable, "-m", "brain.sweep", "bag-shaking").cpu_s for _ in range(2))
        rows = [["Tandem, once compiled", f"{data_set_s:.1f}", f"{rate:,.0f}"]]
        if program:
            its_s = cost_of(sys.executable, program).cpu_s
            cost_of(sys.executable, "-c", ITS_Q_LOOP, program)
            rows.append(["Its program", f"{its_s:.1f}", f"{float(Path('rate').read_bytes()):,.0f}"])
    show("Speed", ["", "The data set with its figures, CPU s", "The Q(lambda) loop, steps a second"], rows)


def main() -> None:
    parser = Parser("benchmarks.shake", "Measure the learners of shake in the simulator.")
    parser.add_argument("program", nargs="?", type=Path, help="Your copy of the data set's program, to time it too.")
    parser.add_argument("--runs", type=int, default=100, help="Runs of each learner. The other samples follow.")
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        references = pool.submit(baseline_rows, 100 * args.runs)
        rows = [*pool.map(partial(learner_row, args.runs), LEARNERS), *references.result()]
        show(f"On the standard bag, in {args.runs} runs", ["", *SCORES.values()], rows)
        show_worth_of_advice(pool, 20 * args.runs)
        show_random_bags(pool, 2 * args.runs)
        rows = list(pool.map(partial(particular_bag_row, args.runs), PARTICULAR_BAGS))
        show("On particular bags, in seconds an episode", ["Best swing", "That swing", *ON_PARTICULAR_BAGS], rows)
    show_speed(args.runs, args.program and args.program.resolve())


if __name__ == "__main__":
    run_command(main)
