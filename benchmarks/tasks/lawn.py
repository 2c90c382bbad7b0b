"""Keep moving on the green lawn."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors
ARENA = {"width_cm": 200, "height_cm": 160, "start": [100, 80, 0], "patches": [[50, 40, 100, 80, "green"]]}

STATES = ["lawn", "just off", "off", "wall"]
ACTIONS = [("forward", 200, 200), ("curve", 80, 200), ("spin", -150, 150), ("back", -150, -150)]


def state(step):
    if step.colour == "green":
        return "lawn"
    if step.touching:
        return "wall"
    return "just off" if step.last_state == "lawn" else "off"


def reward(step):
    return (step.left_mm + step.right_mm) / 100 if step.state == "lawn" else -0.5
