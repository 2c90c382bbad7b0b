"""Pick up a part, and put it on the scale."""

# The Motoman has a gripper, and a light barrier on input 1 that sees when the gripper is at the part.
BODY = "arm"
REACH_MM = [0, 0, -40, 40, -40, 0]  # lowest and highest X, Y and Z, from the centre
EPISODE_STEPS = 50
STEPS = 1000
SCORES = {"delivered": "more"}

# For the simulator: the part, the light barrier and the scale's pan.
PART_MM = [0, 40, -40]
SWITCHES = [[-5, 5, 35, 45, -45, -35]]
PAN_MM = [-15, 15, -55, -25]

HANDS, HEIGHTS, PLACES = ["open", "shut", "full"], ["high", "low"], ["right", "middle", "left"]
STATES = [f"{hand}, {height}, {place}" for hand in HANDS for height in HEIGHTS for place in PLACES]
ACTIONS = [
    ("left", 0, 40, 0),
    ("right", 0, -40, 0),
    ("up", 0, 0, 40),
    ("down", 0, 0, -40),
    ("grip", 0, 0, 0, "grip"),
    ("release", 0, 0, 0, "release"),
]
MEMORY = {"hand": 0}


def state(step):
    if not step.gripping:
        step.memory["hand"] = 0
    elif step.memory["hand"] == 0:
        step.memory["hand"] = 2 if step.input1 else 1
    return 6 * step.memory["hand"] + 3 * round(-step.z_mm / 40) + round(step.y_mm / 40) + 1


def delivered(step):
    return step.weight_g > 20


def ended(step):  # wherever it lets the part go
    return step.last_state.startswith("full") and not step.gripping


def reward(step):
    return 20 if delivered(step) else -10 if ended(step) else -1
