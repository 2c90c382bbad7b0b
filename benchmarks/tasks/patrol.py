"""Patrol briskly, without coming close to anything."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors
# Its rewards are large, continuous and all negative.
STATES = ["close", "near", "middle", "far"]
ACTIONS = [("fast", 300, 300), ("slow", 120, 120), ("veer", 100, 300), ("left", -150, 150), ("right", 150, -150)]


def state(step):
    return min(3, int(step.distance_cm / 16))


def reward(step):
    if step.bumped:
        return -3000
    return step.left_mm + step.right_mm - 200 - 4 * max(0, 25 - step.distance_cm)


def ended(step):
    return step.bumped
