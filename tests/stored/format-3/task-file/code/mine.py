"""Count the turns."""

import random

STATES = ["near", "far"]
ACTIONS = [("forward", 200, 200), ("spin", -100, 100)]
MEMORY = {"turns": 0}
EXPERT = {"near": "spin", "far": "forward"}
steps = 0
seen = set()


def state(step):
    return "near" if step.distance_cm < 25 else "far"


def reward(step):
    global steps
    steps += 1
    seen.add(steps % 50)
    step.memory["turns"] += step.action == "spin"
    return steps + len(seen) / 100 + step.memory["turns"] / 10000 + random.random() / 1e6
