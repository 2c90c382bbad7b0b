"""Find a hidden hole by touch, and go down into it."""

# A sprung probe on the Motoman feels for a slot in a plate. The plate lies somewhere else each time.
BODY = "arm"
REACH_MM = [0, 0, -40, 40, -20, 0]  # lowest and highest X, Y and Z, from the centre
EPISODE_STEPS = 60
STEPS = 3000
SCORES = {"found": "more", "collisions": "fewer"}

# For the simulator: the plate on either side of the slot, and how far it may be shifted along X and Y.
SOLIDS = [[-30, 30, -90, -6, -30, -5], [-30, 30, 6, 90, -30, -5]]
SCATTER_MM = [0, 40]

WAYS = ["from the centre", "from the left end", "from the right end"]
STATES = [felt + ", " + way for way in WAYS for felt in ["not felt here", "solid here"]] + ["in the slot"]
ACTIONS = [("left", 0, 10, 0), ("right", 0, -10, 0), ("down", 0, 0, -10)]
MEMORY = {"way": 0, "solid": False}


def state(step):
    if step.number == 0:
        step.memory["way"] = 0
    if abs(step.y_mm) > 35:
        step.memory["way"] = 1 if step.y_mm > 0 else 2
    if not step.blocked:
        step.memory["solid"] = step.bumped
    return "in the slot" if step.z_mm < -5 else 2 * step.memory["way"] + step.memory["solid"]


def found(step):
    return step.z_mm < -15


def reward(step):
    return 20 if found(step) else -1


def policy(step):  # feel along to the left end, and then all the way back
    if not step.memory["solid"]:
        return "down"
    return "right" if step.memory["way"] == 1 else "left"


ended = found
