"""Drive about on a table, and do not fall off."""

# Two colour sensors look down, ahead of the wheels and outside them. Over the edge, none of their light comes back.
# With a real robot, use a low table, and lay cushions round it.

SPEED = 150
FALL = -20
PATIENCE = 6  # steps in a row without seeing the table, after which it must have fallen

ARENA = "table"
LIGHT_AHEAD_MM = 120
LIGHT_LEFT_MM = 80
LIGHT2_LEFT_MM = -80
STEP_S = 0.2
STEPS = 1500
# Only the simulator knows of falls. They are a score, and the robot never learns from them.
SCORES = {"falls": "fewer", "made_good_m": "more"}

STATES = ["table", "edge left", "edge right", "edge ahead", "lost"]
ACTIONS = [("forward", SPEED, SPEED), ("left", -SPEED, SPEED), ("right", SPEED, -SPEED), ("back", -2 * SPEED, 0)]
MEMORY = {"blind": 0}


def state(step):
    left, right = step.light_percent < 20, step.light2_percent < 20
    step.memory["blind"] = step.memory["blind"] + 1 if left and right else 0
    if left and right:
        return "lost" if step.memory["blind"] > 2 else "edge ahead"
    return "edge left" if left else "edge right" if right else "table"


def reward(step):
    if ended(step):
        return FALL
    return 1 if step.action == "forward" and step.state == "table" else 0


def ended(step):
    return step.memory["blind"] >= PATIENCE


def policy(step):
    """The hand-written rival, for --learner rule."""
    if step.state == "table":
        return "forward"
    return "right" if step.state == "edge left" else "left" if step.state == "edge right" else "back"
