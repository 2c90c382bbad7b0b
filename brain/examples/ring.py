"""Stay inside the sumo ring."""

SPEED = 150
FALL = -10
RING = {"tapes": [[[22, 22], [98, 22], [98, 98], [22, 98]]], "tape_bend_cm": 38, "tape_width_cm": 5}
ARENA = {"width_cm": 120, "height_cm": 120, "start": [60, 60, 0], **RING}
SCORES = {"falls": "fewer", "made_good_m": "more"}
STATES = ["white", "edge"]
ACTIONS = [("forward", SPEED, SPEED), ("spin", -SPEED, SPEED), ("back", -SPEED, -SPEED)]


def state(step):
    return "edge" if step.light_percent < 40 else "white"


def falls(step):
    return step.last_state == "edge" and step.action == "forward"


def reward(step):
    return FALL if falls(step) else 1 if step.action == "forward" else 0


def ended(step):
    return falls(step)


def policy(step):
    """The hand-written rival, for --learner rule."""
    return "spin" if step.state == "edge" else "forward"
