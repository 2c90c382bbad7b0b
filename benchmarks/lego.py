"""What LEGO's firmware costs against ev3dev, on the emulated brick: pace, accuracy, stopping and reward.

python -m benchmarks.lego [motion] [reward]. Round trips are as in the published logs of the library ev3-dc: 5 to 18 ms
by USB, with a median of 8, and 12 to 122 ms by Bluetooth, with a median of 61.

`motion` gives the mean and the range of 200 tries. Its times end when the power does; braked wheels then roll on.
`reward` lets the default learner learn `avoid` for 2,000 steps on 50 seeds, and gives the mean with its standard error.
Its last row delays ev3dev as Bluetooth does, which tells the cost of the delay from that of jitter and the firmware.
"""

from __future__ import annotations

import contextlib
import itertools
import random
import statistics
import sys

from brain.session import begin_trial, unattended
from brain.tasks import run_settings
from hw.support.cli import text_table
from hw.support.errors import Stopped
from hw.support.settings import Settings
from robot.open import open_robot, robot_settings
from sim.ev3.brick import EmulatedRover
from sim.ev3.motor import TICK_S

EMULATED = {"backend": "ev3", "emulate": True}
WAYS: dict[str, Settings] = {
    "ev3dev, on the brick": EMULATED,
    "USB": {**EMULATED, "firmware": "lego"},
    "Bluetooth": {**EMULATED, "bluetooth": "COM5"},
}
AS_LATE = {"ev3dev, as late as Bluetooth": {**EMULATED, "link_delay_s": 0.043}}  # 70 ms from a reading to the motors
SEEDS, TRIES, LAST_STEPS = range(101, 151), 200, 500


def _span(values: list[float], digits: int = 0) -> str:
    return f"{statistics.mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def _powered_ms(rover: EmulatedRover, rng: random.Random, cause: str) -> float:
    """After something happens in the middle of a step."""
    brick, touch = rover.brick, rover.brick.touch.values
    feel, powered_ms = touch["value0"], []

    def happen() -> None:
        brick.clock.sleep(rng.uniform(0.3, 0.4))
        if cause == "bump":  # at any moment of a poll
            began = brick.clock.monotonic() + rng.uniform(0.0, 0.1)
            touch["value0"] = lambda: int(brick.moved_until >= began)
            brick.clock.sleep(0.6)
        else:
            began = brick.clock.monotonic()
            if cause == "stop":
                rover.stop()
                brick.clock.sleep(0.6)
            else:
                brick.clock.call_kernel(0.6)  # in which none of the program runs
        brick.catch_up()
        powered_ms.append(1000 * (ran_until[0] - began))

    ran_until, run = [0.0], brick.left.run

    def noting_run(now: float, ticks: int, *more: object) -> float:
        if brick.left.running:
            ran_until[0] = min(brick.left.runs_until, now + ticks * TICK_S)
        return run(now, ticks, *more)

    brick.left.run = noting_run
    with contextlib.suppress(Stopped):
        rover.flow(-320, 320, 2.0, happen)
    brick.left.run, touch["value0"] = run, feel
    rover.secure()
    rover.allow()
    rover.read()
    return max(0.0, powered_ms[0])


def motion() -> None:
    rows = [("Way", "Period, ms", "A drive of 100 mm", "Driven after a stop, ms", "After a bump", "After a kill")]
    for way, given in WAYS.items():
        with contextlib.closing(EmulatedRover(robot_settings(given))) as rover:
            rover.reset(1)
            rover.read()
            rng = random.Random(1)
            times = [1000 * rover.flow(-200, 200, 0.25).time_s for _ in range(TRIES)]
            rover.secure()
            cells = [_span([after - before for before, after in itertools.pairwise(times)])]
            cells.append(_span([rover.drive(-200, 200, 0.5).right_mm for _ in range(TRIES)]))
            cells += [
                _span([_powered_ms(rover, rng, cause) for _ in range(TRIES)]) for cause in ("stop", "bump", "kill")
            ]
        rows.append((way, *cells))
    print(text_table(rows))


def _rewards(given: Settings, seed: int) -> list[float]:
    settings = run_settings({**given, "seed": seed})
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        place = list(trial.columns["steps.csv"]).index("reward")
        return [float(row[place]) for rows in unattended(trial, robot) for row in rows.get("steps.csv", ())]


def reward() -> None:
    rows, first = [("Way", "Reward a step", "Share", f"In the last {LAST_STEPS} steps", "Share")], None
    for way, given in {**WAYS, **AS_LATE}.items():
        runs = [_rewards(given, seed) for seed in SEEDS]
        means = [[statistics.mean(run[-steps:]) for run in runs] for steps in (len(runs[0]), LAST_STEPS)]
        first = first or means
        cells = []
        for these, those in zip(means, first):
            error = statistics.stdev(these) / len(these) ** 0.5
            cells += [f"{statistics.mean(these):.3f} ± {error:.3f}", f"{sum(these) / sum(those):.0%}"]
        rows.append((way, *cells))
    print(text_table(rows))


def main() -> None:
    parts = {"motion": motion, "reward": reward}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
