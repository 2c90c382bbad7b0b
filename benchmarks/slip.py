"""How often a run says that its wheels get it nowhere: python -m benchmarks.slip

It counts alarms in ordinary runs, and then topples rigid-body robots. The check misses a robot that pivots on a wheel,
so that its view changes, and one that only spins. A very large, empty hall can raise a false alarm.
"""

from __future__ import annotations

import itertools
import math
from collections import deque

from brain.new import examples
from brain.runs.slip import SlipWatch
from brain.session import begin_trial
from brain.tasks import run_settings
from hw.support.cli import text_table
from hw.support.settings import Settings
from robot.open import open_robot

SEEDS, STEPS = range(7001, 7005), 2000
_LAST_STEPS, _STUCK_MM = 50, 100.0  # an alarm is true if the robot got no farther than this in them
_TOPPLED_AT, _HALF = 400, math.sqrt(0.5)
FALLS = {"on its side": (_HALF, _HALF, 0, 0), "on its back": (0, 1, 0, 0), "on its tail": (_HALF, 0, -_HALF, 0)}


def _hall(metres: int) -> Settings:
    return {"arena": {"width_cm": 100 * metres, "height_cm": 100 * metres}, "learner": "rule"}


CASES: dict[str, Settings] = {
    "avoid, IR": {},
    "avoid, ultrasonic": {"sensor": "ultrasonic"},
    "avoid, in 3D": {"physics": "3d"},
    "avoid with q": {"learner": "q"},
    **{f"avoid's rule, in an empty hall of {metres} m": _hall(metres) for metres in (5, 10, 30)},
    "avoid with q and ultrasonic, which circles": {"learner": "q", "sensor": "ultrasonic"},
    "line": {"task": "line"},
    "line's rule": {"task": "line", "learner": "rule"},
    **{name: {"task": str(examples()[name])} for name in ("wall", "ring", "park", "maze", "light", "straight")},
}


def alarms(given: Settings, toppled: tuple[float, ...] = ()) -> tuple[list[tuple[float, bool]], float]:
    """The time of each and whether it is true, and how long the run took."""
    settings, watch, found = run_settings({"steps": STEPS, **given}), SlipWatch(), []
    places: deque[tuple[float, ...]] = deque(maxlen=_LAST_STEPS)
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        while trial.done < trial.total:
            if toppled and trial.done == _TOPPLED_AT:
                robot.line.guard.device.rigid.data.qpos[2:7] = 0.13, *toppled
            step = robot.execute(trial.plan())
            trial.learn(step, "learner")
            watch.notice(step.reading)
            places.append(step.truth[:2])
            if watch.going_nowhere:
                found.append((step.reading.time_s, math.dist(places[0], places[-1]) < _STUCK_MM))
                watch.clear()
    return found, step.reading.time_s


def main() -> None:
    rows = [["Run", "Minutes", "False alarms", "True alarms"]]
    for name, given in CASES.items():
        runs = [alarms({**given, "seed": seed}) for seed in SEEDS]
        true = [is_true for found, _ in runs for _, is_true in found]
        rows.append([name, f"{sum(seconds for _, seconds in runs) / 60:.0f}", str(true.count(False)), str(sum(true))])
    print(text_table(rows))
    for (fall, turn), sensor in itertools.product(FALLS.items(), ("ir", "ultrasonic")):
        given = {"physics": "3d", "learner": "rule", "sensor": sensor, "steps": 1200}
        runs = [alarms({**given, "seed": seed}, turn)[0] for seed in SEEDS]
        seconds = [round(found[0][0] - 0.25 * _TOPPLED_AT) if found else None for found in runs]
        print(f"Toppled {fall}, with {sensor}: seconds to the alarm {seconds}")


if __name__ == "__main__":
    main()
