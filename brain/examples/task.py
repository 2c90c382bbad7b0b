"""Keep away from walls."""

# This is a task: what the robot can tell apart, what it can do, and what earns points.
# Try it:  tandem run --task THIS_FILE.py --view
# Each number in capitals is also a setting:  --set near=30

NEAR = 20
FAR = 45
SPEED = 300
CRASH = -5

STATES = ["touching", "near", "middle", "far"]

# A name, then the speed of the left wheel and of the right wheel, in millimetres a second.
ACTIONS = [
    ("forward", SPEED, SPEED),
    ("curve", SPEED / 2, SPEED),
    ("spin", -SPEED / 2, SPEED / 2),
    ("back", -SPEED / 2, -SPEED / 2),
]
# What it is judged by. These three are built in; a function of your own can be a score too.
SCORES = {"made_good_m": "more", "collisions": "fewer", "confined": "fewer"}
DETOURS = True  # with --frozen, a robot that gets nowhere turns and drives on


def state(step):
    """Which of STATES is the robot in? `step` holds what it senses."""
    if step.bumped or step.touching:
        return "touching"
    if step.distance_cm < NEAR:
        return "near"
    return "far" if step.distance_cm > FAR else "middle"


def reward(step):
    """How many points did that step earn? The robot learns to earn as many as it can."""
    if step.bumped:
        return CRASH
    if step.action == "forward":
        return 1
    return 0.5 if step.action == "curve" else 0
