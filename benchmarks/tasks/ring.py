"""Stay inside the sumo ring."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors
ARENA = {
    "width_cm": 120,
    "height_cm": 120,
    "start": [60, 60, 0],
    "tapes": [[[22, 22], [98, 22], [98, 98], [22, 98]]],
    "tape_bend_cm": 38,
    "tape_width_cm": 5,
}
SPEED = 150

STATES = ["white", "edge"]
ACTIONS = [("forward", SPEED, SPEED), ("spin", -SPEED, SPEED), ("back", -SPEED, -SPEED)]


def state(step):
    return "edge" if step.light_percent < 40 else "white"


def ended(step):
    return step.last_state == "edge" and step.action == "forward"


def reward(step):
    if ended(step):
        return -10
    return 1 if step.action == "forward" else 0
