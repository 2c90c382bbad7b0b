"""Turn to face the other way, and say so."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors
# Its only reward comes at the end.
EPISODE_STEPS = 50

STATES = ["wrong way", "begun", "halfway", "nearly", "there", "past"]
ACTIONS = [("fast left", -120, 120), ("left", -40, 40), ("right", 40, -40), ("done", 0, 0)]


def state(step):
    turned = step.gyro_deg
    return int(turned > -20) + int(turned > 70) + int(turned > 140) + int(turned > 170) + int(turned > 190)


def ended(step):
    return step.action == "done"


def reward(step):
    return 10 if ended(step) and step.state == "there" else 0
