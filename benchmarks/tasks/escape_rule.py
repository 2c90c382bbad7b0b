"""A careful rival for `avoid`. Unlike a table, it can count: it backs off and turns away for a number of steps."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors
CLOSE_CM = 20
NEAR_CM = 35
SPIN_STEPS = 1  # away from what is close
BACK_STEPS = 1  # these two after a bump
TURN_STEPS = 2
MEMORY = {"to_back": 0, "to_turn": 0}


def policy(step):
    if step.bumped or step.touching:
        step.memory["to_back"], step.memory["to_turn"] = BACK_STEPS, TURN_STEPS
    elif step.distance_cm < CLOSE_CM and step.memory["to_turn"] == 0:
        step.memory["to_turn"] = SPIN_STEPS
    if step.memory["to_back"] > 0:
        step.memory["to_back"] -= 1
        return "backward"
    if step.memory["to_turn"] > 0:
        step.memory["to_turn"] -= 1
        return "spin_left"
    return "forward_left" if step.distance_cm < NEAR_CM else "forward"
