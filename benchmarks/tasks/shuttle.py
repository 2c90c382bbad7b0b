"""Go up to the wall and back, again and again."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors
ARENA = {"width_cm": 120, "height_cm": 120, "start": [50, 60, 0]}
EPISODE_STEPS = 100

STATES = [load + " " + place for load in ("empty", "full") for place in ("near", "between", "far")]
ACTIONS = [("forward", 250, 250), ("creep", 80, 80), ("wait", 0, 0), ("back", -200, -200)]
MEMORY = {"full": 0, "swapped": 0}


def state(step):
    place = int(step.distance_cm > 20) + int(step.distance_cm > 50)
    was_full = step.memory["full"] if step.number > 0 else 0
    step.memory["full"] = was_full if place == 1 else int(place == 0)
    step.memory["swapped"] = int(step.memory["full"] != was_full)
    return int(3 * step.memory["full"] + place)


def reward(step):
    return -2 if step.bumped else 5 * step.memory["swapped"]
