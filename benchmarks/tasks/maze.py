"""Find the way through a maze, by counting squares."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors
ARENA = {
    "width_cm": 120,
    "height_cm": 120,
    "start": [15, 15, 0],
    "walls": [[0, 30, 90, 30], [30, 60, 120, 60], [60, 90, 60, 120], [0, 90, 30, 90]],
    "patches": [[90, 90, 30, 30, "green"]],
}
STEP_S = 1.0
STEPS = 6000

STATES = [f"{x},{y} {facing}" for x in range(4) for y in range(4) for facing in "ENWS"]
ACTIONS = [("forward", 300, 300), ("left", -94, 94), ("right", 94, -94)]
MEMORY = {"x": 0, "y": 0, "facing": 0}


def state(step):
    if step.number == 0:
        step.memory["x"] = step.memory["y"] = step.memory["facing"] = 0
    elif step.action == "left":
        step.memory["facing"] = (step.memory["facing"] + 1) % 4
    elif step.action == "right":
        step.memory["facing"] = (step.memory["facing"] + 3) % 4
    elif not step.bumped:
        facing = step.memory["facing"]
        step.memory["x"] = min(3, max(0, step.memory["x"] + (facing == 0) - (facing == 2)))
        step.memory["y"] = min(3, max(0, step.memory["y"] + (facing == 1) - (facing == 3)))
    return int(step.memory["x"] * 16 + step.memory["y"] * 4 + step.memory["facing"])


def reward(step):
    if step.colour == "green":
        return 100
    return -5 if step.bumped else -1


def ended(step):
    return step.colour == "green" or step.number >= 150
